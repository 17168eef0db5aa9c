"""From the positioned lines of a PDF to clean paragraphs with their section names."""

import re
import string
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from paperloop.library.blocks import Block, Parsed
from paperloop.text import CJK, STOP_WORDS, SUPERSCRIPTS

CAPTION = re.compile(r"(Table|Figure|Fig\.|Algorithm|TABLE|FIG\.) ?[A-Z]?[\dIVX.]+ ?[:.|]")
NUMBERED = re.compile(r"(?:\d{1,2}|[A-H]|[IVX]+)(?:\.\d+)*\.? +(?=[A-Z])")
REFERENCES = re.compile(r"(references|bibliography|literature cited|works cited|参考文献)\W*$", re.I)
NAMED = re.compile(r"(abstract|introduction|conclusions?|discussion|acknowledge?ments?|appendi(x|ces))\W*$", re.I)
RUN_IN_ABSTRACT = re.compile(r"(?:Abstract|ABSTRACT) ?[.:—–-]? ?(?=[A-Z])")
STAMP = re.compile(r"arXiv:\S+ +\[[\w.-]+\] +\d+ \w+ \d{4}$")
ENTRY = re.compile(rf"(?:\[\w{{1,6}}\]|[\d{SUPERSCRIPTS}]{{1,3}}) ?(?:[A-Z]\. ?)+[A-Z].*\b(?:19|20)\d\d\b")
ENDED = re.compile(rf"[.!?:。][\"”’)\]{SUPERSCRIPTS}]*$")


@dataclass
class Line:
    text: str
    size: float
    bold: bool
    box: tuple[float, float, float, float]  # left, top, right, bottom, as shares of the page


@dataclass
class Box:
    """Lines that the PDF sets together."""

    lines: list[Line]

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @property
    def size(self) -> float:
        return max(self.lines, key=lambda line: len(line.text)).size

    @property
    def top(self) -> float:
        return min(line.box[1] for line in self.lines)


def arrange(pages: list[list[Box]]) -> Parsed:
    sizes: Counter[float] = Counter()
    for line in (line for page in pages for box in page for line in box.lines):
        sizes[line.size] += len(line.text)
    body = sizes.most_common(1)[0][0]
    unbroken = re.sub(r"\w+[-‐] \w+", " ", " ".join(box.text for page in pages for box in page))
    vocabulary = set(re.findall(r"[\w-]+", unbroken.lower()))
    furniture = _running_heads(pages)
    blocks: list[Block] = []
    references, section = [], ""
    for number, page in enumerate(pages, 1):
        placed: list[tuple[Box, Block]] = []
        last: Box | None = None
        for box in (part for whole in in_reading_order(page) for part in _split_heading(whole, body)):
            text = _join([line.text for line in box.lines], vocabulary)
            previous, last = last, None
            repeated = _pattern(box) in furniture and len(page) > 2
            if STAMP.match(text) or (_in_margin(box) and (repeated or text.isdigit())):
                continue
            if _is_heading(box, body):
                section = NUMBERED.sub("", text, count=1) if NUMBERED.match(text) else text
                section = string.capwords(section) if section.isupper() else section
                continue
            if ENTRY.match(text) or (REFERENCES.match(section) and _kind(box, text) == "text"):
                references.append(text)
                continue
            if number <= 2 and (abstract := RUN_IN_ABSTRACT.match(text)):
                section, text = "Abstract", text[abstract.end() :]
            if previous and _continues(previous, placed[-1][1], box, text):
                placed[-1][1].text = _join([placed[-1][1].text, text], vocabulary)
            else:
                placed.append((box, Block(number, section, _kind(box, text), text)))
            last = box
        _label_tables(placed)
        blocks += [block for _, block in placed]
    title = _title(pages[0], body, vocabulary)
    abstract_at = next((i for i, b in enumerate(blocks) if b.section == "Abstract" and b.page == 1), 0)
    for index, block in enumerate(blocks):
        if index < abstract_at or block.section.lower() == title.lower() or REFERENCES.match(block.section):
            block.section = ""
    return Parsed(title, blocks, " ".join(references))


def in_reading_order(page: list[Box]) -> list[Box]:
    """Typesetters write a column at a time; sort only a page that hops between its columns."""
    lines = [line for box in page for line in box.lines if len(line.text) > 25]
    sides = [line.box[0] > 0.48 for line in lines if line.box[0] > 0.48 or line.box[2] < 0.52]
    hops = sum(a != b for a, b in pairwise(sides))
    if hops < max(5, len(sides) / 3):
        return page
    singles = [Box([line]) for box in page for line in box.lines]
    return sorted(singles, key=lambda box: (box.lines[0].box[0] > 0.48, box.top))


