"""Take sentences out of the papers just read, and use each to retrieve the text that surrounded it.

The score is F1 over sentences, so that returning more text is not a gain in itself.
A chunk's vector is the mean of its sentences' vectors, which are prepared outside the sandbox.
"""

import argparse
import json
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

BENCH = {
    "scale": "finding the surroundings of held-out sentences in a few hundred sentences of the papers read",
    "metric": "test_f1",
    "direction": "max",
    "topics": r"retriev|\bbm25\b|\brag\b|chunk(ing| size)|(semantic|lexical|hybrid|keyword) search",
    "field": r"(passage|document|text|dense|information)s? retriev|retriev\w+[- ](augment|passage|document|text)|bm25",
    "needs": "vectors",
    "changes": [
        ("dense retrieval", r"dense.*(bm25|sparse|lexical|tf-?idf)|(bm25|sparse).*dense", "method", "dense", "lexical"),
        ("fused retrieval", r"hybrid|combin\w+.*(bm25|sparse)|bm25 ?\+", "method", "fused", "lexical"),
        ("retrieving more passages", r"(number of|more) (retrieved )?(passages|documents|chunks)|top-k", "top_k", 5, 2),
        ("longer chunks", r"(chunk|passage) (size|length)|(long|short)er (chunks|passages)", "chunk_size", 6, 3),
        ("overlapping chunks", r"overlapping (chunks|passages|windows)|sliding window", "overlap", 1, 0),
    ],
}
Scores = NDArray[np.float64]


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--inputs", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--method", choices=["lexical", "dense", "fused"], default="lexical")
    parser.add_argument("--chunk-size", type=int, default=3, help="in sentences")
    parser.add_argument("--overlap", type=int, default=0, help="in sentences")
    parser.add_argument("--top-k", type=int, default=2)
    return parser.parse_args()


def word_counts(sentences: list[str]) -> Scores:
    words = [re.findall(r"\w+", sentence.lower()) for sentence in sentences]
    column = {word: at for at, word in enumerate(sorted({word for row in words for word in row}))}
    counts = np.zeros((len(words), len(column)))
    for at, row in enumerate(words):
        np.add.at(counts[at], [column[word] for word in row], 1)
    return counts


def bm25(queries: Scores, chunks: Scores) -> Scores:
    spread, length = (chunks > 0).sum(0), chunks.sum(1, keepdims=True)
    rarity = np.log(1 + (len(chunks) - spread + 0.5) / (spread + 0.5))
    return (queries > 0) @ (rarity * chunks * 2.2 / (chunks + 1.2 * (0.25 + 0.75 * length / length.mean()))).T


def main() -> None:
    args = options()
    inputs = np.load(args.inputs)
    vectors, counts = inputs["vectors"], word_counts(list(inputs["sentences"]))
    asked = np.random.default_rng(args.seed).permutation(len(vectors))[: len(vectors) // 5]
    rest = np.setdiff1d(np.arange(len(vectors)), asked)
    stride = max(1, args.chunk_size - args.overlap)
    chunks = [rest[start : start + args.chunk_size] for start in range(0, len(rest), stride)]
    pooled = np.array([vectors[chunk].mean(0) for chunk in chunks])
    scores = {
        "lexical": bm25(counts[asked], np.array([counts[chunk].sum(0) for chunk in chunks])),
        "dense": vectors[asked] @ (pooled / np.linalg.norm(pooled, axis=1, keepdims=True)).T,
    }
    scores["fused"] = sum(1 / (60 + (-score).argsort(1).argsort(1)) for score in scores.values())
    f1 = []
    for query, ranking in zip(asked, (-scores[args.method]).argsort(1), strict=True):
        at = int(np.searchsorted(rest, query))
        wanted = set(rest[max(0, at - 3) : at + 3])
        found = {sentence for chunk in ranking[: args.top_k] for sentence in chunks[chunk]}
        f1.append(2 * len(wanted & found) / (len(wanted) + len(found)))
    print(f"{len(asked)} queries over {len(chunks)} chunks")
    # Split by place in the text, so that no sentence is a validation query in one seed and a test query in another.
    is_test = asked % 2 == 1
    args.out.write_text(json.dumps({"val_f1": np.array(f1)[~is_test].mean(), "test_f1": np.array(f1)[is_test].mean()}))


if __name__ == "__main__":
    main()
