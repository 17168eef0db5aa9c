from typing import Annotated, Any

from typer import Argument, Option

from paperloop.cli import flags
from paperloop.cli.output import show


def command(
    query: Annotated[str, Argument(help="What to look for.")],
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files, folders, arXiv ids or URLs.")],
    top_k: Annotated[int, Option(metavar="N")] = 5,
    config: flags.Config = None,
    as_json: flags.Json = False,
) -> None:
    """Show the passages that best answer a question. Needs no chat model."""
    from paperloop.config import announced
    from paperloop.research.tasks import read_paper

    passages = read_paper(announced(config=config), paths, query, top_k)
    show(as_json, passages, "\n\n".join(f"{_place(passage)}\n{passage['text']}" for passage in passages))


def _place(passage: dict[str, Any]) -> str:
    parts = [
        passage["source"],
        passage["page"] and f"p. {passage['page']}",
        passage["section"],
        passage["ocr"] and "OCR",
    ]
    return ", ".join(filter(None, parts))
