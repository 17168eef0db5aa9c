"""The share of claims in a report's own words, and an outside judge's view of them.

python benchmarks/own_words.py RUN_DIR...
"""

import sys
from collections import Counter
from pathlib import Path

from paperloop.library.encoders import Encoders
from paperloop.report import model

JUDGE = "facebook/bart-large-mnli"

if __name__ == "__main__":
    claims = [claim for folder in sys.argv[1:] for claim in model.load(Path(folder)).claims]
    own, accepted = [claim for claim in claims if claim.kind != "quote"], Counter[str]()
    judge = Encoders("", "", JUDGE)
    for claim in own:
        evidence = " ".join(item.quote for item in claim.evidence)
        entailed = judge.entailment([(evidence, claim.text)])[0]["entailment"]
        accepted[claim.kind] += entailed >= 0.5
        print(f"{entailed:.2f} {claim.kind}: {claim.text}\n     from: {evidence}")
    print(f"own words: {len(own)} of {len(claims)} claims")
    for kind, count in Counter(claim.kind for claim in own).items():
        print(f"{kind}: {JUDGE} accepts {accepted[kind]} of {count}")
