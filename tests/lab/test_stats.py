import numpy as np
import pytest
from scipy.stats import ttest_rel

from paperloop.lab import stats


def verdicts(effect, comparisons, runs=2000):
    arms = np.random.default_rng(0).normal(size=(runs, comparisons, 2, stats.MIN_SEEDS))
    return [[stats.compare(list(a), list(b + effect), "max", comparisons).verdict for a, b in run] for run in arms]


@pytest.mark.parametrize("comparisons", [1, 3])
def test_identical_arms_get_a_verdict_in_at_most_five_percent_of_runs(comparisons):
    runs = verdicts(0, comparisons, 10_000)
    assert np.mean([set(run) != {"inconclusive"} for run in runs]) <= 0.05


def test_a_large_effect_is_found():
    assert np.mean([run[0] == "supported" for run in verdicts(5, 3)]) > 0.95


def test_the_interval_is_the_paired_t_interval_and_direction_decides():
    baseline, variant = [1.0, 2.0, 3.0, 4.0, 5.0], [0.5, 1.4, 2.6, 3.3, 4.6]
    found = stats.compare(baseline, variant, "min")
    assert found.interval == pytest.approx(tuple(ttest_rel(variant, baseline).confidence_interval()))
    assert (found.verdict, stats.compare(baseline, variant, "max").verdict) == ("supported", "refuted")
    assert stats.compare(baseline, baseline, "max").verdict == "inconclusive"


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        (["train_loss", "val_loss", "test_acc"], ("test_acc", "max")),
        (["seconds", "valPerplexity"], ("valPerplexity", "min")),
        (["top1_error"], ("top1_error", "min")),
        (["wobble"], None),
    ],
)
def test_usual_names_need_no_flag(names, chosen):
    assert stats.usual_metric(names) == chosen
