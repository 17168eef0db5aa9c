"""Thin adapters between LangGraph and the steps: read the state, call a step, return an update."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from langgraph.config import get_config
from langgraph.runtime import get_runtime
from langgraph.types import interrupt

from paperloop import config
from paperloop.config import Resolved
from paperloop.research import steps
from paperloop.research.folder import RunFolder
from paperloop.research.notebook import Notebook, Step
from paperloop.settings import Options, Settings
from paperloop.state import Input, State

Update = dict[str, Any]


def resolve(settings: Settings | Resolved | None) -> Resolved:
    """In process, LangGraph leaves the context empty when the caller passes `configurable`, so read both."""
    if isinstance(settings, Resolved):
        return settings
    context = get_runtime(Options).context
    call = get_config().get("configurable", {}) | (context.model_dump(exclude_unset=True) if context else {})
    call = {name: value for name, value in call.items() if not name.startswith("__")}
    return config.from_program(settings, call) if settings else config.load(call=call)


def keep_tracing_opt_in() -> None:
    """The LangGraph server turns tracing on when it merely finds a LangSmith key."""
    if "LANGSMITH_LANGGRAPH_API_VARIANT" in os.environ and os.environ.get("PAPERLOOP_TRACING", "").lower() != "true":
        import langsmith

        langsmith.configure(enabled=False)


class Nodes:
    def __init__(self, settings: Settings | Resolved | None, resume: Path | None) -> None:
        self.settings, self.resume = settings, resume

    def start_run(self, state: Input) -> Update:
        """Every field is set, so that a second topic on one thread inherits nothing."""
        resolved = resolve(self.settings)
        folder = RunFolder.open(self.resume) if self.resume else steps.start(resolved, state.get("research_topic"))
        return _update(folder, folder.load())

    def step(self, name: Step) -> Any:
        def node(state: State) -> Update:
            resolved, folder = self._open(state)
            return _update(folder, steps.advance(resolved, folder, name))

        return node

    def approve(self, state: State) -> Update:
        """A node of its own, since a resumed node runs again from its top."""
        resolved, folder = self._open(state)
        shown = steps.awaiting_approval(resolved, folder)
        approved = bool(shown) and str(interrupt(shown)).strip().lower() in ("y", "yes", "true", "approve")
        return _update(folder, steps.advance(resolved, folder, "approve", lambda bench: steps.decide(bench, approved)))

    def _open(self, state: State) -> tuple[Resolved, RunFolder]:
        resolved = resolve(self.settings)
        if self.resume:
            return resolved, RunFolder.open(self.resume)
        return resolved, RunFolder.named(resolved.settings.output_dir, state.get("run_name"))


def follow(*steps_ahead: str) -> Callable[[State], str]:
    """Go where the notebook points if that is one of these, and else to the first."""

    def route(state: State) -> str:
        step = "write_report" if state["step"] == "done" else state["step"]
        return step if step in steps_ahead else steps_ahead[0]

    return route


def _update(folder: RunFolder, notebook: Notebook) -> Update:
    done = notebook.step == "done"
    return {
        "research_topic": notebook.topic,
        "run_name": folder.path.name,
        "run_dir": str(folder.path),
        "step": notebook.step,
        "cycle": notebook.cycle,
        "papers": [reading.paper.id for reading in notebook.relevant],
        "findings": notebook.digest(2000),
        "gaps": [question.text for question in notebook.questions if not question.answered],
        "running_summary": (folder.path / "report.md").read_text(encoding="utf-8") if done else "",
    }
