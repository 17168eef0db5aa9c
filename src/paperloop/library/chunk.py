"""Cut blocks into the short units that are ranked."""

import textwrap
from dataclasses import dataclass

from paperloop.library.blocks import Block
from paperloop.text import sentences, terms

SIZE = 400


@dataclass
class Chunk:
    """Whole sentences from one page. Each line of `text` is one unbroken run of the source."""

    page: int | None
    section: str
    kind: str
    text: str
    label: str
    terms: str
    continues: bool  # whether it carries on the paragraph of the chunk before

    @property
    def sentences(self) -> list[str]:
        return [sentence for run in self.text.splitlines() for sentence in sentences(run)]


def chunk(blocks: list[Block], size: int = SIZE) -> list[Chunk]:
    chunks: list[Chunk] = []
    for block in blocks:
        pieces = [
            piece
            for sentence in sentences(block.text)
            for piece in ([sentence] if len(sentence) <= 2 * size else textwrap.wrap(sentence, 2 * size))
        ]
        for index, piece in enumerate(pieces):
            last = chunks[-1] if chunks else None
            if last and _takes(last, block, piece, size, opens=index == 0):
                last.text += (" " if index else "\n") + piece
            else:
                chunks.append(Chunk(block.page, block.section, block.kind, piece, block.label, "", index > 0))
    for item in chunks:
        item.terms = " ".join(terms(f"{item.section} {item.label} {item.text}"))
    return chunks


def _takes(last: Chunk, block: Block, piece: str, size: int, opens: bool) -> bool:
    if (last.page, last.section, last.kind, last.label) != (block.page, block.section, block.kind, block.label):
        return False
    if block.kind == "table":
        return len(last.text) + len(piece) < 2 * size
    return len(last.text) + len(piece) < size and (not opens or len(last.text) < size / 3)
