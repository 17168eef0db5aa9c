"""Check a finished run against its own files. No model of any kind takes part."""

import math
import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from paperloop.errors import PaperloopError
from paperloop.lab import stats
from paperloop.lab.harvest import BadMetricsError, read_metrics
from paperloop.library.parse import stands_in
from paperloop.records import Claim, Evidence, Experiment, Paper
from paperloop.report import model, phrases
from paperloop.research import wording
from paperloop.research.folder import RunFolder
from paperloop.text import shorten, squash, words


@dataclass
class Verification:
    ok: bool
    quotes: int
    trials: int
    failures: list[str]


def verify(folder: RunFolder) -> Verification:
    report = model.load(folder.path)
    papers = {paper.id: paper for paper in report.sources}
    printed = " ".join(words((folder.path / "report.md").read_text(encoding="utf-8")))
    failures = [fault for item in report.evidence if (fault := _quote_fault(folder, item, papers.get(item.source)))]
    for number, claim in enumerate(report.claims, 1):
        failures += [
            f"Claim {number} (“{shorten(claim.text, 70)}”) {fault}." for fault in _claim_faults(claim, papers, printed)
        ]
    for number, experiment in enumerate(report.experiments, 1):
        try:
            failures += [f"Experiment {number}: {fault}." for fault in _experiment_faults(folder, experiment, printed)]
        except (BadMetricsError, PaperloopError) as error:
            failures.append(f"Experiment {number}: {error}.")
    trials = {run_id for e in report.experiments if e.status == "ok" for run_id in e.run_ids}
    return Verification(not failures, len(report.evidence), len(trials), failures)


def _quote_fault(folder: RunFolder, evidence: Evidence, paper: Paper | None) -> str | None:
    place = f"page {evidence.page} of {evidence.source}" if evidence.page else evidence.source
    try:
        if not paper or not paper.path or not folder.inside(paper.path).is_file():
            return f"The file of {evidence.source} is missing from the run folder."
        if stands_in(evidence.quote, folder.inside(paper.path), evidence.page, paper.basis == "OCR"):
            return None
    except PaperloopError as error:
        return f"{evidence.source} cannot be read: {error}."
    return f"“{shorten(evidence.quote, 90)}” does not stand in {place}."


def _claim_faults(claim: Claim, papers: dict[str, Paper], printed: str) -> Iterator[str]:
    if not claim.evidence:
        yield "has no evidence"
        return
    cited = [papers[item.source] for item in claim.evidence if item.source in papers]
    known = [f"{item.quote} {item.section}" for item in claim.evidence] + [
        f"{p.title} {p.published[:4]}" for p in cited
    ]
    if invented := wording.invented_numbers(claim.text, " ".join(known)):
        yield f"has the number {invented[0]}, which its evidence lacks"
    if claim.kind == "quote":
        # What stands in the final quotation marks must be the evidence, less at most its opening words.
        tails = (claim.text[mark.end() : -1] for mark in re.finditer("“", claim.text))
        if not any(tail and squash(claim.evidence[0].quote).endswith(squash(tail)) for tail in tails):
            yield "does not quote its evidence exactly"
    if " ".join(words(claim.text)) not in printed:
        yield "differs between report.json and report.md"


def _experiment_faults(folder: RunFolder, experiment: Experiment, printed: str) -> Iterator[str]:
    def metrics(run_id: str) -> dict[str, float]:
        try:
            return read_metrics(folder.artifacts(run_id) / "metrics.json")
        except BadMetricsError as error:
            raise BadMetricsError(error.diagnosis, f"artifacts/{run_id}: {error}") from None

    if experiment.measured and experiment.measured != metrics((experiment.run_ids or ["none"])[0]):
        yield f"its numbers are not those of artifacts/{experiment.run_ids[0]}/metrics.json"
    measured = []
    for name, arm in (("baseline", experiment.baseline), ("variant", experiment.variant)):
        values = [metrics(run_id).get(experiment.metric or "", math.nan) for run_id in arm.run_ids]
        measured.append(values)
        for run_id, value, stated in zip(arm.run_ids, values, arm.values, strict=False):
            if value != stated:
                yield f"artifacts/{run_id}/metrics.json has {experiment.metric} = {value}, and the report {stated}"
        if arm.mean is None:
            continue
        if not values or not math.isclose(arm.mean, statistics.fmean(values)):
            yield f"the {name}'s mean, {arm.mean}, is not the mean of its trials"
        row = [arm.mean, *arm.values]
        if not all(" ".join(words(phrases.number(number))) in printed for number in row):
            yield f"the {name}'s numbers differ between report.json and report.md"
    if experiment.verdict:
        yield from _verdict_faults(experiment, *measured)


def _verdict_faults(experiment: Experiment, baseline: list[float], variant: list[float]) -> Iterator[str]:
    enough = len(baseline) == len(variant) >= stats.MIN_SEEDS and not any(map(math.isnan, baseline + variant))
    if not (enough and experiment.direction and experiment.interval and 0 < (experiment.confidence or 0) < 1):
        yield "it has a verdict without the trials for one"
        return
    comparisons = max(1, round(stats.ALPHA / (1 - (experiment.confidence or 0))))
    again = stats.compare(baseline, variant, experiment.direction, comparisons)
    stated, found = (experiment.difference or 0, *experiment.interval), (again.difference, *again.interval)
    if again.verdict != experiment.verdict or not all(
        math.isclose(a, b, rel_tol=1e-6, abs_tol=1e-12) for a, b in zip(stated, found, strict=True)
    ):
        yield f"its trials give “{again.verdict}” with the interval {again.interval}, which is not what it reports"
