"""What a parser returns, whatever the file type."""

from dataclasses import dataclass, field


@dataclass
class Block:
    """A paragraph, a caption or part of a table, lying on one page."""

    page: int | None
    section: str
    kind: str  # "text", "caption" or "table"
    text: str
    label: str = ""  # for a table, its caption


@dataclass
class Parsed:
    title: str
    blocks: list[Block]
    references: str = ""
    ocr: bool = False
    notes: list[str] = field(default_factory=list)
