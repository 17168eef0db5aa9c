"""The three tools. They return the plain data that their commands print with --json."""

from pathlib import Path
from typing import Any

from paperloop import config
from paperloop.research import tasks


def search_literature(query: str, max_results: int = 25) -> list[dict[str, Any]]:
    """Search the configured sources, arXiv by default: [{id, title, summary, published, pdf, ...}]."""
    return tasks.search_literature(config.announced(), query, max_results)


def read_paper(path: str | Path, query: str, top_k: int = 5) -> list[dict[str, Any]]:
    """The passages of a file, a folder or an arXiv paper that best answer: [{source, page, text, score, ...}]."""
    return tasks.read_paper(config.announced(), [path], query, top_k)


def run_experiment(script: str | Path, timeout_s: float = 600) -> dict[str, Any]:
    """Run a script once with --out: {run_id, returncode, stdout, stderr, metrics, error, ...}."""
    return tasks.run_experiment(config.announced(), script, timeout_s)
