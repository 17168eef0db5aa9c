"""The share of claims in a report's own words, and an outside judge's view of them.

python benchmarks/own_words.py RUN_DIR...
"""

import sys
from collections import Counter
from pathlib import Path

from paperloop.library.encoders import Encoders
from paperloop.report import model
from paperloop.research.phrasing import byline

JUDGE = "facebook/bart-large-mnli"

if __name__ == "__main__":
    judge = Encoders("", "", JUDGE)
    kinds, accepted = Counter[str](), Counter[tuple[str, str]]()
    for report in (model.load(Path(folder)) for folder in sys.argv[1:]):
        authors = {paper.id: byline(paper)[0] for paper in report.sources}
        kinds.update(claim.kind for claim in report.claims)
        for claim in (claim for claim in report.claims if claim.kind != "quote"):
            # A claim may name the authors, where its quote says "we".
            premises = {
                "bare": " ".join(item.quote for item in claim.evidence),
                "signed": " ".join(f"{authors[item.source]} write: {item.quote}" for item in claim.evidence),
            }
            for form, premise in premises.items():
                entailed = judge.entailment([(premise, claim.text)])[0]["entailment"]
                accepted[claim.kind, form] += entailed >= 0.5
            print(f"{entailed:.2f} {claim.kind}: {claim.text}\n     from: {premise}")
    print(f"own words: {kinds.total() - kinds['quote']} of {kinds.total()} claims")
    for kind in ("paraphrase", "synthesis"):
        signed, bare = accepted[kind, "signed"], accepted[kind, "bare"]
        print(f"{kind}: of {kinds[kind]}, {JUDGE} accepts {signed}, or {bare} from quotes without their authors")
