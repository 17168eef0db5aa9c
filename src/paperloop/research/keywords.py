"""Search terms and sub-questions that code can get from a question by itself."""

import re

from paperloop.text import CJK, STOP_WORDS, stem

_EMPTY = """actually affect apart approach author best better compare current deal describe difference effect
et al exist explain find get give good help impact know known latest like main make made matter method need
new offer one paper people please practice question really recent research researcher role study tell thing
think together toward use using want way well work wrong kept later amount lose beat"""
_GENERIC = {stem(word) for word in _EMPTY.split()}
_ASKING = r"(?:what|why|how|when|which|where|who|can|does|do|is|are|should)\b"


def keywords(question: str, most: int = 8) -> list[str]:
    """Names first, then the words of the longest noun phrase, then the rest."""
    plain = re.sub(r"\\[a-zA-Z]+|['’]s\b", " ", question)
    tokens = re.findall(rf"[{CJK}]{{1,8}}|[^\W_{CJK}]+(?:-[^\W_]+)*|[^\w\s]", plain)
    runs: list[list[tuple[int, str]]] = [[]]
    for place, token in enumerate(tokens):
        if len(token) < 2 or token.lower() in STOP_WORDS or stem(token.lower()) in _GENERIC:
            runs.append([])
        else:
            runs[-1].append((place, token))
    weights: dict[str, float] = {}
    for run in runs:
        for place, token in run:
            named = not token.isdigit() and not (token[1:] if place == 0 else token).islower()
            weight = 3 * named + min(len(run), 3) - place / len(tokens)
            weights[token.lower()] = max(weights.get(token.lower(), -1), weight) + 0.5 * (token.lower() in weights)
    distinct = {stem(word): word for word in sorted(weights, key=lambda word: weights[word])}
    return sorted(distinct.values(), key=lambda word: -weights[word])[:most]


def clauses(question: str) -> list[str]:
    """The parts of a question that asks several things."""
    parts = [part.strip() for part in re.split(rf"\? +|[,;]? and (?={_ASKING})", question) if part.strip()]
    if len(parts) == 1 or not all(len(part.split()) >= 3 and re.match(_ASKING, part, re.I) for part in parts):
        return [question]
    return [part[0].upper() + part[1:].rstrip("?.,") + "?" for part in parts[:3]]
