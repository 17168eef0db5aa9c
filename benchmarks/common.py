"""What the benchmarks share. PAPERLOOP_SHARED names the folder with their data and tools."""

import importlib.util
import json
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

if not os.environ.get("PAPERLOOP_SHARED"):
    sys.exit("Set PAPERLOOP_SHARED to the folder that holds data/ and tools/. See docs/benchmarks.md.")
SHARED = Path(os.environ["PAPERLOOP_SHARED"])
DATA = SHARED / "data"
_scratch = tempfile.TemporaryDirectory(prefix="paperloop-bench-")


def rows(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def scratch() -> Path:
    return Path(tempfile.mkdtemp(dir=_scratch.name))


def timed(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def arxiv_standin() -> str:
    """Serve the papers on loopback, and return the address."""
    spec = importlib.util.spec_from_file_location("standin", SHARED / "tools" / "arxiv_standin.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    server = module.Standin(DATA / "papers")
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return str(server.url)


def research(topic: str, **settings: Any) -> Path:
    """One run with the model that the environment names. Returns its folder."""
    from paperloop.config import load
    from paperloop.graph import build_graph

    return Path(build_graph(load(settings)).invoke({"research_topic": topic})["run_dir"])
