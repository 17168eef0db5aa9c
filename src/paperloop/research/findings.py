"""Choose a paper's findings. Ranking models pick the sentences; a trusted chat model may refine the choice."""

import numpy as np

from paperloop.errors import UnreadableError
from paperloop.library.parse import stands_in
from paperloop.library.store import Document
from paperloop.records import Evidence, Paper
from paperloop.research import asks, wording
from paperloop.research.excerpts import Excerpt, excerpts
from paperloop.research.notebook import Finding
from paperloop.research.salience import Salience
from paperloop.research.workbench import Workbench
from paperloop.text import overlap

CLEAR = 2.5  # a fit from which a text plainly bears on the question
ANSWERS = 6.0  # and from which it answers a sub-question
PER_PAPER = 12
TELLING = 30  # sentences weighed for what they say of the paper, beside those near the topic
FIT, SALIENCE = 0.35, 0.8


def for_topic(bench: Workbench, paper: Paper, document: Document) -> list[Finding]:
    """Sentences that answer the topic and, as far as the whole paper does, those that state its points."""
    topic = bench.notebook.focus
    near = _gather(bench, topic, document, 16)
    chunks = bench.library.store.chunks(document.id)
    salience = Salience(chunks)
    everything = (excerpt for at in range(len(chunks)) for excerpt in excerpts(chunks, at))
    telling = sorted(everything, key=lambda e: -e.prior - SALIENCE * salience.of(e.text))[:TELLING]
    found = list({excerpt.text: excerpt for excerpt in [*near, *telling]}.values())
    if not found:
        return []
    texts = [excerpt.text for excerpt in found]
    priors = np.array([excerpt.prior + _asked_for(topic, excerpt) for excerpt in found], np.float32)
    central = bench.library.closeness(paper.gist, texts)
    fits = bench.fit(topic, texts, most=30, prior=priors)
    worth = priors + FIT * np.clip(fits, -2, 7) + 2 * central
    waiting = [(excerpt, float(score), float(fit)) for excerpt, score, fit in zip(found, worth, fits, strict=True)]
    ranked: list[tuple[Excerpt, float, float]] = []
    while waiting and len(ranked) < 2 * PER_PAPER:
        best = max(waiting, key=lambda row: row[1] + SALIENCE * salience.of(row[0].text))
        waiting.remove(best)
        ranked.append((best[0], best[1] + SALIENCE * salience.of(best[0].text), best[2]))
        salience.tell(best[0].text)
    closest = sorted([*ranked, *waiting], key=lambda row: -row[2] - row[0].prior)[:2]
    left_open = [row for row in [*ranked, *waiting] if row[0].role == "open"][:1]
    chosen = _distinct(bench, paper, [*ranked[:6], *closest, *left_open, *ranked[6:]], PER_PAPER)
    if len(chosen) > 3 and max(f.fit for f in chosen) >= CLEAR and bench.trusts("evidence"):
        for at in asks.pick_evidence(bench.model, topic, [finding.quote for finding in chosen], 4) or []:
            chosen[at].score += 1.5
    return chosen


def weighed(finding: Finding, abstract_fit: float, paper_fit: float) -> Finding:
    """A paper that is about the topic lends weight to all its points. One that touches on it counts only there."""
    score = finding.score + 0.2 * (min(abstract_fit, 7) + min(paper_fit, 7))
    if abstract_fit < CLEAR:
        score += 0.5 * (min(finding.fit, 8) - CLEAR)
    return finding.model_copy(update={"score": score})


def for_question(bench: Workbench, question: str, paper: Paper, document: Document, least: float) -> list[Finding]:
    found = _gather(bench, question, document, 8)
    fits = bench.fit(question, [excerpt.text for excerpt in found], most=10)
    rows = [(e, 0.5 * min(float(fit), 7) + 6 + e.prior, float(fit)) for e, fit in zip(found, fits, strict=True)]
    rows = sorted((row for row in rows if row[2] >= least), key=lambda row: -row[2] - row[0].prior / 2)
    return [finding.model_copy(update={"question": question}) for finding in _distinct(bench, paper, rows, 2)]


def _asked_for(question: str, excerpt: Excerpt) -> float:
    """Ranking models see the subject of a sentence, and not whether it is the complaint or comparison wanted."""
    trouble = wording.TROUBLE.search(question) and excerpt.role == "limit"
    contest = wording.BEATS.search(question) and wording.comparisons(excerpt.text) & {"better", "worse"}
    return 1.5 * bool(trouble or contest)


def _gather(bench: Workbench, question: str, document: Document, count: int) -> list[Excerpt]:
    hits = sorted(bench.library.shortlist(question, [document], count)[0], key=lambda hit: -hit.position)
    found = {excerpt.text: excerpt for hit in hits for excerpt in excerpts(hit.chunks, hit.position)}
    return [excerpt for excerpt in found.values() if excerpt.prior > -3.5]


def _distinct(bench: Workbench, paper: Paper, rows: list[tuple[Excerpt, float, float]], most: int) -> list[Finding]:
    chosen: list[Finding] = []
    for excerpt, score, fit in rows:
        if len(chosen) == most:
            break
        if any(overlap(excerpt.text, finding.quote) > 0.7 for finding in chosen) or not _stands(bench, paper, excerpt):
            continue
        evidence = Evidence(source=paper.id, page=excerpt.page, quote=excerpt.text, section=excerpt.section)
        chosen.append(Finding(evidence=evidence, role=excerpt.role, score=score, fit=fit, cycle=bench.notebook.cycle))
    return chosen


def _stands(bench: Workbench, paper: Paper, excerpt: Excerpt) -> bool:
    """The very test that `verify` applies."""
    try:
        return stands_in(excerpt.text, bench.folder.inside(paper.path or ""), excerpt.page, paper.basis == "OCR")
    except UnreadableError:
        return False
