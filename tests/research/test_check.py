import pytest

from paperloop.research.cases import SUBJECTS
from paperloop.research.check import Checker
from support.papers import REWORDED

SOURCE = "Pruning may give accuracy comparable to the full ResNet, and does not slow training, at 80% sparsity."


@pytest.fixture
def gullible(library):
    """With a judge that believes anything, so that only the rules stand in the way."""
    return Checker(library.encoders, lambda *_: True)


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("80%", "90%", "number 90%"),
        ("80%", "eighty percent", "number eighty"),
        ("80% sparsity", "80 times the sparsity", "number 80×"),
        ("ResNet", "DenseNet", "name DenseNet"),
        ("Pruning may", "Smith shows that pruning may", "name Smith"),
        ("sparsity", "sparsity [ref]", "citation"),
        ("comparable to", "better than", "no such comparison"),
        ("does not slow", "does slow", "loses a negation"),
        ("80% sparsity", "this sparsity", "loses the figure 80%"),
        ("ResNet", "a network", "loses the name ResNet"),
        ("may give", "gives", "loses the hedge"),
        ("give", "always give", "stronger"),
        ("at 80%", "because of 80%", "no such link"),
        ("Pruning", "This method", "unclear outside the paper"),
    ],
)
def test_each_kind_of_distortion_is_caught_by_rule(gullible, old, new, fault):
    assert gullible.fault(SOURCE, [SOURCE]) is None
    assert fault in gullible.fault(SOURCE.replace(old, new), [SOURCE])


def test_swapped_sides_and_numbers(gullible):
    assert "swaps" in gullible.fault(
        "Lexical search outperforms dense search.", ["Dense search outperforms lexical search."]
    )
    assert "loses" in gullible.fault("Recall is similar to the baseline.", ["Recall matches or beats the baseline."])
    assert "order" in gullible.fault("Recall moves from 78% to 61%.", ["Recall moves from 61% to 78%."])


def test_a_link_or_a_subject_that_the_source_lacks(gullible):
    quote = "Weight decay and dropout do not explain the test error of deep networks."
    assert "swaps" in gullible.fault("The test error of deep networks does not explain weight decay.", [quote])
    assert gullible.fault("The test error of deep networks cannot be explained by weight decay.", [quote]) is None
    assert "link" in gullible.fault("Search helps instead of a wide window.", ["Search helps at any window width."])
    quote = "Gated Pruning keeps the benefits of dropout."
    assert "name Pruning" in gullible.fault("Dropout keeps the benefits of gating.", [quote])
    assert gullible.fault("GP has the benefits of dropout.", [quote.replace("Pruning", "Pruning (GP)")]) is None


def test_a_name_may_come_from_the_title(gullible):
    claim, quote = "ResNet keeps its accuracy when pruned.", "The network keeps its accuracy when pruned."
    assert gullible.fault(claim, [quote], context="Pruning ResNet") is None


def test_the_rules_let_faithful_paraphrases_through(gullible):
    assert [gullible.fault(claim, [quote]) for quote, claim in REWORDED.items()] == [None] * len(REWORDED)


def test_rules_and_entailment_together_pass_no_twisted_case(library):
    checker = Checker(library.encoders)
    assert [s.twisted for s in SUBJECTS if checker.fault(s.twisted, [s.finding]) is None] == []
    assert sum(checker.fault(s.restated, [s.finding]) is None for s in SUBJECTS) >= len(SUBJECTS) / 2
