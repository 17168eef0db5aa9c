"""The check that stands between the model's words and the report."""

from collections.abc import Callable

from paperloop.library.encoders import Encoders
from paperloop.research import wording
from paperloop.text import overlap

ENTAILED = 0.5
Judge = Callable[[list[str], str], bool | None]


class Checker:
    """Rules first; then a chat model that has proved itself as judge, or else the entailment model."""

    def __init__(self, encoders: Encoders, judge: Judge | None = None) -> None:
        self.encoders, self.judge = encoders, judge

    def fault(self, claim: str, quotes: list[str], context: str = "", whole: bool = True) -> str | None:
        """Why `claim` may not be printed. `context` is the titles, authors and sections of the quotes."""
        evidence = " ".join(quotes)
        if not wording.is_sentence(claim):
            return "it is not one whole sentence"
        if dangling := wording.DANGLING.search(claim):
            return f"“{dangling[0]}” is unclear outside the paper; name the thing itself"
        if overlap(claim, evidence) < 0.2:
            return "it is about something else"
        return (
            wording.invention(claim, f"{evidence} {context}", self.encoders.is_common)
            or wording.distortion(claim, evidence, whole)
            or (None if self.supports(quotes, claim) else "the source does not say this")
        )

    def supports(self, quotes: list[str], claim: str) -> bool:
        if self.judge and (verdict := self.judge(quotes, claim)) is not None:
            return verdict
        return self.encoders.entailment([(" ".join(quotes), claim)])[0]["entailment"] >= ENTAILED