def _in_margin(box: Box) -> bool:
    return len(box.text) < 200 and (box.top < 0.09 or box.top > 0.86)


def _pattern(box: Box) -> str:
    return re.sub(r"[\d\s]+", "", box.text)


def _running_heads(pages: list[list[Box]]) -> set[str]:
    seen = Counter(p for page in pages for p in {_pattern(box) for box in page if _in_margin(box)})
    return {pattern for pattern, count in seen.items() if count >= max(2, min(len(pages) / 3, 8))}


def _is_heading(box: Box, body: float) -> bool:
    text = box.text
    name = NUMBERED.sub("", text, count=1)
    if REFERENCES.match(name) or (NAMED.match(name) and name[0].isupper()):
        return True
    letters = sum(c.isalpha() for c in name)
    if len(text) > 120 or len(box.lines) > 3 or letters < max(4, 0.7 * len(name)) or CAPTION.match(text):
        return False
    if text.endswith((".", ",")) or name[0].islower() or box.size < body - 2.1:
        return False
    if len(box.lines) == 1 and re.fullmatch(r"\d{1,2}\. [A-Z][\w -]{3,60}", text):  # set in small capitals
        return True
    stands_out = all(line.bold for line in box.lines) or name.isupper()
    return box.size > body + 1.5 or (stands_out and bool(NUMBERED.match(text) or box.size > body + 0.5))


def _split_heading(box: Box, body: float) -> list[Box]:
    """Part a heading from the paragraph that is set close under it."""
    if len(box.lines) > 1 and not _is_heading(box, body):
        for count in (2, 1):
            head, rest = Box(box.lines[:count]), Box(box.lines[count:])
            if rest.lines and len(rest.text) > 60 and _is_heading(head, body):
                return [head, rest]
    return [box]


def _kind(box: Box, text: str) -> str:
    if CAPTION.match(text):
        return "caption"
    tokens = text.split()
    numeric = sum(not any(c.isalpha() for c in token) for token in tokens) / len(tokens)
    cells = len(box.lines) > 2 and len(text) / len(box.lines) < 18
    return "table" if (numeric > 0.5 or cells) and not re.search(r"[a-z]{3}\. [A-Z][a-z]", text) else "text"


def _continues(previous: Box, block: Block, box: Box, text: str) -> bool:
    """Whether a box carries on the sentence that the one before it broke off."""
    if block.kind == "table" or abs(previous.size - box.size) > 0.6 or CAPTION.match(text):
        return False
    if ENDED.search(block.text) or len(block.text) < 30:
        return False
    just_below = 0 < box.top - previous.lines[-1].box[1] < 0.025
    return text[0].islower() or (just_below and _kind(box, text) == "text")


def _join(lines: list[str], vocabulary: set[str]) -> str:
    text = lines[0]
    for line in lines[1:]:
        if text.endswith(("-", "‐")) and text[-2:-1].isalnum():
            head = re.split(r"[^\w-]", text[-40:-1])[-1].lower()
            tail = re.split(r"\W", line, maxsplit=1)[0].lower()
            # The paper's own spelling elsewhere tells a real hyphen from a broken word.
            last, chained = head.split("-")[-1], "-" in head or line[len(tail) :].startswith("-")
            apart = ({last, tail} <= vocabulary and len(head) > 3) or (chained and tail in STOP_WORDS)
            compound = f"{head}-{tail}" in vocabulary or (head + tail not in vocabulary and apart)
            broken = line[0].islower() or (line[0].isalpha() and head + tail in vocabulary)
            text = (text[:-1] if broken and not compound else text) + line
        else:
            text += line if re.match(f"[{CJK}]{{2}}", text[-1] + line[0]) else " " + line
    return text


def _label_tables(placed: list[tuple[Box, Block]]) -> None:
    captions = [(box, block) for box, block in placed if block.kind == "caption"]
    for box, block in placed:
        if block.kind == "table" and captions:
            here = box.lines[0].box
            _, nearest = min(captions, key=lambda c: abs(c[0].top - box.top) + abs(c[0].lines[0].box[0] - here[0]) / 2)
            block.label = nearest.text[:300]


def _title(page: list[Box], body: float, vocabulary: set[str]) -> str:
    lines = [line for box in page if box.top < 0.5 for line in box.lines if len(line.text) > 3]
    lines = [line for line in lines if not STAMP.match(line.text)]
    largest = max((line.size for line in lines), default=0)
    if largest <= body + 0.5:
        capitals = [line.text for line in lines[:3] if line.text.isupper() and line.size == lines[0].size]
        return _join(capitals, vocabulary) if capitals else ""
    return _join([line.text for line in lines if line.size > largest - 0.5][:4], vocabulary)
