"""The rules that a sentence of the model's must pass against its evidence. No model takes part."""

import re
import unicodedata
from collections.abc import Callable
from difflib import SequenceMatcher

from paperloop.text import STOP_WORDS, stem, terms, words


def _any(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.I)


BEATS = _any(r"outperform\w*|better|superior|beats?|surpass\w*|exceed\w*|best")
COMPARISONS = {
    "better": BEATS,
    "worse": _any(r"worse|worst|inferior|underperform\w*|poor\w*"),
    "equal": _any(r"comparabl[ey]|similar\w*|match\w*|on[- ]par|same|equal\w*|equivalent|competitive|as \w+ as"),
    "more": _any(
        r"more|higher|larger|greater|bigger|longer|faster|quicker|increas\w+|rais\w+|boost\w*|improv\w+|enhanc\w+"
        r"|accelerat\w+|speed\w*[- ]up|gains?|grow\w*"
    ),
    "less": _any(
        r"less\w*|lower\w*|fewer|smaller|shorter|slow\w+|reduc\w+|decreas\w+|diminish\w*|degrad\w+|drops?|cuts?"
        r"|declin\w+|shrink\w*|hurts?|harms?|falls?"
    ),
}
NEGATION = _any(r"not(?! only)|no|never|neither|nor|cannot|\w+n['’]t|without|fail\w*|lack\w*|unable|none")
HEDGE = _any(
    r"may|might|could|suggest\w*|hypothesi[sz]\w+|believ\w+|conjectur\w+|suspect\w*|likely|possibl[ey]|perhaps"
    r"|appears?|seems?|potential\w*|often|sometimes|some|tends?|typically|usually|probably|can|expect\w*"
)
ABSOLUTE = _any(r"always|all|every|prove[sdn]?|guarantee\w*|entirely|completely|first|only")
STRONG = _any(
    r"significant\w*|substantial\w*|dramatic\w*|drastic\w*|great(?:ly)?|(?<!how )much|far|considerabl[ey]|large"
)
# A link that a sentence draws between two things, and the words by which its source may have drawn it.
_LINKS = {
    _any(r"because|due to|owing to|caus\w+|as a result"): _any(
        r"because|due|owing|caus\w+|result\w*|since|as|by|thanks|thus|therefore|thereby|hence|so|leads?|leading"
        r"|makes?|making|allow\w*|enabl\w+|explain\w*|reasons?|effects?|stems?"
    ),
    _any(r"instead of|rather than|in place of"): _any(r"instead|rather|place|replac\w+|unlike|without|not|alternative"),
}
TROUBLE = _any(r"wrong|drawbacks?|problems?|limit\w*|fail\w*|lose|weakness\w*|risks?|downsides?|worse|poor\w*|hurts?")
DANGLING = re.compile(
    r"^(?:it|its|they|their|this|these|those|such|however|also|thus|therefore|hence)\b|\b(?:we|our|us)\b"
    r"|\b(?:this (?:method|approach|model|paper|work|technique|study|algorithm)|the proposed)\b",
    re.I,
)
_CITATION = re.compile(r"https?:|www\.|doi\b|arxiv|et al\b|\[[^\]]*\]|[<>{}`]", re.I)
_COINED = re.compile(r"\b[A-Za-z]+[A-Z][A-Za-z]*\b")  # SGD, AMSGrad, LoRA
# The last word of Batch Renormalization, unless a short form follows in brackets.
_TITLED = re.compile(r"\b(?:[A-Z][a-z]+[ -])+([A-Z][a-z]+)\b(?![ -][A-Z]| \([A-Z])")
_SPELLED = "two three four five six seven eight nine ten eleven twelve"
_NUMBER_WORDS = {word: str(n) for n, word in enumerate(_SPELLED.split(), 2)} | {"twice": "2", "double": "2"}
_AMOUNTS = _any(
    r"half|halv\w+|\w+fold|\w{2,5}teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion"
)
_NUMBER = re.compile(r"(?<![^\W_])(\d+(?:,\d{3})*(?:\.\d+)?)(?: ?(%|percent|times\b|[x×](?![a-z])))?")
_REPORTS = re.compile(
    r" (?:and [A-Z]|\(|(?:show|f[io]u?nd|report|argu|propos|claim|observ|wr[io]te|demonstrat)\w*)|['’]s"
)


def numbers(text: str) -> list[tuple[str, str]]:
    """Each number with its unit, which is %, × or nothing."""
    text = unicodedata.normalize("NFKC", text).lower()
    text = re.sub(r"[a-z]+", lambda word: _NUMBER_WORDS.get(word[0], word[0]), text)
    units = {"": "", "%": "%", "percent": "%"}
    found = [(number.replace(",", ""), units.get(unit, "×")) for number, unit in _NUMBER.findall(text)]
    return found + [(word, "") for word in _AMOUNTS.findall(text)]


def invented_numbers(claim: str, evidence: str) -> list[str]:
    known = set(numbers(evidence))
    known |= {(number, "") for number, _ in known}
    return [number + unit for number, unit in numbers(claim) if (number, unit) not in known]


