"""Flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Json = Annotated[bool, Option("--json", help="Print one JSON value.")]
Config = Annotated[Path | None, Option("--config", metavar="FILE", help="A TOML file of settings.")]
Out = Annotated[Path | None, Option("--out", metavar="DIR", help="Where run folders go. [default: outputs]")]
Python = Annotated[str | None, Option("--python", metavar="EXE", help="The interpreter for your script.")]
Data = Annotated[Path | None, Option("--data", metavar="DIR", help="A folder that trials may read.")]
Sources = Annotated[
    list[str] | None,
    Option("--source", metavar="NAME", help="arxiv, duckduckgo, searxng, tavily, perplexity or mcp. Repeatable."),
]
Papers = Annotated[
    list[str] | None,
    Option("--papers", metavar="PATH", help="A file, folder, arXiv id or URL. Repeatable. Alone, no online search."),
]
Script = Annotated[Path | None, Option("--experiment", metavar="SCRIPT", help="Your own experiment script.")]
NoExperiment = Annotated[bool, Option("--no-experiment", help="Run no experiments.")]
Since = Annotated[str | None, Option("--since", metavar="YYYY-MM-DD", help="No older arXiv papers.")]
Until = Annotated[str | None, Option("--until", metavar="YYYY-MM-DD", help="No newer arXiv papers.")]
Categories = Annotated[list[str] | None, Option("--category", metavar="NAME", help="Such as cs.LG. Repeatable.")]
RunDir = Annotated[Path, Argument(help="A run's folder.")]
