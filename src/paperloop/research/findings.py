"""Choose a paper's findings. Ranking models pick the sentences; a trusted chat model may refine the choice."""

import numpy as np

from paperloop.errors import UnreadableError
from paperloop.library.parse import stands_in
from paperloop.library.store import Document
from paperloop.records import Evidence, Paper
from paperloop.research import asks
from paperloop.research.excerpts import Excerpt, excerpts, is_summary, states_a_finding
from paperloop.research.notebook import Finding
from paperloop.research.workbench import Workbench
from paperloop.text import overlap

CLEAR = 2.5  # a fit from which a text plainly bears on the question
ANSWERS = 6.0  # and from which it answers a sub-question
PER_PAPER = 12


def for_topic(bench: Workbench, paper: Paper, document: Document, paper_fit: float) -> list[Finding]:
    """Sentences that answer the topic and, as far as the whole paper does, those that state its point."""
    topic = bench.notebook.focus
    found = _gather(bench, topic, document, summaries=True)
    if not found:
        return []
    texts, priors = [e.text for e in found], np.array([e.prior for e in found], np.float32)
    central = bench.library.closeness(f"{paper.title}. {paper.summary}"[:1200], texts)
    fits = bench.fit(topic, texts, most=30, prior=priors)
    scores = 0.5 * np.minimum(fits, 7) + 0.3 * min(paper_fit, 7) + 3 * central + priors
    ranked = [(found[at], float(scores[at]), float(fits[at])) for at in np.argsort(-scores)]
    closest = sorted(ranked, key=lambda row: -row[2] - row[0].prior)[:2]
    left_open = [row for row in ranked if row[0].role == "open"][:1]
    chosen = _distinct(bench, paper, [*ranked[:3], *closest, *left_open, *ranked[3:]], PER_PAPER)
    if len(chosen) > 3 and max(f.fit for f in chosen) >= CLEAR and bench.trusts("evidence"):
        for at in asks.pick_evidence(bench.model, topic, [finding.quote for finding in chosen], 4) or []:
            chosen[at].score += 1.5
    return chosen


def for_question(bench: Workbench, question: str, paper: Paper, document: Document, least: float) -> list[Finding]:
    found = _gather(bench, question, document, summaries=False)
    fits = bench.fit(question, [excerpt.text for excerpt in found], most=10)
    rows = [(e, 0.5 * min(float(fit), 7) + 2.5 + e.prior, float(fit)) for e, fit in zip(found, fits, strict=True)]
    rows = sorted((row for row in rows if row[2] >= least), key=lambda row: -row[2] - row[0].prior / 2)
    return [finding.model_copy(update={"question": question}) for finding in _distinct(bench, paper, rows, 2)]


def _gather(bench: Workbench, question: str, document: Document, summaries: bool) -> list[Excerpt]:
    hits = bench.library.shortlist(question, [document], 16 if summaries else 8)[0]
    if not hits:
        return []
    chunks, positions = hits[0].chunks, [hit.position for hit in hits]
    if summaries:
        positions += [at for at, chunk in enumerate(chunks) if at < 6 or is_summary(chunk)][:20]
        positions += [at for at, chunk in enumerate(chunks) if states_a_finding(chunk)][:16]
    found = {e.text: e for at in sorted(set(positions), reverse=True) for e in excerpts(chunks, at)}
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
