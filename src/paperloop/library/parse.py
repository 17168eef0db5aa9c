"""One entry point for every type of file."""

from pathlib import Path

from paperloop.errors import UnreadableError
from paperloop.files import read_text
from paperloop.library import notes, workers
from paperloop.library.blocks import Block, Parsed
from paperloop.text import squash

MAX_PDF_BYTES = 200 << 20
MAX_TEXT_BYTES = 20 << 20


def is_pdf(path: Path) -> bool:
    return path.suffix.lower() == ".pdf"


def check_size(path: Path) -> None:
    size, limit = path.stat().st_size, MAX_PDF_BYTES if is_pdf(path) else MAX_TEXT_BYTES
    if size > limit:
        raise UnreadableError(f"it has {size >> 20} MB and the limit is {limit >> 20} MB; split it")


def parse(path: Path) -> Parsed:
    if is_pdf(path):
        data = workers.call("parse", str(path.absolute()))
        return Parsed(**data | {"blocks": [Block(**block) for block in data["blocks"]]})
    reader = notes.parse_text if path.suffix.lower() == ".txt" else notes.parse_markdown
    return reader(read_text(path))


def stands_in(quote: str, path: Path, page: int | None, ocr: bool = False) -> bool:
    """Whether `quote` is on that page, read afresh from the file and not from the library."""
    if is_pdf(path):
        texts = workers.call("page_texts", str(path.absolute()), page or 0, ocr)
    else:
        texts = [block.text for block in parse(path).blocks]
    wanted = squash(quote)
    return bool(wanted) and any(wanted in squash(text) for text in texts)
