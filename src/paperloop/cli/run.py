from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from paperloop.cli import flags
from paperloop.cli.output import printable, show
from paperloop.errors import PaperloopError, UsageError
from paperloop.progress import say, warn

if TYPE_CHECKING:
    from paperloop.config import Resolved


def command(
    question: Annotated[str | None, Argument(metavar="TOPIC", help="The research question.")] = None,
    topic: Annotated[str | None, Option(help="The same, as a flag.")] = None,
    cycles: Annotated[int | None, Option(metavar="N", help="Rounds of research. [default: 3]")] = None,
    max_papers: Annotated[int | None, Option(metavar="N", help="New papers a cycle. [default: 5]")] = None,
    source: flags.Sources = None,
    papers: flags.Papers = None,
    since: flags.Since = None,
    until: flags.Until = None,
    category: flags.Categories = None,
    experiment: flags.Script = None,
    no_experiment: flags.NoExperiment = False,
    metric: Annotated[str | None, Option(metavar="NAME:min|max", help="What your script is judged on.")] = None,
    python: flags.Python = None,
    data: flags.Data = None,
    lab_minutes: Annotated[float | None, Option(metavar="N", help="Time for all trials. [default: 30]")] = None,
    approve: Annotated[bool, Option("--approve", help="Show each plan and script, and wait for a yes.")] = False,
    out: flags.Out = None,
    config: flags.Config = None,
    as_json: flags.Json = False,
) -> None:
    """Research a question and write a cited report."""
    from paperloop.config import load

    if question and topic:
        raise UsageError("Give the topic once: in quotes, or with --topic.")
    if experiment and no_experiment:
        raise UsageError("--experiment and --no-experiment contradict each other. Drop one.")
    chosen = {
        "cycles": cycles,
        "max_papers": max_papers,
        "search_api": ",".join(source or []),
        "papers": papers,
        "since": since,
        "until": until,
        "categories": category,
        "experiment": experiment,
        "no_experiment": False if experiment else no_experiment or None,
        "metric": metric,
        "python": python,
        "data": data,
        "lab_minutes": lab_minutes,
        "approve": approve or None,
        "output_dir": out,
    }
    drive(load(chosen, config), question or topic or "", None, as_json)


def drive(resolved: "Resolved", topic: str, resume: Path | None, as_json: bool) -> None:
    """Take the graph to its end, answering its interrupts, and print the report."""
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command

    from paperloop.graph import build_graph
    from paperloop.report import model

    graph = build_graph(resolved, resume=resume, checkpointer=InMemorySaver())
    thread: Any = {"configurable": {"thread_id": "cli"}}
    try:
        result = graph.invoke({"research_topic": topic}, thread, durability="sync")
        while waiting := result.get("__interrupt__"):
            answer = "yes" if confirmed(waiting[0].value, result["run_dir"]) else "no"
            result = graph.invoke(Command(resume=answer), thread, durability="sync")
    except KeyboardInterrupt:
        if started := graph.get_state(thread).values.get("run_dir"):
            warn(f"Stopped. Continue with: paperloop resume {started}")
        raise
    folder = Path(result["run_dir"])
    report = model.load(folder)
    show(as_json, {"run_dir": str(folder), **report.model_dump(mode="json")}, result["running_summary"])
    if not report.claims:
        warn(f"No evidence was found. Reword the question, or give your own files with --papers. See {folder}")
        raise typer.Exit(1)
    say(f"Report: {folder / 'report.html'}")


def confirmed(plan: dict[str, Any], run_dir: str) -> bool:
    details = [f"{name}: {value}" for name, value in plan.items() if name not in ("script", "question")]
    typer.echo(printable("\n".join([plan["script"], *details, plan["question"]])), err=True)
    try:
        return input().strip().lower() in ("y", "yes")
    except EOFError:
        raise PaperloopError(f"--approve needs an answer. In a terminal, run: paperloop resume {run_dir}") from None
