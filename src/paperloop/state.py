"""Graph state: small, plain and untrusted. The notebook itself lies in the run's folder."""

from typing import TypedDict


class Input(TypedDict):
    research_topic: str


class Output(TypedDict):
    running_summary: str
    run_dir: str


class State(Input, Output):
    run_name: str
    step: str  # the one that comes next
    cycle: int
    papers: list[str]
    findings: list[str]
    gaps: list[str]
