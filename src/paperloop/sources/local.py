"""The user's own files."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from paperloop.errors import UsageError
from paperloop.text import clean

SUFFIXES = (".pdf", ".md", ".markdown", ".txt")


def find(paths: Iterable[str | Path]) -> list[Path]:
    found: list[Path] = []
    for given in paths:
        path = Path(given).expanduser().absolute()
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
            raise UsageError(f"{given} does not exist. Give a file, a folder, or an arXiv id or link.")
        inside = list(_walk(path)) if path.is_dir() else [path] if path.suffix.lower() in SUFFIXES else []
        if not inside:
            raise UsageError(f"{given} holds nothing that can be read. Give PDF, Markdown or .txt files.")
        found += inside
    return list(dict.fromkeys(found))


def names(paths: list[Path]) -> dict[Path, str]:
    """Each file's name, with as much of its folder as tells it from a namesake."""
    counts = Counter(path.name for path in paths)
    root = Path(os.path.commonpath(paths)) if max(counts.values(), default=0) > 1 else Path()
    return {path: clean(path.name if counts[path.name] == 1 else str(path.relative_to(root))) for path in paths}


def _walk(folder: Path) -> Iterable[Path]:
    for root, folders, files in os.walk(folder):
        if "run.json" in files and "notebook.json" in files:  # a report is not evidence for the next one
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        paths = (Path(root, name) for name in sorted(files) if name[0] != "." and name.lower().endswith(SUFFIXES))
        yield from (path for path in paths if path.is_file())
