"""What a trial may read. Every sandbox shows exactly this."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from paperloop.errors import UsageError

MOST_HIDDEN = 1000
_ASK = "import sys,json,site;print(json.dumps([sys.executable,site.USER_BASE,sys.prefix,sys.base_prefix,sys.path]))"


@dataclass
class View:
    python: str
    installation: list[Path]  # of that interpreter
    readable: list[Path]
    hidden: list[Path]
    project: Path | None = None
    environment: dict[str, str] = field(default_factory=dict)


def view_for(python: str | None = None, project: Path | None = None, data: Path | None = None) -> View:
    """The view of a script that lies in `project`; built-in and model-written code has none."""
    executable, user_base, prefixes, search_path = _interpreter(python or sys.executable)
    installation = [*prefixes, *_links(Path(executable))]
    folders = [p for p in search_path if not any(p.is_relative_to(prefix) for prefix in prefixes)]
    readable: list[Path] = []
    if project and _is_private(project):
        readable += [file for file in sorted(project.glob("[!.]*.py")) if not file.is_symlink()]
    elif project:
        folders.append(project)
    if data:
        if not data.is_dir() or _is_private(data):
            raise UsageError(f"--data must be a folder that holds only the data, and {data} is not.")
        folders.append(data)
    hub, torch_home = _weights()
    readable += [*folders, *(path for path in (hub, torch_home) if path.is_dir())]
    environment = {
        "HF_HUB_CACHE": str(hub),
        "TORCH_HOME": str(torch_home),
        "HF_HUB_OFFLINE": "1",
        "PYTHONUSERBASE": user_base,
        **({"PAPERLOOP_DATA": str(data)} if data else {}),
        **({"PYTHONPATH": str(project)} if project else {}),
    }
    hidden = sorted({path for folder in folders for path in _secrets(folder)})
    # A virtual environment is often a dot-folder in the project, and must stay in sight.
    installation += [folder for folder in folders if any(folder.is_relative_to(path) for path in hidden)]
    return View(executable, installation, readable, [p for p in hidden if p not in installation], project, environment)


def _is_private(folder: Path) -> bool:
    """A home folder, one above it, or one that many programs share."""
    folder = folder.resolve()
    shared = folder in (Path(tempfile.gettempdir()).resolve(), Path("/tmp"), Path("/var/tmp"))
    return shared or Path.home().resolve().is_relative_to(folder) or folder.parent == Path("/home")


@cache
def _interpreter(python: str) -> tuple[str, str, list[Path], list[Path]]:
    found = shutil.which(Path(python).expanduser())
    try:
        answer = subprocess.run(
            [Path(found or python).absolute(), "-E", "-c", _ASK], capture_output=True, timeout=30, check=True, cwd="/"
        )
        executable, user_base, prefix, base, search = json.loads(answer.stdout.splitlines()[-1])
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        raise UsageError(
            f"{python} is not a Python interpreter. Give --python a path such as .venv/bin/python."
        ) from None

    def usable(paths: list[str]) -> list[Path]:
        return [Path(p) for p in dict.fromkeys(paths) if p and Path(p).is_dir() and not _is_private(Path(p))]

    return executable, user_base or "", usable([prefix, base]), usable(search)


def _links(path: Path) -> list[Path]:
    """The folders through which an interpreter's symbolic links lead."""
    hops = []
    while path.is_symlink():
        path = Path(os.path.normpath(path.parent / path.readlink()))
        is_installation = any((path.parent.parent / "lib").glob("python3*/os.py"))
        hops.append(path.parent.parent if is_installation and not _is_private(path.parent.parent) else path)
    return hops


def _weights() -> tuple[Path, Path]:
    """Only the hub's own folder: the access token lies one level above it."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    hub = os.environ.get("HF_HUB_CACHE") or Path(os.environ.get("HF_HOME") or caches / "huggingface") / "hub"
    return Path(hub), Path(os.environ.get("TORCH_HOME") or caches / "torch")


def _secrets(folder: Path) -> list[Path]:
    """Dot-files, and the sockets and pipes that would be a way out."""
    found, pending = [], [str(folder)]
    while pending:
        try:
            entries = [entry for entry in os.scandir(pending.pop()) if not entry.is_symlink()]
        except PermissionError:
            continue
        for entry in entries:
            if entry.name.startswith(".") or not (entry.is_dir() or entry.is_file()):
                found += [] if entry.name.startswith(("._", ".DS_Store")) else [Path(entry.path)]
            elif entry.is_dir() and entry.name != "site-packages":
                pending.append(entry.path)
    if len(found) > MOST_HIDDEN:
        raise UsageError(f"{folder} has over {MOST_HIDDEN} dot-files to hide. Move the experiment to its own folder.")
    return found
