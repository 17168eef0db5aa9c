import pytest

from paperloop.library.blocks import Block
from paperloop.library.chunk import chunk
from paperloop.research.excerpts import excerpts
from paperloop.research.keywords import clauses, keywords
from paperloop.research.salience import Salience

SCENE = "Deep networks are trained on large sets of labelled images."
OWN = "We show that random masks lower the error of deep networks."
LEANING = "This effect grows with the width of the hidden layers."


def found(text, section="Abstract"):
    chunks = chunk([Block(1, section, "text", text)])
    return {excerpt.text: excerpt for at in range(len(chunks)) for excerpt in excerpts(chunks, at)}


def test_a_sentence_that_leans_on_another_never_stands_alone():
    assert list(found(f"{OWN} {LEANING}")) == [OWN, f"{OWN} {LEANING}"]
    assert found(LEANING) == {}


@pytest.mark.parametrize("label", ["Key words and phrases. ", "Keywords: ", "Index Terms—", "KEYWORDS – "])
def test_a_list_of_keywords_is_no_finding(label):
    assert found(f"{label}Random masks, deep networks, labelled images, weight decay.") == {}


def test_a_sentence_about_keywords_is_one():
    assert found("Keywords that are rare in the corpus raise the recall of the search.")


def test_scene_setting_counts_for_less_than_the_same_words_as_a_finding():
    assert found(f"{SCENE} {OWN}")[SCENE].prior < found(f"{OWN} {SCENE}")[SCENE].prior


def test_an_overhead_is_a_limit_unless_it_is_slight():
    texts = [f"Masking the hidden units adds {size} overhead to training." for size in ("heavy", "minimal")]
    assert [found(text)[text].role for text in texts] == ["limit", "claim"]


def test_a_point_once_told_is_worth_nothing_more():
    salience = Salience(chunk([Block(page, "", "text", f"Random masks help on page {page}.") for page in (1, 2)]))
    assert salience.of("They use random masks.") > salience.of("They use plain gates.") == 0
    salience.tell("Random masks again.")
    assert salience.of("They use random masks.") == 0


def test_keywords_and_clauses():
    assert keywords("How does sparse attention compare with LSTM?") == ["lstm", "sparse", "attention"]
    assert clauses("When does pruning help, and when does it hurt?") == [
        "When does pruning help?",
        "When does it hurt?",
    ]
    assert clauses("Do cats and dogs differ?") == ["Do cats and dogs differ?"]


def test_the_sentence_that_names_a_method_counts_as_the_authors_own():
    named, plain = (f"A simple layer, which {who} Gatenorm, scales each unit." for who in ("we dub", "resembles"))
    assert found(named)[named].prior > found(plain)[plain].prior
