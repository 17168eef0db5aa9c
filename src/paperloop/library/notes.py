"""Markdown and plain text, which have no pages."""

import re

from markdown_it import MarkdownIt

from paperloop.errors import UnreadableError
from paperloop.library.blocks import Block, Parsed
from paperloop.library.layout import REFERENCES
from paperloop.text import clean

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(\w[\w-]*:.*?)\n---[ \t]*\n", re.S)


def parse_text(text: str) -> Parsed:
    paragraphs = [clean(part) for part in re.split(r"\n\s*\n|\n(?=\s*(?:[-*•]|\d+[.)]) )", text)]
    paragraphs = [re.sub(r"^[-*•] ", "", paragraph) for paragraph in paragraphs if paragraph]
    blocks = [Block(None, "", "text", paragraph) for paragraph in paragraphs]
    titled = len(blocks) > 1 and len(paragraphs[0]) < 120 and not paragraphs[0].endswith(".")
    return _checked(Parsed(paragraphs[0] if titled else "", blocks))


def parse_markdown(text: str) -> Parsed:
    parsed = Parsed("", [])
    section, opened = "", ""
    row: list[str] = []
    for token in MarkdownIt("commonmark", {"html": False}).enable("table").parse(_FRONT_MATTER.sub("", text)):
        pieces = (" " if child.type.endswith("break") else child.content for child in token.children or [])
        content = clean("".join(pieces) or token.content)
        if token.nesting == 1:
            opened = token.type
        elif token.type == "tr_close":
            parsed.blocks.append(Block(None, section, "table", " | ".join(row)))
            row = []
        elif not content:
            continue
        elif token.type != "inline":
            parsed.blocks.append(Block(None, section, "text" if token.type == "code_block" else "table", content))
        elif opened == "heading_open":
            parsed.title, section = parsed.title or content, content if parsed.title else ""
        elif opened in ("th_open", "td_open"):
            row.append(content)
        elif REFERENCES.match(section):
            parsed.references += content + " "
        else:
            parsed.blocks.append(Block(None, section, "text", content))
    return _checked(parsed)


def _checked(parsed: Parsed) -> Parsed:
    if not parsed.blocks:
        raise UnreadableError("it holds no text")
    return parsed
