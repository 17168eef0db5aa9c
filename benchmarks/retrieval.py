"""Passage retrieval on the default path: python benchmarks/retrieval.py [questions] [qasper] [scifact]"""

import gzip
import json
import math
import re
import sys
import unicodedata

from common import DATA, rows, scratch

from paperloop.library.library import Library
from paperloop.settings import Settings
from paperloop.text import clean, sentences, squash


def questions(library: Library) -> str:
    files = {paper["id"]: DATA / "papers" / paper["file"] for paper in rows(DATA / "papers/manifest.jsonl")}
    documents = library.ingest(list(files.values()))[0]
    found = []
    for case in rows(DATA / "questions.jsonl"):
        passages = library.search(case["question"], list(documents.values()))
        assert sum(len(passage.text) for passage in passages) <= 4000
        own = [p.text for p in passages if p.document.id == documents[files[case["paper"]]].id]
        found.append(any(re.search(case["pattern"], unicodedata.normalize("NFKC", text), re.I) for text in own))
    return f"answer in the top five: {sum(found)} of {len(found)}"


def qasper(library: Library) -> str:
    """A question counts when a whole sentence of its evidence is returned."""
    found = []
    for paper in rows(DATA / "qasper/fulltext_with_evidence.jsonl"):
        path = scratch() / "paper.txt"
        path.write_text(paper["text"].replace("\n", "\n\n"))
        documents = list(library.ingest([path])[0].values())
        for case in paper["questions"]:
            text = squash(" ".join(passage.text for passage in library.search(case["question"], documents)))
            evidence = [clean(paragraph) for paragraph in case["evidence"]]
            wanted = [s for paragraph in evidence for s in sentences(paragraph) if len(s) >= 40 or s == paragraph]
            found.append(any(squash(sentence) in text for sentence in wanted))
    return f"evidence in the top five: {sum(found)} of {len(found)}"


def scifact(library: Library, split: str = "dev") -> str:
    """As in BEIR, the abstracts that a claim cites are the relevant ones."""
    folder = scratch()
    with gzip.open(DATA / "scifact/corpus.jsonl.gz", "rt") as corpus:
        for paper in map(json.loads, corpus):
            (folder / f"{paper['doc_id']}.md").write_text(
                f"# {paper['title']}\n\n{' '.join(map(clean, paper['abstract']))}"
            )
    documents = library.ingest(sorted(folder.iterdir()))[0]
    names = {document.id: int(path.stem) for path, document in documents.items()}
    scores = []
    for case in rows(DATA / f"scifact/claims_{split}.jsonl"):
        hits = library.rank(case["claim"], list(documents.values()))
        ranking, relevant = (
            list(dict.fromkeys(names[hit.document.id] for hit in hits))[:10],
            set(case["cited_doc_ids"]),
        )
        gain = sum(1 / math.log2(place + 2) for place, name in enumerate(ranking) if name in relevant)
        scores.append(gain / sum(1 / math.log2(place + 2) for place in range(len(relevant))))
    return f"nDCG@10 on {len(scores)} claims: {sum(scores) / len(scores):.3f}"


if __name__ == "__main__":
    for name in sys.argv[1:] or ["questions", "qasper", "scifact"]:
        print(f"{name}: {globals()[name](Library(Settings(home=scratch())))}", flush=True)
