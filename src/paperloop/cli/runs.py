from pathlib import Path
from typing import Any

from paperloop.cli import flags
from paperloop.cli.output import show, table
from paperloop.errors import PaperloopError
from paperloop.progress import warn


def command(out: flags.Out = None, config: flags.Config = None, as_json: flags.Json = False) -> None:
    """List the runs in the output folder."""
    from paperloop.config import announced
    from paperloop.text import shorten

    parent = announced({"output_dir": out}, config).output_dir
    runs = []
    for header in sorted(parent.glob("*/run.json")):
        try:
            runs.append(_summary(header.parent))
        except (PaperloopError, OSError) as error:
            warn(str(error))
    rows = [[run["name"], run["status"], run["cycles"], run["experiments"], shorten(run["topic"], 60)] for run in runs]
    show(
        as_json,
        runs,
        table(["run", "status", "cycles", "experiments", "topic"], rows) if runs else f"No runs in {parent}.",
    )


def _summary(path: Path) -> dict[str, Any]:
    from paperloop.research.folder import RunFolder

    folder = RunFolder.open(path)
    header, notebook = folder.header(), folder.load()
    status = ("done" if notebook.findings else "no evidence") if notebook.step == "done" else "unfinished"
    return {
        "name": path.name,
        "run_dir": str(path),
        "topic": notebook.topic,
        "started": header["started"],
        "status": "chat" if header["kind"] == "chat" else status,
        "cycles": notebook.completed,
        "experiments": sum(experiment.status == "ok" for experiment in notebook.experiments),
        "model": notebook.model,
    }
