import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperloop import text

ANY = st.text(st.characters(), max_size=200)


@pytest.mark.parametrize(
    ("paragraph", "count"),
    [
        ("Ba et al. (2016) use Eq. 3, e.g. in Fig. 2. It works.", 2),
        ("The error is 4.9%. J. Smith agrees.", 2),
        ("He said “stop.” Then he left! Why?", 3),
        ("第一句。第二句！", 2),
    ],
)
def test_sentences(paragraph, count):
    assert len(text.sentences(paragraph)) == count


@given(ANY)
def test_splitting_loses_nothing(paragraph):
    assert "".join("".join(text.sentences(paragraph)).split()) == "".join(paragraph.split())


@given(ANY)
def test_clean_text_encodes_and_is_found_in_its_source(raw):
    assert text.clean(raw).encode().decode() == text.clean(raw)
    assert text.squash(text.clean(raw)) == text.squash(raw)


def test_ligatures_and_surrogate_halves():
    assert text.clean("e\ufb03cient variance \ud835 stays\n\x00flat 𝑥") == "efficient variance stays flat x"


def test_a_terminals_colour_codes_leave_nothing_behind():
    assert text.clean("The loss \x1b[1;32mfell\x1b[0m in [3m] steps.") == "The loss fell in [3m] steps."


def test_a_minus_sign_is_not_taken_for_hyphenation():
    assert text.squash("normal-\nization") == text.squash("normalization")
    assert text.squash("a gain of -3") != text.squash("a gain of 3")


def test_british_and_american_spellings_match():
    assert text.terms("Normalisation optimisers") == text.terms("normalization optimizer")


@given(ANY)
def test_a_slug_is_one_safe_name(raw):
    assert set(text.slug(raw, 20)) <= set("abcdefghijklmnopqrstuvwxyz0123456789-")
    assert len(text.slug(raw, 20)) <= 20


def test_a_slug_ends_on_a_whole_word():
    assert text.slug("Why does batch normalization help?", 20) == "why-does-batch"
