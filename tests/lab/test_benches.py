import os
import subprocess
import sys

import pytest

from paperloop.lab.benches import benches
from paperloop.lab.knobs import arguments
from support.runs import ROOT


@pytest.mark.parametrize("bench", benches().values(), ids=benches())
def test_every_change_gives_two_valid_and_different_arms(bench):
    for change in bench.changes:
        old = bench.knobs[change.knob].default if change.against is None else change.against
        assert arguments(bench.knobs, {change.knob: old}) != arguments(bench.knobs, {change.knob: change.value})


def test_the_self_check_runs_every_bench_from_a_bare_checkout(bubblewrap):
    line = [sys.executable, "-m", "paperloop.lab.selfcheck", "--cpu"]
    ended = subprocess.run(line, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(ROOT / "src")})
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert all(f"ok     {name}: {{'val_" in ended.stdout for name in benches())
