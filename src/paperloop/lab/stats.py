"""From paired trials to a verdict."""

import math
import re
import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

MIN_SEEDS = 5
ALPHA = 0.05
Direction = Literal["min", "max"]

_UP = r"acc|accuracy|f1|auc|auroc|map|bleu|rouge\w?|recall|precision|ndcg|mrr|r2|reward|return|em|score|iou|psnr"
_DOWN = r"loss|error|err|perplexity|ppl|mse|rmse|mae|nll|wer|cer|bpc|regret|fid"
_COST = r"latency|seconds|time|runtime"


@dataclass
class Comparison:
    difference: float  # variant minus baseline
    interval: tuple[float, float]
    confidence: float
    verdict: Literal["supported", "refuted", "inconclusive"]


def compare(baseline: list[float], variant: list[float], direction: Direction, comparisons: int = 1) -> Comparison:
    """A paired t interval, widened (Bonferroni) for the number of comparisons that the run may make."""
    from scipy.special import stdtrit

    gaps = [after - before for before, after in zip(baseline, variant, strict=True)]
    mean, alpha = statistics.fmean(gaps), ALPHA / comparisons
    margin = float(stdtrit(len(gaps) - 1, 1 - alpha / 2)) * statistics.stdev(gaps) / math.sqrt(len(gaps))
    interval = (mean - margin, mean + margin)
    if abs(mean) <= margin + 1e-12 * max(map(abs, baseline)):
        return Comparison(mean, interval, 1 - alpha, "inconclusive")
    return Comparison(mean, interval, 1 - alpha, "supported" if (mean > 0) == (direction == "max") else "refuted")


def _parts(name: str) -> list[str]:
    return re.findall(r"[a-z]+\d?(?!\d)|[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())


def direction_of(name: str) -> Direction | None:
    parts = _parts(name)
    if any(re.fullmatch(f"{_DOWN}|{_COST}", part) for part in parts):
        return "min"
    return "max" if any(re.fullmatch(_UP, part) for part in parts) else None


def usual_metric(names: Iterable[str]) -> tuple[str, Direction] | None:
    """Choose by name alone: quality before cost, and test data before validation before training."""

    def preference(name: str) -> tuple[bool, int]:
        parts = set(_parts(name))
        split = 0 if "test" in parts else 3 if parts & {"train", "training"} else 2 if parts & _VALIDATION else 1
        return any(re.fullmatch(_COST, part) for part in parts), split

    known = [(name, direction) for name in names if (direction := direction_of(name))]
    return min(known, key=lambda pair: preference(pair[0]), default=None)


_VALIDATION = {"val", "valid", "validation", "dev"}


def validation_twin(metric: str, names: Iterable[str]) -> str | None:
    """The same measure on validation data, on which later cycles choose their baseline."""
    measure = [part for part in _parts(metric) if part != "test" and part not in _VALIDATION]
    twins = (
        n for n in names if _VALIDATION & set(_parts(n)) and [p for p in _parts(n) if p not in _VALIDATION] == measure
    )
    return next(twins, None)
