"""What every source offers."""

from pathlib import Path
from typing import Protocol

from pydantic import BaseModel

from paperloop.records import Paper


class Wanted(BaseModel):
    """One thing to look for, as a question and as terms, the most telling first."""

    question: str
    terms: list[str]


class Source(Protocol):
    name: str

    def queries(self, wanted: Wanted) -> list[str]:
        """From strict to relaxed."""

    def search(self, query: str, limit: int) -> list[Paper]:
        """Raises SourceError on an outage; an empty list means that nothing was found."""

    def fetch(self, paper: Paper) -> Path:
        """A PDF or text file with the whole of it."""
