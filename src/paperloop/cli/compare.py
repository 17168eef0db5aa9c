import csv
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from paperloop.cli import flags
from paperloop.cli.output import show, table
from paperloop.errors import PaperloopError, UsageError

COLUMNS = ["run", "cycle", "subject", "change", "metric", "baseline", "variant", "low", "high", "verdict"]


def command(
    run_dirs: Annotated[list[Path], Argument(metavar="RUN_DIR...")],
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    plot: Annotated[Path | None, Option(metavar="FILE.png", help="Also draw them.")] = None,
    as_json: flags.Json = False,
) -> None:
    """Set the experiments of several runs side by side."""
    from paperloop import files
    from paperloop.report.plot import side_by_side
    from paperloop.research.folder import RunFolder

    if as_csv and as_json:
        raise UsageError("Choose one of --csv and --json.")
    folders = [RunFolder.open(path) for path in run_dirs]
    results = [(folder.path.name, e) for folder in folders for e in folder.load().experiments if e.route]
    rows = [
        [
            name,
            e.cycle,
            e.subject,
            e.change,
            e.metric,
            e.baseline.mean,
            e.variant.mean,
            *(e.interval or (None, None)),
            e.verdict or e.status,
        ]
        for name, e in results
    ]
    if plot:
        if not (panels := [(f"{name[-44:]}\n{e.change}", e) for name, e in results if e.variant.values]):
            raise PaperloopError("These runs have no finished comparison to draw. Leave out --plot.")
        files.write(plot, side_by_side(panels))
    if as_csv:
        csv.writer(sys.stdout, lineterminator="\n").writerows(
            [COLUMNS, *([_inert(cell) for cell in row] for row in rows)]
        )
        return
    rounded = [[f"{cell:.4g}" if isinstance(cell, float) else cell for cell in row] for row in rows]
    text = table(COLUMNS, rounded) if rows else "These runs have no experiments."
    show(as_json, [dict(zip(COLUMNS, row, strict=True)) for row in rows], text)


def _inert(cell: Any) -> Any:
    """Keep a spreadsheet from taking text for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@")) else cell
