"""Words and sentences, as every part counts them."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

_STOP = """a about above after again all also am an and any are as at be been before being below between
both but by can could did do does doing down during each either for from further had has have having he
her here him his how however i if in into is it its itself just many may me might more most much must my
no nor not of off on once only or other our out over own s same she should so some such t than that the
their them then there these they this those through thus to too under until up upon us very via was we
were what when where whether which while who whom whose why will with within would you your"""
STOP_WORDS = frozenset(_STOP.split())

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_WORD = re.compile(rf"[{CJK}]+|\d+(?:[.,]\d+)+|[^\W_{CJK}{SUPERSCRIPTS}]+")
_CJK_RUN = re.compile(f"[{CJK}]")
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m|"  # a terminal's colour codes, in pasted output
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
_LIGATURE = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\U0001d400-\U0001d7ff]")
_END = re.compile(rf"(?:(?<=[.!?؟])[\"”’)\]{SUPERSCRIPTS}]* +(?=[\"“(\[•]?[^\W_a-z]|•)|(?<=[。！？]))")
_ABBREVIATION = re.compile(
    r"(?:\b(?:al|e\.g|i\.e|cf|vs|[Ff]igs?|[Ee]qn?s?|[Ss]ec|Tab|Alg|Refs?|No|Dr|Prof|Mrs?|St|resp|approx|pp)"
    r"|(?:^|[ .(])[A-Z]|^\d{1,2})\.$"
)


def clean(text: str) -> str:
    """One line that can be encoded and searched: no ligatures, controls or surrogate halves."""
    text = _LIGATURE.sub(lambda m: unicodedata.normalize("NFKC", m[0]), _INVISIBLE.sub("", text))
    return " ".join(unicodedata.normalize("NFC", text).split())


def squash(text: str) -> str:
    """The form in which a quote is looked for on its page: line breaks and hyphenation aside."""
    text = "".join(unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).split())
    return re.sub(r"[-‐](?!\d)", "", unicodedata.normalize("NFKD", text))


def words(text: str) -> list[str]:
    """Lower-case words; scripts written without spaces give overlapping pairs of characters."""
    found = _WORD.findall(text.lower())
    if not _CJK_RUN.search(text):
        return found
    pairs = ([w[i : i + 2] for i in range(max(1, len(w) - 1))] if _CJK_RUN.match(w) else [w] for w in found)
    return [word for group in pairs for word in group]


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    american = re.sub(r"(?<=\w{3})is(?=e(?:[sd]|rs?)?$|ing$|ation)", "iz", word)
    return Stemmer.Stemmer("english").stemWord(american).replace(",", "")


def terms(text: str) -> list[str]:
    """The stems that carry the meaning of `text`."""
    return [stem(word) for word in words(text) if word not in STOP_WORDS]


def overlap(first: str, second: str) -> float:
    """The share of the shorter text's terms that the other has too."""
    a, b = set(terms(first)), set(terms(second))
    return len(a & b) / max(1, min(len(a), len(b)))


def sentences(paragraph: str) -> list[str]:
    found, start = [], 0
    for end in _END.finditer(paragraph):
        if not _ABBREVIATION.search(paragraph[max(start, end.start() - 12) : end.start()]):
            found.append(paragraph[start : end.end()].strip())
            start = end.end()
    return [sentence for sentence in [*found, paragraph[start:].strip()] if sentence]


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rsplit(" ", 1)[0] + "…"


def slug(text: str, limit: int = 48) -> str:
    """A safe piece of a file name."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return shorten(" ".join(re.findall(r"[a-z0-9]+", plain)), limit).removesuffix("…").replace(" ", "-")
