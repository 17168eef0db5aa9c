"""A run's folder, which is the whole truth about the run."""

import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import ValidationError

from paperloop import __version__, files
from paperloop.errors import PaperloopError, UsageError
from paperloop.records import Paper
from paperloop.research import notebook as notebooks
from paperloop.research.notebook import Notebook
from paperloop.text import slug

FORMAT = 1


def fresh_name(label: str) -> str:
    return "-".join(filter(None, [time.strftime("%Y%m%d-%H%M%S"), slug(label, 40), secrets.token_hex(2)]))


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()

    @classmethod
    def create(cls, parent: Path, notebook: Notebook, settings: dict[str, Any], kind: str = "run") -> "RunFolder":
        folder = cls(parent / fresh_name(notebook.topic))
        folder.save(notebook)
        header = {"format": FORMAT, "kind": kind, "version": __version__, "topic": notebook.topic}
        started = time.strftime("%Y-%m-%dT%H:%M:%S%z")
        files.write_json(folder.path / "run.json", header | {"started": started, "settings": settings})
        return folder

    @classmethod
    def open(cls, path: Path) -> "RunFolder":
        folder = cls(path.parent if path.is_file() else path)
        if not (folder.path / "run.json").is_file():
            raise UsageError(f"{path} is not a run folder. `paperloop runs` lists them.")
        folder.header()
        return folder

    @classmethod
    def named(cls, parent: Path, name: object) -> "RunFolder":
        """For a name from graph state, which a caller can forge."""
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w-]{0,120}", name):
            raise UsageError("The state names no run. Start one by giving research_topic.")
        return cls.open(parent / name)

    def header(self) -> dict[str, Any]:
        return files.read_versioned(self.path / "run.json", FORMAT)

    def load(self) -> Notebook:
        path = self.path / "notebook.json"
        try:
            return Notebook.model_validate(files.read_versioned(path, notebooks.FORMAT))
        except ValidationError as error:
            raise PaperloopError(f"{path} is damaged ({error.errors()[0]['msg']}). Restore it from a copy.") from None

    def save(self, notebook: Notebook) -> None:
        files.write_json(self.path / "notebook.json", notebook.model_dump(mode="json"))

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            held = FileLock(self.path / ".lock").acquire(timeout=2)
        except Timeout:
            raise PaperloopError(f"Another process is working on {self.path}. Wait for it, or stop it.") from None
        with held:
            yield

    def inside(self, relative: str) -> Path:
        """A path from the folder's own records, which may have come from someone else."""
        if not files.is_within(self.path / relative, [self.path]):
            raise PaperloopError(f"{relative} leads out of the run folder {self.path}. Restore it from a copy.")
        return self.path / relative

    def keep(self, paper: Paper, content: Path | str) -> str:
        """Store what was read, under a name that code chose, and return where."""
        suffix = content.suffix.lower() if isinstance(content, Path) else ".txt"
        if paper.origin == "arxiv":
            name = re.sub(r"[^\w.-]", "_", paper.id)
        else:
            name = f"{slug(paper.id.rpartition('://')[2].removesuffix(suffix)) or 'paper'}-{files.digest(paper.id)[:6]}"
        relative = f"papers/{'pdf' if suffix == '.pdf' else 'text'}/{name}{suffix}"
        if isinstance(content, Path) and suffix == ".pdf" and paper.origin != "local":
            files.link_or_copy(content, self.path / relative)
        else:  # a copy, since the user may edit the original
            files.write(self.path / relative, content.read_bytes() if isinstance(content, Path) else content)
        return relative

    def artifacts(self, run_id: str) -> Path:
        return self.inside(f"artifacts/{run_id}")

    def code(self, digest: str) -> Path:
        """Not *.py, which would restart `langgraph dev`."""
        return self.inside(f"code/{digest}.py.txt")
