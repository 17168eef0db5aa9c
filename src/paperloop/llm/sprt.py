"""Wald's sequential probability ratio test of whether something passes at least 90% of the time."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

GOOD, BAD, ERROR = 0.9, 0.7, 0.05
MOST_TRIALS = 48


@dataclass
class Decision:
    passed: bool
    trials: int
    successes: int


def decide(outcomes: Iterable[bool]) -> Decision:
    """Draw outcomes until they settle it.

    Left to run, a rate of GOOD would fail, and one of BAD pass, at most ERROR of the time.
    Stopping at MOST_TRIALS, on the side where the evidence then lies, raises both to under 7%.
    """
    bound = math.log(1 / ERROR)  # unlike Wald's closer bound, this one guarantees the error rate
    evidence, trials, successes = 0.0, 0, 0
    for outcome in outcomes:
        trials, successes = trials + 1, successes + outcome
        evidence += math.log(GOOD / BAD if outcome else (1 - GOOD) / (1 - BAD))
        if abs(evidence) >= bound or trials == MOST_TRIALS:
            break
    return Decision(evidence > 0, trials, successes)
