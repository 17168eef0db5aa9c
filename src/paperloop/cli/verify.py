from dataclasses import asdict

import typer

from paperloop.cli import flags
from paperloop.cli.output import show


def command(run_dir: flags.RunDir, as_json: flags.Json = False) -> None:
    """Check a report's quotes against its PDFs, and its numbers against its metrics files."""
    from paperloop.research.folder import RunFolder
    from paperloop.research.verify import verify

    result = verify(RunFolder.open(run_dir))
    summary = f"Checked {result.quotes} quotes and {result.trials} trials: {len(result.failures) or 'none'} failed."
    show(as_json, asdict(result), "\n".join([*result.failures, summary]))
    raise typer.Exit(0 if result.ok else 1)
