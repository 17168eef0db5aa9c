"""Progress goes to stderr, and results to stdout."""

import json
import logging
import sys
import time
from collections.abc import Iterable
from typing import Any, NoReturn

import typer


class Progress(logging.Handler):
    """Whole lines, in colour only on a terminal."""

    def __init__(self) -> None:
        super().__init__()
        self.started = time.time()

    def emit(self, record: logging.LogRecord) -> None:
        seconds, message = int(record.created - self.started), record.getMessage()
        warning = record.levelno >= logging.WARNING
        text = (
            typer.style(f"warning: {message}", fg="yellow")
            if warning
            else typer.style(message, bold=message[:1] == "[")
        )
        typer.echo(f"{typer.style(f'{seconds // 60:3}:{seconds % 60:02}', dim=True)} {text}", err=True)


def show(as_json: bool, data: Any, text: str) -> None:
    print(json.dumps(data, indent=1) if as_json else printable(text))


def printable(text: str) -> str:
    return "".join(c if c.isprintable() or c in "\n\t" else " " for c in text)


def table(header: list[str], rows: Iterable[Iterable[Any]]) -> str:
    cells = [header, *(["" if cell is None else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(c.ljust(w) for c, w in zip(row, widths, strict=True)).rstrip() for row in cells)


def fail(message: str, code: int) -> NoReturn:
    typer.secho(f"error: {printable(message)}", fg="red", err=True)
    if "--json" in sys.argv:
        print(json.dumps({"error": message}))
    sys.exit(code)
