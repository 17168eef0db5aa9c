"""Everything that a run knows. It is saved after each step, and a prompt sees only a digest of it."""

from typing import Literal

from pydantic import BaseModel

from paperloop.records import Evidence, Experiment, Paper, Usage
from paperloop.sources.base import Wanted
from paperloop.text import shorten

FORMAT = 1
Step = Literal[
    "generate_queries",
    "search",
    "read_papers",
    "reflect",
    "propose_experiment",
    "approve",
    "run_experiment",
    "write_report",
    "done",
]
Role = Literal["claim", "result", "limit", "open"]


class Question(BaseModel):
    text: str
    origin: Literal["topic", "model", "gap"]
    cycle: int
    pursued: int | None = None  # the cycle that searched for it
    answered: bool = False


class Query(BaseModel):
    cycle: int
    engine: str
    text: str
    new: int = 0
    error: str | None = None


class Candidate(BaseModel):
    paper: Paper
    fit: float | None = None
    named: bool = False  # the user asked for this very paper


class Reading(BaseModel):
    paper: Paper  # its path is relative to the run folder
    cycle: int
    verdict: Literal["relevant", "rejected", "unreadable"]
    reason: str = ""
    fit: float = 0
    followed: bool = False  # its references have been looked up
    pursued: bool = False  # papers like it have been searched for


class Finding(BaseModel):
    evidence: Evidence
    role: Role
    score: float  # its worth to the review
    fit: float  # how directly it answers the topic
    cycle: int
    question: str | None = None  # the sub-question or gap that it answers

    @property
    def quote(self) -> str:
        return self.evidence.quote


class Notebook(BaseModel):
    format: int = FORMAT
    topic: str
    restated: str | None = None  # in English, for a topic in another script
    step: Step = "generate_queries"
    cycle: int = 0
    completed: int = 0
    stopped: str | None = None
    provider: str = ""
    model: str = ""
    trusted: dict[str, bool] = {}
    questions: list[Question] = []
    wanted: list[Wanted] = []
    queries: list[Query] = []
    candidates: list[Candidate] = []
    shortlist: list[Candidate] = []
    readings: list[Reading] = []
    findings: list[Finding] = []
    experiments: list[Experiment] = []
    warnings: list[str] = []
    usage: Usage = Usage()

    @property
    def focus(self) -> str:
        """The topic, as short as a ranking model and a prompt need it."""
        if self.restated:
            return self.restated
        asked = [part for part in self.topic.replace("?", "?\n").replace(". ", ".\n").splitlines() if "?" in part]
        return shorten(self.topic if len(self.topic) <= 400 or not asked else " ".join(asked).strip(), 400)

    @property
    def relevant(self) -> list[Reading]:
        return sorted((r for r in self.readings if r.verdict == "relevant"), key=lambda reading: -reading.fit)

    def paper(self, source: str) -> Paper:
        return next(reading.paper for reading in self.readings if reading.paper.id == source)

    def best_findings(self) -> list[Finding]:
        return sorted(self.findings, key=lambda finding: -finding.score)

    def digest(self, characters: int) -> list[str]:
        """The latest result and the best findings, a paper at a time, within a fixed size."""
        done = [e for e in self.experiments if e.verdict]
        lines = [f"Our experiment on whether {e.change} helps: {e.verdict}." for e in done[-1:]]
        ranked = self.best_findings()
        turn = [sum(f.evidence.source == g.evidence.source for g in ranked[:at]) for at, f in enumerate(ranked)]
        for _, finding in sorted(zip(turn, ranked, strict=True), key=lambda pair: pair[0]):
            if sum(map(len, lines)) + len(finding.quote) <= characters:
                lines.append(finding.quote)
        return lines

    def known_text(self) -> str:
        """Where a name or number in the model's own questions must come from."""
        titles = [reading.paper.title for reading in self.relevant]
        return " ".join([self.topic, *titles, *(finding.quote for finding in self.findings)])
