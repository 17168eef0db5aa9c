"""The parts that a step works with, each made when first needed."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cached_property
from typing import TypeVar

import numpy as np

from paperloop import progress
from paperloop.config import Resolved
from paperloop.lab import sandbox
from paperloop.library.encoders import Floats
from paperloop.library.library import Library
from paperloop.llm.backend import Backend
from paperloop.llm.connect import connect
from paperloop.llm.model import ChatModel
from paperloop.records import Usage
from paperloop.research import trust
from paperloop.research.folder import RunFolder
from paperloop.research.notebook import Notebook
from paperloop.sources.arxiv import Arxiv
from paperloop.sources.base import Source
from paperloop.sources.registry import configured

T = TypeVar("T")
R = TypeVar("R")

OFF_SUBJECT = -11.0  # the reranker's logit for unrelated text


class Workbench:
    def __init__(self, resolved: Resolved, folder: RunFolder, notebook: Notebook) -> None:
        self.resolved, self.settings = resolved, resolved.settings
        self.folder, self.notebook = folder, notebook
        self.arxiv = Arxiv(self.settings)
        self._started = time.monotonic()

    @cached_property
    def library(self) -> Library:
        return Library(self.settings)

    @cached_property
    def sources(self) -> list[Source]:
        return configured(self.settings, self.arxiv)

    @cached_property
    def backend(self) -> Backend:
        """A run stays with the model that it began with, even if that one's server goes away."""
        began = {"llm_provider": self.notebook.provider, "local_llm": self.notebook.model}
        pinned = {name: value for name, value in began.items() if value and not getattr(self.settings, name)}
        return connect(Resolved(self.settings.model_copy(update=pinned), self.resolved.origins))

    @cached_property
    def model(self) -> ChatModel:
        return ChatModel(self.backend, self.notebook.usage, self.warn, self.settings.thinking)

    @property
    def sandbox(self) -> sandbox.Sandbox:
        return sandbox.choose(self.settings.sandbox, self.settings.sandbox_image)[0]

    def trusts(self, skill: str) -> bool:
        if skill not in self.notebook.trusted:
            passed, seconds = trust.short_test(skill, self.backend, self.library, self.settings)
            self.notebook.trusted[skill] = passed
            self.notebook.usage.model_test_seconds += seconds
        return self.notebook.trusted[skill]

    def warn(self, message: str) -> None:
        """Say it once, and keep it for the report."""
        if message not in self.notebook.warnings:
            self.notebook.warnings.append(message)
            progress.warn(message)

    def usage_so_far(self) -> Usage:
        """Charge the time since the last call to the step under way."""
        usage, step, now = self.notebook.usage, self.notebook.step, time.monotonic()
        usage.seconds += now - self._started
        usage.by_node[step] = usage.by_node.get(step, 0) + now - self._started
        usage.waiting_seconds += self.arxiv.session.waited_s
        self._started, self.arxiv.session.waited_s = now, 0
        return usage

    def save(self) -> None:
        self.usage_so_far()
        self.folder.save(self.notebook)

    def fit(self, question: str, texts: list[str], most: int = 30, prior: Floats | None = None) -> Floats:
        """How well each text answers: from about -5 to 10, with 2.5 a clear yes.

        Only the `most` likeliest are reranked.
        """
        closeness = 10 * self.library.closeness(question, texts)
        likeliest = np.argsort(-(closeness if prior is None else closeness + prior))[:most]
        logits = np.full(len(texts), OFF_SUBJECT, np.float32)
        logits[likeliest] = self.library.encoders.rerank(question, [texts[at] for at in likeliest])
        return (closeness + logits / 2).astype(np.float32)

    def each(self, ask: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Independent model calls, as many at once as the server serves."""
        if self.settings.llm_parallel == 1:
            return [ask(item) for item in items]
        with ThreadPoolExecutor(self.settings.llm_parallel) as pool:
            return [future.result() for future in [pool.submit(copy_context().run, ask, item) for item in items]]
