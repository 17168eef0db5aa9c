"""What a paper keeps coming back to: the pairs of words that many of its sentences share."""

import math
from collections import Counter
from itertools import pairwise

from paperloop.library.chunk import Chunk
from paperloop.text import STOP_WORDS, stem, words

Concept = tuple[str, str]


def concepts(text: str) -> set[Concept]:
    telling = [None if w in STOP_WORDS or len(w) < 2 or w[0].isdigit() or w == "al" else stem(w) for w in words(text)]
    return {(first, second) for first, second in pairwise(telling) if first and second}


class Salience:
    def __init__(self, chunks: list[Chunk]) -> None:
        counts = Counter(c for chunk in chunks if chunk.kind != "table" for c in concepts(chunk.text))
        self.weights = {concept: min(3, math.log2(count)) for concept, count in counts.items() if count > 1}

    def of(self, text: str) -> float:
        """From 0 to about 4: how much of the paper's matter a sentence adds to those told so far."""
        return math.sqrt(sum(self.weights.get(concept, 0) for concept in concepts(text)))

    def tell(self, text: str) -> None:
        for concept in concepts(text):
            self.weights.pop(concept, None)
