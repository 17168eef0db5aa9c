"""One trial of each skill, on a known case and with no fallback."""

import random
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from paperloop.lab import honesty, sandbox
from paperloop.lab.runner import Job, Runner
from paperloop.lab.view import view_for
from paperloop.library.library import Library
from paperloop.llm.model import ChatModel
from paperloop.research import asks, wording
from paperloop.research.cases import CODE_TASKS, SUBJECTS, Subject
from paperloop.research.check import Checker
from paperloop.settings import Settings
from paperloop.text import overlap, terms

CASES = 3 * len(SUBJECTS)
_FRAMES = ("{}", "For a survey that I am writing: {}", "{} I need published evidence.")
_SETTINGS = ("{}", "In a controlled study, {}", "Across repeated runs, {}")


@dataclass
class Case:
    number: int
    model: ChatModel
    library: Library
    settings: Settings

    @property
    def subject(self) -> Subject:
        return SUBJECTS[self.number % len(SUBJECTS)]

    @property
    def round(self) -> int:
        return self.number // len(SUBJECTS)

    @property
    def question(self) -> str:
        return _FRAMES[self.round].format(self.subject.question)

    @property
    def finding(self) -> str:
        text = self.subject.finding
        return _SETTINGS[self.round].format(text[0].lower() + text[1:] if self.round else text)

    @property
    def is_positive(self) -> bool:
        return (self.number + self.round) % 2 == 1

    def among(self, count: int) -> tuple[list[Subject], int]:
        """Other subjects with this one among them, and its place, which moves from case to case."""
        others = random.Random(self.number).sample([s for s in SUBJECTS if s is not self.subject], count - 1)
        place = (2 * self.number + 1 + self.number // count) % count
        return [*others[:place], self.subject, *others[place:]], place


def queries(case: Case) -> bool:
    found = asks.search_terms(case.model, case.question) or []
    short = [term for term in found if len(term.split()) <= 3]
    return set(terms(case.subject.name)) <= set(terms(" ".join(short)))


def relevance(case: Case) -> bool:
    paper = case.subject if case.is_positive else next(s for s in case.among(2)[0] if s is not case.subject)
    return asks.is_relevant(case.model, case.question, paper.title, [paper.finding]) == case.is_positive


def evidence(case: Case) -> bool:
    subjects, place = case.among(5)
    return asks.pick_evidence(case.model, case.question, [s.finding for s in subjects], 1) == [place]


def claims(case: Case) -> bool:
    """Faithful, and in its own words."""
    claim = asks.paraphrase(case.model, case.finding)
    if not claim or wording.is_near_copy(claim, case.finding):
        return False
    return Checker(case.library.encoders).fault(claim, [case.finding]) is None


def judge(case: Case) -> bool:
    claim = case.subject.restated if case.is_positive else case.subject.twisted
    return asks.is_supported(case.model, [case.finding], claim) == case.is_positive


def gaps(case: Case) -> bool:
    gap = asks.next_gap(case.model, case.question, [case.finding], [])
    known = f"{case.question} {case.finding}"
    if not gap or not wording.is_sentence(gap, "?") or wording.invention(gap, known, case.library.encoders.is_common):
        return False
    return bool(
        0.3 < case.library.closeness(gap, [case.subject.question])[0] < 0.88 and overlap(gap, case.finding) < 0.8
    )


def tool(case: Case) -> bool:
    subject, right = case.subject, asks.TOOLS[(case.number + case.round) % 4]
    situations: dict[str, tuple[str, list[str], list[str]]] = {
        "search": (f"Find me papers on {subject.name}.", [], []),
        "read": (f"Look in the paper “{subject.title}” that you found: what data did it use?", [], ["search: 1 paper"]),
        "experiment": (f"Run an experiment to test {subject.name} yourself.", [subject.finding], []),
        "answer": (subject.question, [subject.finding], ["search: 1 paper", "read: 1 note"]),
    }
    return asks.choose_tool(case.model, *situations[right], list(asks.TOOLS)) == right


def experiment(case: Case) -> bool:
    changes = [subject.name for subject in case.among(4)[0]]
    reply = asks.choose_change(case.model, case.question, [case.finding], changes, "test error")
    return bool(reply and reply[0] == case.subject.name and wording.is_sentence(reply[1]))


def code(case: Case) -> bool:
    source = asks.write_script(case.model, CODE_TASKS[case.number], "accuracy")
    if not source or honesty.objection(source, "accuracy"):
        return False
    runner = Runner(sandbox.choose(case.settings.sandbox, case.settings.sandbox_image)[0], view_for())
    with tempfile.TemporaryDirectory() as folder:
        for arm in ("baseline", "variant"):
            words = ["--variant", arm, "--seed", "1"]
            job = Job(source.encode(errors="replace"), words, untrusted=True, limits=sandbox.Limits(seconds=60))
            if "accuracy" not in runner.run(job, Path(folder) / arm).metrics:
                return False
    return True


SKILLS: dict[str, Callable[[Case], bool]] = {
    skill.__name__: skill for skill in (queries, relevance, evidence, claims, judge, gaps, tool, experiment, code)
}


def outcomes(skill: str, model: ChatModel, library: Library, settings: Settings) -> Iterator[bool]:
    return (SKILLS[skill](Case(number, model, library, settings)) for number in range(CASES))
