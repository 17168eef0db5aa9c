"""The share of each topic's points that a two-cycle report covers: python benchmarks/coverage.py [OUT_DIR]"""

import re
import sys
import unicodedata
from pathlib import Path

from common import DATA, arxiv_standin, research, rows, scratch

from paperloop.report import model
from paperloop.research.folder import RunFolder
from paperloop.research.verify import verify


def covered(report: model.Report, point: dict[str, str]) -> bool:
    """The printed sentence must match, and cite the point's own paper."""
    return any(
        re.search(point["pattern"], unicodedata.normalize("NFKC", claim.text), re.I)
        for claim in report.claims
        if any(item.source == point["paper"] for item in claim.evidence)
    )


if __name__ == "__main__":
    out, url = Path(sys.argv[1]) if sys.argv[1:] else scratch(), arxiv_standin()
    found = points = 0
    for case in rows(DATA / "topics.jsonl"):
        folder = research(case["topic"], cycles=2, no_experiment=True, arxiv_url=url, output_dir=out)
        report, checked = model.load(folder), verify(RunFolder(folder))
        hits = sum(covered(report, point) for point in case["points"])
        found, points = found + hits, points + len(case["points"])
        print(
            f"{hits}/{len(case['points'])} points, {len(report.claims)} claims, "
            f"{len(checked.failures)} of {checked.quotes} quotes failed: {case['topic']}",
            flush=True,
        )
    print(f"{report.model}: {found} of {points} points ({found / points:.0%})")