def names(text: str, is_common: Callable[[str], bool]) -> list[str]:
    found = []
    for match in re.finditer(r"[^\W\d_][^\W_]*", text):
        word, before = match[0], text[: match.start()].rstrip(' "“(')
        if word.lower() in STOP_WORDS or (word.islower() and word.isalpha()):
            continue
        opens = (not before or before[-1] in ".?!:") and word[1:].islower() and word.isalpha()
        ordinary = is_common(word) or word.endswith(("ing", "ly", "ed", "tion", "tions", "ers"))
        if not (opens and ordinary and not _REPORTS.match(text, match.end())):
            found.append(word)
    return found


def invention(text: str, evidence: str, is_common: Callable[[str], bool]) -> str | None:
    """A figure, name or citation that the evidence lacks. Every printed word of the model's passes here."""
    if invented := invented_numbers(text, evidence):
        return f"the number {invented[0]} is not in the source"
    known = {stem(word) for word in words(evidence)}
    for name in names(text, is_common):
        if not all(stem(word) in known for word in words(name)):
            return f"the name {name} is not in the source"
    if _CITATION.search(text):
        return "it must have no citation, link or markup"
    return None


def comparisons(text: str) -> set[str]:
    return {kind for kind, pattern in COMPARISONS.items() if pattern.search(text)}


def distortion(claim: str, evidence: str, whole: bool = True) -> str | None:
    """A comparison, negation or hedge that changed.

    A paraphrase (`whole`) must also keep them. A conclusion from several notes may leave some out.
    """
    said, source = comparisons(claim), comparisons(evidence)
    allowed = source | ({"more"} if "better" in source else set()) | ({"less"} if "worse" in source else set())
    allowed |= {"better"} if "equal" not in source and re.search(r"improv", evidence, re.I) else set()
    if added := said - allowed:
        return f"it says “{COMPARISONS[min(added)].findall(claim)[0]}”, and the source makes no such comparison"
    kept = {"equal", "less", "worse"} | ({"better"} if said == {"equal"} else set())
    lost = (source & kept) - said - ({"worse"} if "less" in said else set())
    if whole and said and lost:
        return f"it loses the comparison “{COMPARISONS[min(lost)].findall(evidence)[0]}”"
    if opposed(claim, evidence):
        return "it swaps the two things compared"
    negated, was_negated = bool(NEGATION.search(claim)), bool(NEGATION.search(evidence))
    if negated != was_negated and (negated or whole):
        return "it adds a negation" if negated else "it loses a negation"
    if _crossed(claim, evidence):
        return "it swaps the two sides of the negation"
    for link, grounds in _LINKS.items() if whole else []:
        if (drawn := link.search(claim)) and not grounds.search(evidence):
            return f"it says “{drawn[0]}”, and the source makes no such link"
    doubts = [word for word in HEDGE.findall(evidence) if word.lower() != "can"]
    if whole and doubts and not HEDGE.search(claim):
        return f"it loses the hedge “{doubts[0]}”"
    for pattern in (ABSOLUTE, STRONG):
        if (overstated := pattern.search(claim)) and not pattern.search(evidence):
            return f"“{overstated[0]}” is stronger than the source"
    if whole and (figures := [n + unit for n, unit in numbers(evidence) if unit]) and not numbers(claim):
        return f"it loses the figure {figures[0]}"
    kept_terms = {stem(word) for word in words(claim)}
    for name in _COINED.findall(evidence) + _TITLED.findall(evidence) if whole else []:
        if stem(name.lower()) not in kept_terms:
            return f"it loses the name {name}"
    order, stated = [n for n, _ in numbers(evidence)], [n for n, _ in numbers(claim)]
    if whole and len(set(order)) == len(order) and stated != sorted(stated, key=lambda n: (order + stated).index(n)):
        return "it changes the order of the numbers"
    return None


def opposed(first: str, second: str) -> bool:
    """Whether one says that A beats B and the other that B beats A."""

    def sides(text: str) -> tuple[set[str], set[str]]:
        verb = re.search(r"outperform\w*|(?:better|faster|superior) (?:than|to)|beats?|surpass\w*", text)
        if not verb or NEGATION.search(text[: verb.start()][-30:]):
            return set(), set()
        before, after = text[: verb.start()].split()[-8:], text[verb.end() :].split()[:8]
        left, right = (set(words(" ".join(part))) - STOP_WORDS for part in (before, after))
        return (right - left, left - right) if after[:1] == ["by"] else (left - right, right - left)

    (winner, loser), (other_winner, other_loser) = sides(first), sides(second)
    return bool(winner & other_loser and loser & other_winner)


def _crossed(claim: str, evidence: str) -> bool:
    """Whether "A does not explain B" became "B does not explain A", with no passive voice to account for it."""
    said, source = (re.split(r"\b(?:do|does|did|can) ?not\b", text, maxsplit=1) for text in (claim, evidence))
    if len(said) < 2 or len(source) < 2 or re.search(r"\bby\b", said[1] + source[1]):
        return False
    (subject, rest), (old_subject, old_rest) = ([set(terms(side)) for side in sides] for sides in (said, source))
    return bool(rest & old_subject - old_rest) and len(subject & old_rest) > len(subject & old_subject)


def is_near_copy(claim: str, quote: str) -> bool:
    """Four in five of its words stand in the source, in the same order."""
    own = words(claim)
    shared = sum(block.size for block in SequenceMatcher(None, own, words(quote), autojunk=False).get_matching_blocks())
    return shared >= 0.8 * len(own)


def is_sentence(text: str, ending: str = ".") -> bool:
    return text.endswith(ending) and 4 <= len(text.split()) <= 70 and not text[0].islower()
