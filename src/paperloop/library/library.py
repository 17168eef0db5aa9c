"""The library as the rest of the program uses it: put files in, and ask questions of them."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from paperloop.errors import UnreadableError
from paperloop.files import digest
from paperloop.library import chunk, workers
from paperloop.library.encoders import Encoders, Floats
from paperloop.library.parse import check_size, parse
from paperloop.library.retrieve import Hit, Passage, bm25, near_matches, passages, similarities, standardized
from paperloop.library.store import Document, Store
from paperloop.progress import track
from paperloop.settings import Settings
from paperloop.text import terms

PARSER = 1  # raise it when parsing changes, so that stored text is made again

# Each stage is slower than the one before, and sees fewer candidates.
DOCUMENTS, CHUNKS, EMBEDDED, RERANKED = 40, 1200, 40, 24
PAPER_WEIGHT, DENSE_WEIGHT, RERANK_WEIGHT, CROWDING = 10, 0.3, 0.7, 0.3


class Library:
    def __init__(self, settings: Settings) -> None:
        self.store = Store(settings.home)
        self.encoders = Encoders(settings.embedding_model, settings.rerank_model, settings.checker_model)

    def ingest(self, paths: list[Path]) -> tuple[dict[Path, Document], dict[Path, str]]:
        """The documents, and the cause for each file that gave none. A file's content is parsed once."""
        keys, skipped = {}, {}
        for path in paths:
            try:
                check_size(path)
            except (UnreadableError, OSError) as error:
                skipped[path] = getattr(error, "strerror", None) or str(error)
        for path, content in self.store.digests([path for path in paths if path not in skipped]).items():
            if isinstance(content, OSError):
                skipped[path] = str(content.strerror)
            else:
                keys[path] = f"{content}{path.suffix.lower()} {PARSER} {chunk.SIZE}"
        known = self.store.documents(keys.values())
        new = {key: path for path, key in keys.items() if key not in known}
        pool = ThreadPoolExecutor(workers.COUNT)
        try:
            outcomes = track(pool.map(self._add, new, new.values()), len(new), "Reading files")
            causes = dict(zip(new, outcomes, strict=True))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        known |= self.store.documents(new)
        skipped |= {path: causes[key] for path, key in keys.items() if key not in known}
        return {path: known[key] for path, key in keys.items() if key in known}, skipped

    def _add(self, key: str, path: Path) -> str:
        try:
            parsed = parse(path)
        except UnreadableError as error:
            return str(error)
        self.store.add(key, parsed, chunk.chunk(parsed.blocks, chunk.SIZE))
        return ""

    def embed(self, texts: list[str], as_query: bool = False) -> Floats:
        """Vectors are stored under the model's name and the exact text, so models and chunkings never mix."""
        keys = [digest(self.encoders.embedding, as_query, text) for text in texts]
        stored = self.store.vectors(keys)
        if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in stored}:
            vectors = self.encoders.embed(list(missing.values()), as_query).astype(np.float32)
            fresh = dict(zip(missing, (vector.tobytes() for vector in vectors), strict=True))
            self.store.add_vectors(fresh)
            stored |= fresh
        return np.array([np.frombuffer(stored[key], np.float32) for key in keys])

    def closeness(self, query: str, texts: list[str]) -> Floats:
        if not texts:
            return np.zeros(0, np.float32)
        return similarities(self.embed([query], as_query=True)[0], self.embed(texts))

    def search(self, query: str, documents: list[Document], count: int = 5) -> list[Passage]:
        return passages(self.rank(query, documents, max(RERANKED, 3 * count)), count)

    def rank(self, query: str, documents: list[Document], count: int = RERANKED) -> list[Hit]:
        hits, scores = self.shortlist(query, documents, max(EMBEDDED, count))
        if not hits:
            return []
        scores = scores + DENSE_WEIGHT * standardized(self.closeness(query, [hit.in_section for hit in hits]))
        hits, scores = _best(hits, scores, count)
        logits = self.encoders.rerank(query, [hit.in_paper for hit in hits])
        hits, scores = _best(hits, scores + RERANK_WEIGHT * logits, count)
        earlier: Counter[int] = Counter()
        for hit, score in zip(hits, scores, strict=True):
            hit.score = float(score) - CROWDING * earlier[hit.document.id]
            earlier[hit.document.id] += 1
        return sorted(hits, key=lambda hit: -hit.score)

    def shortlist(self, query: str, documents: list[Document], count: int) -> tuple[list[Hit], Floats]:
        """By words alone: first which papers, then where in each.

        Rarity is counted within a paper, where the words that merely name that paper weigh little.
        """
        hits: list[Hit] = []
        wanted, exact, near, papers = terms(query), [], [], []
        for place, (document, chunks, share) in enumerate(self._papers_for(wanted, documents)):
            if len(hits) >= CHUNKS and place >= 4:
                break
            own = [Hit(document, chunks, position) for position in range(len(chunks))]
            hits += own
            exact.append(bm25(wanted, [item.terms.split() for item in chunks]))
            near.append(near_matches(query, [hit.in_section for hit in own], self.encoders.word_vectors))
            papers.append(np.full(len(own), share))
        if not hits:
            return [], np.zeros(0, np.float32)
        words = (standardized(np.concatenate(exact)) + standardized(np.concatenate(near))) / 2
        return _best(hits, words + PAPER_WEIGHT * np.concatenate(papers), count)

    def likeliest(self, query: str, documents: list[Document]) -> list[Document]:
        """At most DOCUMENTS of them, by the words of their whole text."""
        return [document for document, _, _ in self._papers_for(terms(query), documents)]

    def _papers_for(
        self, wanted: list[str], documents: list[Document]
    ) -> list[tuple[Document, list[chunk.Chunk], float]]:
        by_id = {document.id: document for document in documents}
        # SQLite's BM25 gives no weight to a word that half of the documents have, which suits many but not few.
        indexed = self.store.best_documents(wanted, by_id, DOCUMENTS) if len(by_id) > DOCUMENTS else {}
        chosen = [by_id[number] for number in list(indexed or by_id)[:DOCUMENTS]]
        chunks = [self.store.chunks(document.id) for document in chosen]
        if indexed:
            scores = np.array(list(indexed.values()), np.float32)
        else:
            bodies = (" ".join(item.terms for item in own).split() for own in chunks)
            scores = bm25(wanted, [body + 3 * terms(d.title) for d, body in zip(chosen, bodies, strict=True)])
        shares = scores / (scores.max(initial=0) or 1)
        return sorted(zip(chosen, chunks, map(float, shares), strict=True), key=lambda row: -row[2])


def _best(hits: list[Hit], scores: Floats, count: int) -> tuple[list[Hit], Floats]:
    order = np.argsort(-scores, kind="stable")[:count]
    return [hits[at] for at in order], scores[order]
