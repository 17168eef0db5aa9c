"""A finding as a sentence of the report: an attributed quote, or a checked paraphrase."""

import re
from functools import cached_property

from paperloop.records import Claim, Evidence, Paper
from paperloop.research import asks, wording
from paperloop.research.check import Checker
from paperloop.research.excerpts import OPENER
from paperloop.research.workbench import Workbench
from paperloop.text import sentences, shorten

_VERBS = (
    "propose|introduce|present|show|find|demonstrate|observe|prove|conclude|argue|hypothesize|conjecture|believe"
    "|describe|derive|develop|provide|investigate|analyze|achieve"
)
_WE = re.compile(rf"[Ww]e (?:also |further |then )?((?:\w+ly )?(?:{_VERBS}))( that)? (?!,)")
_AUTHORS = re.compile(r"\b[Tt]he (?:authors|researchers)\b(?!['’])")
_THEIR = re.compile(r"\b[Tt]he (?:authors|researchers)['’]")
_SAYS = {
    "claim": ("write", "state", "add", "note"),
    "result": ("report", "write"),
    "limit": ("note", "write"),
    "open": ("write",),
}


def byline(paper: Paper) -> tuple[str, bool]:
    """Who speaks, and whether that is plural."""
    surnames = [author.split()[-1] for author in paper.authors if author.strip()]
    if not surnames:
        return f"“{shorten(paper.title, 80)}”", False
    return " and ".join(surnames) if len(surnames) < 3 else f"{surnames[0]} et al.", len(surnames) > 1


def quoted(evidence: Evidence, paper: Paper, role: str = "claim", turn: int = 0) -> Claim:
    """`turn` counts the sentences that this paper already has in the paragraph."""
    who, plural = byline(paper)
    who += f" ({paper.published[:4]})" if paper.published and paper.authors and not turn else ""
    quote = evidence.quote
    if opener := OPENER.match(quote):  # it answers a sentence that the reader has not seen
        quote = quote[opener.end() :]
    if own := _WE.match(quote):
        verb, link, quote = own[1], own[2] or "", quote[own.end() :]
    else:
        flows = quote[0].islower() and not re.search(r"\b(?:we|our|us)\b", quote)
        verb, link = _SAYS[role][turn % len(_SAYS[role])], " that" if flows else ":"
    if not paper.authors:  # a title is too long to repeat, and does not write
        who = "The same source" if turn else who
        verb = verb if own else ("state", "note", "add")[turn % 3]
    text = f"{who}{' also' * (turn == 1)} {verb}{'' if plural else 's'}{link} “{quote}”"
    return Claim(text=text, kind="quote", evidence=[evidence])


class Writer:
    def __init__(self, bench: Workbench) -> None:
        self.bench = bench
        self.refused = 0

    @cached_property
    def checker(self) -> Checker:
        bench = self.bench
        if bench.trusts("judge"):
            return Checker(bench.library.encoders, lambda quotes, claim: asks.is_supported(bench.model, quotes, claim))
        return Checker(bench.library.encoders)

    def paraphrase(self, evidence: Evidence) -> Claim | None:
        """None means that the quote is printed. The one repair omits the draft, which small models only repeat."""
        if _AUTHORS.search(evidence.quote):  # those of another paper, whose work would be credited to this one
            return None
        source, fault = _third_person(evidence.quote), ""
        paper = self.bench.notebook.paper(evidence.source)
        for _ in range(2):
            if not (draft := asks.paraphrase(self.bench.model, source, fault)):
                return None
            if wording.is_near_copy(draft, source):
                fault = "it copies the source; use other words, in another order"
            elif len(sentences(draft)) > len(sentences(source)) + 1:
                fault = "it is too long"
            elif not (fault := self.checker.fault(draft, [source], self._context([evidence])) or ""):
                return Claim(text=_attributed(draft, paper), kind="paraphrase", evidence=[evidence])
        self.refused += 1
        return None

    def conclusion(self, question: str, printed: list[Evidence]) -> Claim | None:
        """A sentence of the writer's that rests on at least two checked claims."""
        notes, draft, fault = [_third_person(item.quote) for item in printed], "", ""
        for _ in range(2 if len(printed) > 1 else 0):
            if not (reply := asks.conclude(self.bench.model, question, notes, draft, fault)):
                return None
            draft, used = reply
            evidence = [printed[at] for at in used]
            if len(used) < 2 or any(wording.is_near_copy(draft, note) for note in notes):
                fault = "it must draw together two or more notes, in your own words"
            elif not (
                fault := self.checker.fault(draft, [notes[at] for at in used], self._context(evidence), False) or ""
            ):
                return Claim(text=draft, kind="synthesis", evidence=evidence)
        self.refused += len(printed) > 1
        return None

    def _context(self, evidence: list[Evidence]) -> str:
        papers = [self.bench.notebook.paper(item.source) for item in evidence]
        return " ".join([*(e.section for e in evidence), *(" ".join([p.title, *p.authors]) for p in papers)])


def _third_person(quote: str) -> str:
    text = quote[opener.end() :] if (opener := OPENER.match(quote)) else quote
    text = re.sub(r"^[Ww]e (?:\w+ly |also )?(?:show|find|demonstrate|observe) that ", "", text)
    text = re.sub(r"\b(allows?|enables?|lets?) us\b", r"\1 one", text)
    text = re.sub(r"\b[Oo]ur\b", "the authors'", re.sub(r"\b(?:[Ww]e|us)\b", "the authors", text))
    return text[0].upper() + text[1:]


def _attributed(text: str, paper: Paper) -> str:
    """Say whose "the authors" are. A lone author's name would not agree with the verb."""
    who, plural = byline(paper)
    if not (found := _AUTHORS.search(text)):
        return _THEIR.sub(lambda _: f"{who}'s", text, count=1)
    named = who if plural else f"{found[0]} of “{shorten(paper.title.partition(':')[0], 80)}”"
    return text[: found.start()] + named + text[found.end() :]
