"""Collect what a trial left behind, trusting none of it."""

import json
import math
import os
import re
import shutil
import stat
from pathlib import Path

MAX_METRICS_BYTES = 1 << 20
MAX_KEPT_BYTES = 200 << 20
MAX_KEPT_FILES = 200
RESERVED = {"trial.json", "stdout.log", "stderr.log", "script.py.txt"}


class BadMetricsError(Exception):
    def __init__(self, diagnosis: str, message: str) -> None:
        super().__init__(message)
        self.diagnosis = diagnosis


def read_metrics(path: Path) -> dict[str, float]:
    try:
        found = path.lstat()
    except OSError:
        raise BadMetricsError("no metrics", "it wrote no metrics.json; write it to the path given by --out") from None
    if not stat.S_ISREG(found.st_mode) or found.st_size > MAX_METRICS_BYTES:
        raise BadMetricsError("no metrics", "metrics.json must be a plain file of at most 1 MB")
    try:
        metrics = json.loads(path.read_bytes())
    except (ValueError, RecursionError, OSError) as error:
        raise BadMetricsError("no metrics", f"metrics.json is not JSON ({error}); use json.dump") from None
    if not isinstance(metrics, dict) or not metrics:
        raise BadMetricsError("no metrics", 'metrics.json must be one object, such as {"accuracy": 0.9}')
    for name, value in metrics.items():
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise BadMetricsError("no metrics", f"{name[:60]!r} in metrics.json is not a number; write numbers only")
        if abs(value) > 1e150 or math.isnan(value):
            raise BadMetricsError("NaN", f"{name[:60]!r} in metrics.json is not finite")
    return metrics


def keep(out: Path, folder: Path) -> list[str]:
    """Copy the plain files, and name what was left out."""
    room, count, dropped = MAX_KEPT_BYTES, 0, []
    for root, _, names in os.walk(out):
        for path in (Path(root, name) for name in sorted(names)):
            found, relative = path.lstat(), path.relative_to(out)
            fits = found.st_size <= (MAX_METRICS_BYTES if path.name == "metrics.json" else room)
            allowed = relative.parts[0] not in RESERVED and os.access(path, os.R_OK) and len(relative.parts) < 9
            if not (stat.S_ISREG(found.st_mode) and fits and allowed and count < MAX_KEPT_FILES):
                dropped.append(ascii(str(relative))[1:-1])
                continue
            # A new *.py file would restart `langgraph dev`.
            target = folder / (f"{relative}.txt" if path.name.endswith(".py") else relative)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
            room, count = room - found.st_size, count + 1
    return dropped[:20]


def diagnose(returncode: int, stderr: str) -> tuple[str, str]:
    """Name the kind of a crash, and what to do about it."""
    lines = stderr.strip().splitlines()
    last = lines[-1][:300] if lines else f"it ended with status {returncode} and no message"
    if missing := re.search(r"ModuleNotFoundError: No module named '([\w.]+)", stderr):
        return "missing package", f"{missing[1]} is not installed; install it, or choose another --python"
    if re.match(r"(Syntax|Indentation|Tab)Error", last):
        return "syntax", last
    if re.search(r"out of memory|OutOfMemory|MemoryError|can't allocate memory", stderr, re.I) or returncode == 137:
        return "out of memory", last
    if "Read-only file system" in last:
        return "crash", f"{last}; a trial may write only beside --out and in its working folder"
    return "crash", last
