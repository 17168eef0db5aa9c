"""Choose the findings that the report prints, and put each under its heading."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations

import numpy as np

from paperloop.research import asks, wording
from paperloop.research.keywords import clauses
from paperloop.research.notebook import Finding, Role
from paperloop.research.workbench import Workbench
from paperloop.text import overlap

MOST_CLAIMS = 25
OPENING = 50  # characters
WINDOW = 5.5  # how far below the third best finding's score another may be
FACETS: dict[Role, str] = {
    "result": "What do the measurements show?",
    "limit": "What problems and limits are reported?",
}


@dataclass
class Outline:
    answer: list[Finding] = field(default_factory=list)
    next_best: list[Finding] = field(default_factory=list)  # the other findings, by how directly they answer
    sections: dict[str, list[Finding]] = field(default_factory=dict)
    disagreement: list[Finding] = field(default_factory=list)
    left_open: list[Finding] = field(default_factory=list)


def outline(bench: Workbench, reserved: int) -> Outline:
    """`reserved` claims are left for the writer's conclusions."""
    notebook = bench.notebook
    if not notebook.findings:
        return Outline()
    ranked = notebook.best_findings()
    left_open = varied(bench, [f for f in ranked if f.role == "open" and f.score > _floor(ranked) - 1], 2)
    stated = [finding for finding in ranked if finding.role != "open"]
    chosen = varied(bench, stated, MOST_CLAIMS - reserved - len(left_open))
    disagreement = _disagreement(bench, chosen)
    chosen = [finding for finding in chosen if finding not in disagreement]
    sections = _grouped(bench, chosen)
    directness = _directness(bench)
    direct = sorted(chosen, key=partial(directness, question=notebook.focus), reverse=True)
    parts = [part for part in clauses(notebook.focus) if part in sections]
    each_part = [max(sections[part], key=partial(directness, question=part)) for part in parts]
    answer = each_part if len(parts) > 1 else _best_two(direct)
    return Outline(answer, [f for f in direct if f not in answer], sections, disagreement, left_open)


def _directness(bench: Workbench) -> Callable[..., float]:
    notebook, papers = bench.notebook, {reading.paper.id: reading.paper for reading in bench.notebook.relevant}
    titles = dict(zip(papers, bench.library.closeness(notebook.focus, [p.title for p in papers.values()]), strict=True))

    def directness(finding: Finding, question: str) -> float:
        complains = _complains(finding)
        mood = 2 * complains if wording.TROUBLE.search(question) else -4 * complains - 2 * (finding.role == "result")
        nearness = 0.4 * finding.fit + 4 * overlap(question, finding.quote) + 8 * titles[finding.evidence.source]
        return finding.score + nearness + mood - len(finding.quote) / 150

    return directness


def _best_two(ranked: list[Finding]) -> list[Finding]:
    """From two papers where that costs little, and only one when there are few."""
    if len(ranked) < 6:
        return ranked[:1]
    elsewhere = (finding for finding in ranked[1:4] if finding.evidence.source != ranked[0].evidence.source)
    return [ranked[0], next((f for f in elsewhere if f.fit > ranked[1].fit - 2), ranked[1])]


def _complains(finding: Finding) -> bool:
    return finding.role == "limit" or "worse" in wording.comparisons(finding.quote)


def _floor(findings: list[Finding]) -> float:
    return sorted((finding.score for finding in findings), reverse=True)[:3][-1] - WINDOW


def _repeats(first: Finding, second: Finding, closeness: float) -> bool:
    """Two papers may say opposite things in much the same words, so more is asked of them."""
    if wording.opposed(first.quote, second.quote):
        return False
    slack = 0 if first.evidence.source == second.evidence.source else 0.08
    if not slack and closeness > 0.6 and overlap(first.quote[:OPENING], second.quote[:OPENING]) > 0.8:
        return True  # an introduction retells its abstract, and starts each point the same way
    return closeness > 0.83 + slack or overlap(first.quote, second.quote) > 0.65 + 3 * slack


def varied(bench: Workbench, findings: list[Finding], most: int) -> list[Finding]:
    """Greedily the best, less what repeats a chosen finding or adds to a paper that already has many."""
    if not findings:
        return []
    vectors = bench.library.embed([finding.quote for finding in findings])
    alike, floor = vectors @ vectors.T, _floor(findings)
    waiting = {at for at, finding in enumerate(findings) if finding.score >= floor}
    chosen: list[int] = []
    used: Counter[str] = Counter()

    def worth(at: int) -> float:
        repeat = max((float(alike[at, other]) for other in chosen), default=0)
        return findings[at].score - 8 * max(0, repeat - 0.55) - 0.5 * used[findings[at].evidence.source]

    while waiting and len(chosen) < most:
        best = max(sorted(waiting), key=worth)
        chosen.append(best)
        used[findings[best].evidence.source] += 1
        waiting -= {at for at in waiting if _repeats(findings[at], findings[best], alike[at, best])}
        waiting.discard(best)
    return [findings[at] for at in chosen]


def _disagreement(bench: Workbench, chosen: list[Finding]) -> list[Finding]:
    for a, b in combinations(chosen, 2):
        if a.evidence.source != b.evidence.source and wording.opposed(a.quote, b.quote):
            return [a, b]
    if len({finding.evidence.source for finding in chosen}) > 1 and bench.trusts("judge"):
        pair = [chosen[at] for at in asks.disagreeing(bench.model, [finding.quote for finding in chosen])]
        if len(pair) == 2 and pair[0].evidence.source != pair[1].evidence.source:
            labels = bench.library.encoders.entailment([(pair[0].quote, pair[1].quote)])[0]
            return pair if labels.get("contradiction", 1) > 0.1 else []
    return []


def _grouped(bench: Workbench, chosen: list[Finding]) -> dict[str, list[Finding]]:
    notebook = bench.notebook
    parts = clauses(notebook.focus)
    asked = Counter(finding.question for finding in chosen)
    own = [question.text for question in notebook.questions if asked[question.text] >= 2]
    roles = Counter(finding.role for finding in chosen if finding.question not in own)
    facets = {role: heading for role, heading in FACETS.items() if roles[role] >= 2 and len(chosen) > 5}
    facets = {} if len(parts) > 1 else facets
    main = parts if len(parts) > 1 else ["What do the sources claim?"]
    sections: dict[str, list[Finding]] = {heading: [] for heading in [*main, *own, *facets.values()]}
    leaning = _leaning(bench, parts, chosen)
    for finding, part in zip(chosen, leaning, strict=True):
        heading = finding.question if finding.question in own else facets.get(finding.role, main[part])
        sections[heading or main[0]].append(finding)
    order = {reading.paper.id: place for place, reading in enumerate(notebook.relevant)}
    for findings in sections.values():
        findings.sort(key=lambda f: (order[f.evidence.source], f.evidence.page or 0, f.evidence.section != "Abstract"))
    return {heading: findings for heading, findings in sections.items() if findings}


def _leaning(bench: Workbench, parts: list[str], chosen: list[Finding]) -> list[int]:
    """The part of a compound question that each finding answers best, relative to the other findings."""
    if len(parts) == 1 or not chosen:
        return [0] * len(chosen)
    fits = np.array([bench.fit(part, [finding.quote for finding in chosen]) for part in parts])
    fits -= fits.mean(1, keepdims=True)
    for at, part in enumerate(parts):
        # Ranking models see the subject of a sentence better than whether it is a complaint or a cure.
        if wording.TROUBLE.search(part):
            fits[at] += [3 if _complains(finding) else -1 for finding in chosen]
    return [int(part) for part in fits.argmax(0)]
