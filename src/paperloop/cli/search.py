from typing import Annotated

from typer import Argument, Option

from paperloop.cli import flags
from paperloop.cli.output import show


def command(
    query: Annotated[str, Argument(help="Words, a question, an arXiv id, or a query in arXiv's syntax.")],
    max_results: Annotated[int, Option(metavar="N")] = 25,
    source: flags.Sources = None,
    since: flags.Since = None,
    until: flags.Until = None,
    category: flags.Categories = None,
    config: flags.Config = None,
    as_json: flags.Json = False,
) -> None:
    """Search for papers, and record them in the library."""
    from paperloop.config import announced
    from paperloop.research.tasks import search_literature

    chosen = {"search_api": ",".join(source or []), "since": since, "until": until, "categories": category}
    papers = search_literature(announced(chosen, config), query, max_results)
    lines = [f"{paper['id']:<12} {paper['published']:<10}  {paper['title']}" for paper in papers]
    show(as_json, papers, "\n".join(lines) or "Nothing was found. Try fewer or other words.")
