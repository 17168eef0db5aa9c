"""The tokens and time of a run from the command line, twice: python benchmarks/whole_run.py [FLAGS OF RUN]"""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from common import arxiv_standin, scratch

TOPIC = "Why does batch normalization help training?"


def held(home: Path) -> list[int]:
    with closing(sqlite3.connect(home / "library.db")) as db:
        counts = [db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in ("documents", "vectors")]
    return [len(list(home.rglob("*.pdf"))), *counts]


if __name__ == "__main__":
    home = scratch()
    environment = os.environ | {"PAPERLOOP_HOME": str(home), "PAPERLOOP_ARXIV_URL": arxiv_standin()}
    line = [sys.executable, "-m", "paperloop", "run", TOPIC, "--json", "--out", str(scratch()), *sys.argv[1:]]
    for name in ("empty library", "again"):
        started = time.perf_counter()
        report = json.loads(subprocess.check_output(line, env=environment))
        wall, usage = time.perf_counter() - started, report["usage"]
        parts = {part: usage[f"{part}_seconds"] for part in ("model", "model_test", "trial", "waiting")}
        own = wall - sum(parts.values())
        print(f"{name}: {report['model']}, {report['cycles']} cycles, {wall:.0f} s")
        print(f"  tokens: {usage['prompt_tokens']} prompt, {usage['completion_tokens']} generated")
        print(f"  seconds: { {part: round(seconds) for part, seconds in (parts | {'own': own}).items()} }")
        print(f"  by node: { {node: round(seconds) for node, seconds in usage['by_node'].items()} }")
        print(f"  own time is {own / parts['model']:.1f} times the model's")
        print("  the library holds {} PDFs, {} parsed documents and {} vectors".format(*held(home)), flush=True)
