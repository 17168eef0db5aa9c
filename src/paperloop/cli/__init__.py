"""The command line. Commands import what they need when they run, so that --help is quick."""

import atexit
import gc
import logging
import os
import signal
import sys

import typer

from paperloop.cli import bench_model, chat, compare, doctor, experiment, mcp, read, resume, run, runs, search, verify
from paperloop.cli.output import Progress, fail
from paperloop.errors import PaperloopError, explain
from paperloop.progress import log

app = typer.Typer(
    help="A local-first research agent whose every sentence leads to a page.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (run, resume, verify, search, read, experiment, runs, compare, chat, mcp, bench_model, doctor):
    app.command(module.__name__.rpartition(".")[2].replace("_", "-"))(module.command)


def main() -> None:
    # Imports make many objects and no garbage. Collecting then, and at exit, is a third of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    log.addHandler(Progress())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app(prog_name="paperloop")
    except PaperloopError as error:
        fail(str(error), error.exit_code)
    except OSError as error:
        fail(explain(error), 1)
