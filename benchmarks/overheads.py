"""What starting a command and entering the sandbox cost: python benchmarks/overheads.py"""

import os
import statistics
import subprocess
import sys
from functools import partial

from common import arxiv_standin, scratch, timed

from paperloop.lab.benches import benches
from paperloop.lab.runner import Job, Runner
from paperloop.lab.sandbox import Bubblewrap, Plain
from paperloop.lab.view import view_for


def python(*words: str) -> float:
    run = partial(subprocess.run, [sys.executable, *words], check=True, capture_output=True, cwd=scratch())
    return statistics.median(timed(run) for _ in range(5))


def trial(runner: Runner) -> None:
    assert runner.run(Job(benches()["classifier"].source), scratch()).status == "ok"


if __name__ == "__main__":
    os.environ |= {"PAPERLOOP_HOME": str(scratch()), "PAPERLOOP_ARXIV_URL": arxiv_standin()}
    heavy = python("-c", "import sentence_transformers")
    print(f"importing sentence-transformers: {heavy:.1f} s")
    for words in (["--help"], ["runs"], ["search", "batch normalization"]):
        seconds = python("-m", "paperloop", *words)
        print(f"paperloop {words[0]}: {seconds:.2f} s, {seconds / heavy:.3f} of that")

    runners = [Runner(sandbox, view_for()) for sandbox in (Plain(), Bubblewrap())]
    in_turn = [[timed(partial(trial, runner)) for runner in runners] for _ in range(7)]
    plain, boxed = map(statistics.median, zip(*in_turn, strict=True))
    print(f"a classifier trial: {plain:.2f} s plain, {boxed:.2f} s in bubblewrap, {boxed / plain:.2f} times")
