from pathlib import Path
from typing import Annotated

import typer

from paperloop.cli import flags
from paperloop.cli.output import show


def command(
    script: Annotated[Path, typer.Argument(help="A Python script that writes metrics to --out.")],
    timeout: Annotated[float, typer.Option(metavar="S", help="The time limit in seconds.")] = 600,
    python: flags.Python = None,
    data: flags.Data = None,
    out: flags.Out = None,
    config: flags.Config = None,
    as_json: flags.Json = False,
) -> None:
    """Run a script once in the sandbox, and keep its metrics and logs."""
    from paperloop.config import announced
    from paperloop.research.tasks import run_experiment

    result = run_experiment(announced({"python": python, "data": data, "output_dir": out}, config), script, timeout)
    lines = [f"{name}: {value}" for name, value in result["metrics"].items()] or [f"Failed: {result['error']}"]
    show(as_json, result, "\n".join([*lines, f"Logs: {result['folder']}"]))
    raise typer.Exit(1 if result["error"] else 0)
