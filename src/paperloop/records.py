"""The plain data that passes between the parts."""

from typing import Literal

from pydantic import BaseModel

Direction = Literal["min", "max"]
Verdict = Literal["supported", "refuted", "inconclusive"]
KnobValue = bool | int | float | str


class Paper(BaseModel):
    """A paper, a file of the user's or a web page."""

    id: str
    title: str
    summary: str = ""
    published: str = ""
    pdf: str | None = None
    url: str | None = None
    authors: list[str] = []
    category: str = ""
    origin: Literal["arxiv", "local", "web"] = "arxiv"
    path: str | None = None
    basis: Literal["full text", "OCR", "abstract", "snippet"] = "full text"

    @property
    def gist(self) -> str:
        return f"{self.title}. {self.summary}"[:1200]


class Evidence(BaseModel):
    source: str
    page: int | None
    quote: str
    section: str = ""


class Claim(BaseModel):
    text: str
    kind: Literal["quote", "paraphrase", "synthesis"]
    evidence: list[Evidence]


class Arm(BaseModel):
    knobs: dict[str, KnobValue] = {}
    mean: float | None = None
    values: list[float] = []
    validation: float | None = None
    run_ids: list[str] = []


class Experiment(BaseModel):
    """A plan, recorded before anything runs, and then its outcome."""

    cycle: int = 0
    hypothesis: str = ""
    change: str = ""  # what the variant does differently, in words
    evidence: list[Evidence] = []
    status: Literal["planned", "ok", "failed", "timeout", "skipped"] = "planned"
    route: Literal["bench", "script", "code"] | None = None
    subject: str = ""  # the bench's name, or the script's
    script: str = ""  # a digest of the code that was planned and shown
    drafts: list[str] = []  # every version that the model wrote, each kept under code/
    scale: str = ""
    synthetic: bool = False
    metric: str | None = None
    direction: Direction | None = None
    seeds: list[int] = []
    baseline: Arm = Arm()
    variant: Arm = Arm()
    difference: float | None = None
    interval: tuple[float, float] | None = None
    confidence: float | None = None
    verdict: Verdict | None = None
    measured: dict[str, float] = {}  # the metrics of a script that ran once, with nothing to compare
    run_ids: list[str] = []
    attempts: list[str] = []  # smoke tests, and trials that a retry replaced
    approved: bool = False
    device: str = ""
    peak_memory_mb: int | None = None
    notes: list[str] = []


class Usage(BaseModel):
    llm_calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0
    model_seconds: float = 0
    trial_seconds: float = 0
    waiting_seconds: float = 0
    model_test_seconds: float = 0
    largest_prompt: int = 0
    by_node: dict[str, float] = {}
