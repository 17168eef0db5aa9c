"""The arithmetic of ranking, and the widening of hits into passages."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from paperloop.library.chunk import Chunk
from paperloop.library.encoders import Floats
from paperloop.library.store import Document
from paperloop.text import STOP_WORDS, words

PASSAGE_CHARACTERS = 800  # on average: what one passage leaves unused, the next may have


@dataclass
class Hit:
    document: Document
    chunks: list[Chunk]  # all of the document's
    position: int
    score: float = 0

    @property
    def chunk(self) -> Chunk:
        return self.chunks[self.position]

    @property
    def in_section(self) -> str:
        return f"{self.chunk.section}: {self.chunk.label} {self.chunk.text}"

    @property
    def in_paper(self) -> str:
        return f"{self.document.title}. {self.in_section}"


@dataclass
class Passage:
    document: Document
    page: int | None
    section: str
    text: str
    score: float


def bm25(wanted: list[str], texts: Sequence[Sequence[str]], k1: float = 1.2, b: float = 0.75) -> Floats:
    asked = set(wanted)
    counts = [Counter(term for term in text if term in asked) for text in texts]
    spread = Counter(term for count in counts for term in count)
    rarity = {term: math.log(1 + (len(texts) - n + 0.5) / (n + 0.5)) for term, n in spread.items()}
    usual = max(1, sum(map(len, texts)) / max(1, len(texts)))
    scores = [
        sum(rarity[term] * n * (k1 + 1) / (n + k1 * (1 - b + b * len(text) / usual)) for term, n in count.items())
        for count, text in zip(counts, texts, strict=True)
    ]
    return np.array(scores, np.float32)


def near_matches(query: str, texts: list[str], word_vectors: Callable[[list[str]], Floats]) -> Floats:
    """Like BM25, but a word also counts, in part, for the words that are close to it in meaning."""
    asked = sorted(set(words(query)) - STOP_WORDS)
    bags = [set(words(text)) - STOP_WORDS or {"the"} for text in texts]
    column = {word: at for at, word in enumerate(set().union(*bags))}
    if not asked:
        return np.zeros(len(texts), np.float32)
    closeness = np.clip((word_vectors(list(column)) @ word_vectors(asked).T - 0.2) / 0.6, 0, 1)
    best = np.array([closeness[[column[word] for word in bag]].max(0) for bag in bags])
    return best @ np.log((len(texts) + 1) / (best.sum(0) + 0.5))


def similarities(query: Floats, vectors: Floats) -> Floats:
    import faiss

    index, threads = faiss.IndexFlatIP(vectors.shape[1]), faiss.omp_get_max_threads()
    index.add(vectors)
    # Its OpenMP threads clash with torch's on macOS. On Linux the two share this setting, so it is put back.
    faiss.omp_set_num_threads(1)
    found, order = index.search(query[None], len(vectors))
    faiss.omp_set_num_threads(threads)
    return found[0][np.argsort(order[0])]


def standardized(scores: Floats) -> Floats:
    return (scores - scores.mean()) / (scores.std() + 1e-6)


def passages(hits: list[Hit], count: int) -> list[Passage]:
    """Widen the best hits a sentence at a time, towards the better neighbour, never repeating text."""
    rank = {(hit.document.id, hit.position): place for place, hit in enumerate(hits)}
    used: set[tuple[int, int, int]] = set()
    found: list[Passage] = []
    for hit in hits:
        near = range(max(0, hit.position - 6), min(len(hit.chunks), hit.position + 7))
        parts = {
            (hit.document.id, at, number): sentence
            for at in near
            if hit.chunks[at].page == hit.chunk.page
            for number, sentence in enumerate(hit.chunks[at].sentences)
        }
        keys = list(parts)
        own = [at for at, key in enumerate(keys) if key[1] == hit.position and key not in used]
        if not own or sum(len(parts[keys[at]]) for at in own) < len(hit.chunk.text) / 2:
            continue
        first, last = own[0], own[-1]
        size = len(" ".join(parts[key] for key in keys[first : last + 1]))
        room = PASSAGE_CHARACTERS * (len(found) + 1) - sum(len(passage.text) for passage in found)
        while neighbours := [
            at
            for at in (last + 1, first - 1)
            if 0 <= at < len(keys) and keys[at] not in used and size + len(parts[keys[at]]) < room
        ]:
            best = min(neighbours, key=lambda at: rank.get(keys[at][:2], len(hits)))
            first, last, size = min(first, best), max(last, best), size + 1 + len(parts[keys[best]])
        used.update(keys[first : last + 1])
        text = " ".join(parts[key] for key in keys[first : last + 1])
        found.append(Passage(hit.document, hit.chunk.page, hit.chunk.section, text, hit.score))
        if len(found) == count:
            break
    return found
