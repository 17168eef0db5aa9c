import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from paperloop.cli import flags
from paperloop.cli.output import printable, show
from paperloop.errors import PaperloopError
from paperloop.progress import say, warn


def command(
    run_dir: Annotated[Path | None, typer.Argument(help="A finished run to ask follow-up questions about.")] = None,
    source: flags.Sources = None,
    papers: flags.Papers = None,
    experiment: flags.Script = None,
    no_experiment: flags.NoExperiment = False,
    out: flags.Out = None,
    config: flags.Config = None,
    as_json: flags.Json = False,
) -> None:
    """Talk with the agent, a question a line. `exit` or Ctrl-D ends it."""
    from paperloop.chat_graph import build_chat_graph
    from paperloop.config import load
    from paperloop.research import steps
    from paperloop.research.conversation import Conversation
    from paperloop.research.folder import RunFolder

    chosen = {"search_api": ",".join(source or []), "papers": papers, "experiment": experiment, "output_dir": out}
    if run_dir and not source and not papers:  # a chat about a private run must not start searching online
        stored = RunFolder.open(run_dir).header()["settings"]
        chosen |= {name: stored.get(name) for name in ("search_api", "papers")}
    resolved = load(chosen | {"no_experiment": no_experiment or None}, config)
    graph, name, turns = build_chat_graph(resolved, from_run=run_dir), "", []
    for message in _lines():
        turn: Any = {"messages": [("user", message)], "chat_name": name}
        try:
            state = graph.invoke(turn)
        except PaperloopError as error:
            if not name:
                raise
            warn(str(error))
            continue
        name, reply = state["chat_name"], state["messages"][-1].text
        turns.append({"message": message, "reply": reply})
        if not as_json:
            print(printable(reply) + "\n", flush=True)
    if name:
        with steps.working(resolved, RunFolder.named(resolved.settings.output_dir, name)) as bench:
            Conversation(bench).write_up()
            say(f"The answers, with their pages: {bench.folder.path / 'report.html'}")
    if as_json:
        show(True, turns, "")


def _lines() -> Iterator[str]:
    while True:
        if sys.stdin.isatty():
            typer.echo("> ", nl=False, err=True)
        line = sys.stdin.readline()
        if not line or line.strip().lower().lstrip("/") in ("exit", "quit"):
            return
        if line.strip():
            yield line.strip()
