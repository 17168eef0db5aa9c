"""Check the benches, the sandbox and the release of GPU memory, with only torch and the scientific stack.

PYTHONPATH=src python -m paperloop.lab.selfcheck [--cpu]
"""

import argparse
import socket
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from paperloop.lab import gpu, sandbox
from paperloop.lab.benches import benches
from paperloop.lab.runner import Job, Runner
from paperloop.lab.view import view_for

_REACH = """
import json, os, socket, sys
reached = socket.socket().connect_ex(("127.0.0.1", int(sys.argv[3]))) == 0
json.dump({"network": int(reached), "file": int(os.path.exists(sys.argv[4]))}, open(sys.argv[2], "w"))
"""


def checks(folder: Path, need_cuda: bool) -> Iterator[tuple[bool, str]]:
    chosen, why_not = sandbox.choose()
    runner = Runner(chosen, view_for())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        job = Job(_REACH.encode(), [str(listener.getsockname()[1]), str(folder / "outside")])
        (folder / "outside").touch()
        reach = runner.run(job, folder / "reach").metrics
    yield reach == {"network": 0, "file": 0}, f"{chosen.name} keeps out the network and other files {why_not}"
    device = runner.about()["device"]
    yield device.startswith("cuda") or not need_cuda, f"trials run on {device}"

    # Any text will do to exercise the benches, and Python ships this one.
    sentences = [line.strip() for line in Path(argparse.__file__).read_text().splitlines() if len(line) > 40]
    vectors = np.random.default_rng(0).normal(size=(len(sentences), 32))
    np.savez(folder / "inputs.npz", sentences=sentences, vectors=vectors)
    before = gpu.cards()
    for bench in benches().values():
        job = Job(bench.source, inputs=folder / "inputs.npz" if bench.needs else None)
        trial = runner.run(job, folder / bench.name, before[0].uuid if before else None)
        peak = f", {trial.peak_gpu_mb} MB on the GPU" if before else ""
        yield trial.status == "ok", f"{bench.name}: {trial.error or trial.metrics} in {trial.seconds} s{peak}"
    if need_cuda:
        yield bool(before) and gpu.was_released(before), "the GPU's memory was released"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", action="store_true", help="do not require CUDA")
    need_cuda, failures = not parser.parse_args().cpu, 0
    with tempfile.TemporaryDirectory() as folder:
        for passed, message in checks(Path(folder), need_cuda):
            print("ok    " if passed else "FAILED", message, flush=True)
            failures += not passed
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
