"""What a model is trusted with: a short test, cached by model, and its long form."""

import json
import time
from dataclasses import dataclass

from paperloop import files
from paperloop.library.library import Library
from paperloop.llm import sprt
from paperloop.llm.backend import Backend
from paperloop.llm.model import ChatModel
from paperloop.progress import say
from paperloop.records import Usage
from paperloop.research.skills import outcomes
from paperloop.settings import Settings

VERSION = 1  # of the cases and the prompts
# Passes needed, and failures allowed. Paraphrases and scripts are checked again in use, so some slips are fine.
SHORT = {
    "relevance": (6, 0),
    "evidence": (5, 0),
    "claims": (4, 3),
    "judge": (10, 0),
    "tool": (4, 0),
    "experiment": (4, 0),
    "code": (2, 1),
}


def short_test(skill: str, backend: Backend, library: Library, settings: Settings) -> tuple[bool, float]:
    """Whether the model passed, and the seconds that it took."""
    key = files.digest(VERSION, backend.provider, backend.identity, settings.use_tool_calling, settings.thinking)
    record = settings.home / "models" / f"{key}-{skill}.json"
    if record.exists():
        return bool(json.loads(record.read_bytes())["passed"]), 0
    started, (needed, allowed) = time.monotonic(), SHORT[skill]
    slips: list[str] = []
    passes = failures = 0
    for passed in outcomes(skill, ChatModel(backend, Usage(), slips.append, settings.thinking, 2), library, settings):
        passes, failures = passes + passed, failures + (not passed)
        if passes == needed or failures > allowed:
            break
    say(f"  model test, {skill}: {passes} of {passes + failures}, {'trusted' if passes == needed else 'left to code'}")
    if passes == needed or not slips:  # a failure that the server may have caused is not held against the model
        files.write_json(record, {"model": backend.name, "passed": passes == needed})
    return passes == needed, time.monotonic() - started


@dataclass
class Score:
    model: str
    skill: str
    passed: bool
    trials: int
    successes: int
    prompt_tokens: int
    completion_tokens: int
    seconds: float
    tokens_per_second: float


def long_test(skill: str, backend: Backend, library: Library, settings: Settings) -> Score:
    usage = Usage()
    model = ChatModel(backend, usage, lambda _: None, settings.thinking, attempts=1)
    decision = sprt.decide(outcomes(skill, model, library, settings))
    return Score(
        backend.name,
        skill,
        decision.passed,
        decision.trials,
        decision.successes,
        usage.prompt_tokens,
        usage.completion_tokens,
        round(usage.model_seconds, 1),
        round(usage.completion_tokens / max(usage.model_seconds, 1e-3), 1),
    )
