"""The one way to ask: a schema, validation, a bounded retry, and then None for the caller's fallback."""

import re
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

import jinja2
import json_repair
from pydantic import BaseModel, ValidationError

from paperloop.llm.backend import SYSTEM, Backend, Reply, Request, SlipError, TooLongError, TooSlowError
from paperloop.records import Usage

S = TypeVar("S", bound=BaseModel)
T = TypeVar("T")

THINKING_TOKENS = 2048
_prompts = jinja2.Environment(
    loader=jinja2.PackageLoader("paperloop.llm", "prompts"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_FENCE = re.compile(r"^```(?:python3?|py)?[ \t]*\n(.*?)^```", re.S | re.M)


def estimate_tokens(text: str) -> int:
    """On the high side: three characters of English, or one of another script, to a token."""
    return len(text.encode()) // 3 + 1


def without_thinking(text: str) -> str:
    text = re.split(r"</(?:think|thinking|reasoning)>|<\|channel\|>final<\|message\|>", text)[-1]
    return re.split(r"<(?:think|thinking|reasoning)>", text)[0].strip()


class ChatModel:
    def __init__(
        self,
        backend: Backend,
        usage: Usage,
        on_failure: Callable[[str], None],
        thinking: bool = True,
        attempts: int = 3,
    ) -> None:
        self.backend, self.usage, self.on_failure = backend, usage, on_failure
        self.thinking, self.attempts = thinking, attempts
        self._counting = threading.Lock()

    @property
    def budget(self) -> int:
        """Characters of notes that one prompt may carry."""
        return self.backend.window * 3 // 4

    def ask(self, schema: type[S], prompt: str, *, tokens: int = 120, **variables: Any) -> S | None:
        """Fill in `prompts/<prompt>.j2`. A list named `notes` is cut from its end until the prompt fits."""

        def parse(text: str) -> S:
            try:
                return schema.model_validate(json_repair.loads(text))
            except ValidationError as error:
                fault = error.errors()[0]
                where = ".".join(map(str, fault["loc"])) or "the reply"
                raise SlipError(f"{where}: {fault['msg']}") from None

        return self._converse(prompt, variables, schema.model_json_schema(), tokens, parse)

    def write_code(self, prompt: str, *, tokens: int = 1500, **variables: Any) -> str | None:
        """Code comes fenced, since several lines inside JSON trip both models and servers."""

        def parse(text: str) -> str:
            if not (blocks := _FENCE.findall(text)):
                raise SlipError("no fenced Python code")
            return max(blocks, key=len)

        return self._converse(prompt, variables, None, tokens, parse)

    def _converse(
        self,
        name: str,
        variables: dict[str, Any],
        schema: dict[str, Any] | None,
        tokens: int,
        parse: Callable[[str], T],
    ) -> T | None:
        window, think, problem = self.backend.window, self.thinking, ""
        for attempt in range(self.attempts):
            extra = THINKING_TOKENS if self.backend.reasons and (think or attempt == 0) else 0
            allowed = min(tokens + extra, window // 2)
            try:
                prompt = _fitted(name, variables, window - allowed)
                reply = self._complete(Request(prompt, schema, allowed, min(0.7, 0.35 * attempt), think))
                if reply.truncated:
                    # The first time that a model shows itself a thinker, it gets the room to think.
                    thinker = reply.thought or "<think" in reply.text
                    think, tokens = think and thinker and not self.backend.reasons, tokens * 2
                    self.backend.reasons |= thinker
                    raise SlipError("the reply ran out of room")
                return parse(without_thinking(reply.text))
            except TooSlowError as error:
                problem = f"{error}; raise PAPERLOOP_LLM_TIMEOUT"
                break
            except SlipError as error:
                problem = str(error)
                if isinstance(error, TooLongError):
                    window = min(window // 2, _size(name, variables))
        self.on_failure(f"The model gave no usable reply for “{name}” ({problem}), so code took that step.")
        return None

    def _complete(self, request: Request) -> Reply:
        started, reply = time.monotonic(), Reply("")
        try:
            reply = self.backend.complete(request)
        finally:
            with self._counting:
                self.usage.llm_calls += 1
                self.usage.model_seconds += time.monotonic() - started
                self.usage.prompt_tokens += reply.prompt_tokens
                self.usage.completion_tokens += reply.completion_tokens
                self.usage.largest_prompt = max(self.usage.largest_prompt, reply.prompt_tokens)
        # Ollama drops the start of a long prompt and still answers 200. Only its count shows that.
        sent = len(request.prompt.split())
        if sent > 500 and 0 < reply.prompt_tokens < 0.8 * sent:
            raise TooLongError("the server cut the prompt short")
        return reply


def _render(name: str, variables: dict[str, Any]) -> str:
    return _prompts.get_template(f"{name}.j2").render(variables).strip()


def _size(name: str, variables: dict[str, Any]) -> int:
    return estimate_tokens(SYSTEM + _render(name, variables)) + 20


def _fitted(name: str, variables: dict[str, Any], room: int) -> str:
    while _size(name, variables) > room:
        if not variables.get("notes"):
            raise SlipError("the prompt does not fit the model's window; raise PAPERLOOP_CONTEXT_TOKENS")
        variables = variables | {"notes": variables["notes"][: len(variables["notes"]) * 3 // 4]}
    return _render(name, variables)
