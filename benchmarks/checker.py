"""The claim checker against SciFact's expert labels: python benchmarks/checker.py"""

import gzip
import json

import numpy as np
from common import DATA, rows, scratch

from paperloop.library.library import Library
from paperloop.research.check import Checker
from paperloop.settings import Settings
from paperloop.text import clean

if __name__ == "__main__":
    encoders = Library(Settings(home=scratch())).encoders
    checker, truth, alone, whole = Checker(encoders), [], [], []
    with gzip.open(DATA / "scifact/corpus.jsonl.gz", "rt") as corpus:
        papers = {paper["doc_id"]: paper for paper in map(json.loads, corpus)}
    for case in rows(DATA / "scifact/claims_dev.jsonl"):
        for cited in dict.fromkeys(case["cited_doc_ids"]):
            claim, abstract = case["claim"], [clean(sentence) for sentence in papers[cited]["abstract"]]
            # As in a run, the reranker picks the evidence. The experts' own choice would give the label away.
            quotes = [abstract[at] for at in sorted(np.argsort(-encoders.rerank(claim, abstract))[:2])]
            truth.append(any(note["label"] == "SUPPORT" for note in case["evidence"].get(str(cited), [])))
            alone.append(checker.supports(quotes, claim))
            whole.append(alone[-1] and not checker.fault(claim, quotes, papers[cited]["title"], whole=False))
    for name, passed in (("entailment model alone", alone), ("with the rules", whole)):
        right = np.logical_and(passed, truth).sum()
        print(f"{name}: precision {right}/{sum(passed)}, recall {right}/{sum(truth)}, on {len(truth)} pairs")
