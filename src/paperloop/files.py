"""Reading and atomic writing of files."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from paperloop.errors import PaperloopError, UnreadableError


def read_text(path: Path) -> str:
    """Read a file that a person saved, in whichever usual encoding."""
    from charset_normalizer import from_bytes  # absent on a bare GPU worker, which never calls this

    match = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if match is None:
        raise UnreadableError(f"{path.name} is not text. Save it as UTF-8.")
    return "\n".join(str(match).splitlines())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write(path: Path, content: str | bytes) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())


def write_json(path: Path, value: Any) -> None:
    write(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """Read one of our JSON files, refusing a format from a later release."""
    try:
        data: dict[str, Any] = json.loads(path.read_bytes())
        found = int(data["format"])
    except (ValueError, KeyError, TypeError) as error:
        raise PaperloopError(f"{path} is damaged ({error}). Restore it from a copy.") from None
    check_format(path, found, newest)
    return data


def check_format(path: Path, found: int, newest: int) -> None:
    if found > newest:
        raise PaperloopError(
            f"{path} has format {found}, and this paperloop reads up to format {newest}. Upgrade paperloop."
        )


def link_or_copy(source: Path, target: Path) -> None:
    with replacing(target) as scratch:
        try:
            scratch.hardlink_to(source)
        except OSError:
            shutil.copyfile(source, scratch)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def is_within(path: Path, folders: list[Path]) -> bool:
    """Whether `path`, with its links followed, is one of `folders` or lies under one."""
    return any(path.resolve().is_relative_to(folder.resolve()) for folder in folders)
