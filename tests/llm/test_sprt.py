import random
from itertools import repeat

import pytest

from paperloop.llm import sprt


@pytest.mark.parametrize(("rate", "right"), [(sprt.GOOD, True), (sprt.BAD, False)])
def test_the_stated_error_rates_hold(rate, right):
    dice = random.Random(0)
    decisions = [sprt.decide(iter(lambda: dice.random() < rate, None)) for _ in range(20_000)]
    assert sum(decision.passed != right for decision in decisions) / len(decisions) < 0.07


def test_it_stops_early():
    assert sprt.decide(repeat(True)) == sprt.Decision(True, 12, 12)
    assert sprt.decide(repeat(False)) == sprt.Decision(False, 3, 0)
