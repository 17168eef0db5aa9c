"""Running the product as its users do."""

import json
import os
import subprocess
import sys
from pathlib import Path

from paperloop import config
from paperloop.graph import build_graph
from paperloop.research.folder import RunFolder
from paperloop.research.verify import verify
from support.papers import TOPIC

ROOT = Path(__file__).parents[2]
PAPERLOOP = [sys.executable, "-m", "paperloop"]


class Run:
    def __init__(self, path):
        self.path = Path(path)
        self.report = json.loads((self.path / "report.json").read_text())
        self.markdown = (self.path / "report.md").read_text()
        self.claims, self.experiments = self.report["claims"], self.report["experiments"]
        self.warnings = "\n".join(self.report["warnings"])
        self.cited = {source["id"] for source in self.report["sources"]}

    @property
    def failures(self):
        return verify(RunFolder.open(self.path)).failures


def research(topic=TOPIC, **flags):
    """One cycle with no experiment, unless the flags say otherwise."""
    resolved = config.load({"cycles": 1, "no_experiment": "experiment" not in flags} | flags)
    return Run(build_graph(resolved).invoke({"research_topic": topic})["run_dir"])


def resume(path):
    folder = RunFolder.open(Path(path))
    graph = build_graph(config.for_resume(folder.header()["settings"]), resume=folder.path)
    return Run(graph.invoke({"research_topic": ""})["run_dir"])


def only_run():
    (header,) = Path("outputs").glob("*/run.json")
    return header.parent.absolute()


def command(*words, before=(), **environment):
    """The command line in a process of its own."""
    line = [*before, *PAPERLOOP, *map(str, words)]
    return subprocess.run(line, capture_output=True, text=True, timeout=300, env=os.environ | environment)


def all_bytes(folder):
    return b"".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())
