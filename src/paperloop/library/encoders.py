"""The small models that embed, rerank and check. Each is loaded once, when first needed."""

import threading
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paperloop.errors import ModelError
from paperloop.hub import load_cached_first

Floats = NDArray[np.float32]

_ROOM_BYTES = 2 << 30
_lock = threading.RLock()  # tokenizers are not thread-safe, and torch takes every core anyway


class Encoders:
    def __init__(self, embedding: str, reranker: str, checker: str) -> None:
        self.embedding, self.reranker, self.checker = embedding, reranker, checker

    def embed(self, texts: list[str], as_query: bool = False) -> Floats:
        with _lock:
            model = _load("SentenceTransformer", self.embedding)
            encode = model.encode_query if as_query else model.encode_document
            with _short_floats():
                return encode(texts, batch_size=_batch(model), normalize_embeddings=True, show_progress_bar=False)

    def word_vectors(self, words: list[str]) -> Floats:
        """The embedder's input vectors: no context, but no forward pass either."""
        with _lock:
            tokenizer, table = _vocabulary(self.embedding)
            pieces = [ids or [0] for ids in tokenizer(words, add_special_tokens=False)["input_ids"]]
        starts = np.cumsum([0, *map(len, pieces[:-1])])
        vectors = np.add.reduceat(table[np.concatenate(pieces)], starts)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def is_common(self, word: str) -> bool:
        """Whether the embedder's vocabulary has this as a whole word."""
        with _lock:
            return len(_vocabulary(self.embedding)[0].tokenize(word.lower())) == 1

    def rerank(self, query: str, texts: list[str]) -> Floats:
        """Logits: above 0 is a likely answer, and below -8 is off the subject."""
        with _short_floats():
            return self._cross(self.reranker, [(query, text) for text in texts])

    def entailment(self, pairs: list[tuple[str, str]]) -> list[dict[str, float]]:
        """For each (premise, claim), the probability of each of the checker's labels."""
        odds = np.exp(self._cross(self.checker, pairs))
        labels = [label.lower() for _, label in sorted(_load("CrossEncoder", self.checker).config.id2label.items())]
        if "entailment" not in labels:
            raise ModelError(f"{self.checker} has no entailment label. Set checker_model to an NLI model.")
        return [dict(zip(labels, map(float, row / row.sum()), strict=True)) for row in odds]

    def _cross(self, name: str, pairs: list[tuple[str, str]]) -> Floats:
        if not pairs:
            return np.zeros(0, np.float32)
        with _lock:
            model = _load("CrossEncoder", name)
            return model.predict(pairs, batch_size=_batch(model), activation_fn=lambda x: x, show_progress_bar=False)


def _short_floats() -> AbstractContextManager[Any]:
    """Ranking needs little precision, and bfloat16 halves its time on a CPU that has instructions for it."""
    import torch

    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def _batch(model: Any) -> int:
    """Texts are sorted by length; on a CPU, small batches then waste least on padding."""
    return 6 if model.device.type == "cpu" else 64


@cache
def _vocabulary(name: str) -> tuple[Any, Floats]:
    model = _load("SentenceTransformer", name)
    tables = (module.weight for module in model.modules() if hasattr(module, "num_embeddings"))
    table = max(tables, key=len).detach().float().cpu().numpy()
    return model.tokenizer, table - table.mean(0)


@cache
def _load(kind: str, name: str) -> Any:
    import sentence_transformers
    import torch

    crowded = torch.cuda.is_available() and torch.cuda.mem_get_info()[0] < _ROOM_BYTES
    loader = getattr(sentence_transformers, kind)
    return load_cached_first(loader, name, device="cpu" if crowded else None)
