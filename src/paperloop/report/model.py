"""What `report.json` holds. Every other form of the report is rendered from it."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from paperloop import files
from paperloop.errors import PaperloopError
from paperloop.records import Claim, Evidence, Experiment, Paper, Usage

FORMAT = 1


class Section(BaseModel):
    kind: Literal["answer", "findings", "disagreement", "open"]
    title: str
    paragraphs: list[list[int]]  # positions in `claims`


class Unused(BaseModel):
    id: str
    title: str
    reason: str


class Report(BaseModel):
    format: int = FORMAT
    topic: str
    cycles: int
    stopped: str | None = None
    outage: str | None = None
    model: str
    trusted: dict[str, bool] = {}
    queries: list[str]
    warnings: list[str]
    sources: list[Paper]
    unused: list[Unused] = []
    claims: list[Claim]
    sections: list[Section]
    gaps: list[str] = []
    experiments: list[Experiment]
    usage: Usage

    @property
    def evidence(self) -> list[Evidence]:
        """Each cited passage once, in the order of its first citation."""
        cited = [item for claim in self.claims for item in claim.evidence]
        cited += [item for experiment in self.experiments for item in experiment.evidence]
        return [item for at, item in enumerate(cited) if item not in cited[:at]]


def load(folder: Path) -> Report:
    path = folder / "report.json"
    if not path.is_file():
        raise PaperloopError(f"{folder} has no report yet. Finish the run with: paperloop resume {folder}")
    try:
        return Report.model_validate(files.read_versioned(path, FORMAT))
    except ValidationError as error:
        fault = error.errors()[0]
        raise PaperloopError(f"{path} is damaged at {fault['loc']}: {fault['msg']}. Restore it from a copy.") from None
