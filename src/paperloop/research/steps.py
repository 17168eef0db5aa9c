"""Start a run, and take it one step on. A step runs only when the notebook says that it is next."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from paperloop import files
from paperloop.config import Resolved, is_remote
from paperloop.errors import PaperloopError, SourceError, UsageError, explain
from paperloop.llm.connect import connect
from paperloop.progress import say, warn
from paperloop.records import Experiment
from paperloop.report import render
from paperloop.research import apparatus, design, experiment, plan, read, reflect, search, write
from paperloop.research.folder import RunFolder
from paperloop.research.notebook import Notebook, Step
from paperloop.research.workbench import Workbench
from paperloop.sources import local
from paperloop.sources.arxiv import Arxiv
from paperloop.sources.registry import configured
from paperloop.text import clean, words

MAX_TOPIC = 10_000


def checked_topic(topic: object) -> str:
    if isinstance(topic, str) and len(topic) > MAX_TOPIC:
        raise UsageError(
            f"The topic has {len(topic)} characters and the limit is {MAX_TOPIC}. Give long text with --papers."
        )
    if not isinstance(topic, str) or not words(topic):
        raise UsageError('The topic is empty. Give a question, such as "Why does dropout help?"')
    return clean(topic)


def start(resolved: Resolved, topic: object, kind: str = "run") -> RunFolder:
    """Refuse bad input and check the model before a folder is made."""
    settings, notebook = (resolved.settings, Notebook(topic=checked_topic(topic), warnings=list(resolved.warnings)))
    for message in resolved.warnings:
        warn(message)
    local.find(entry for entry in settings.papers if not is_remote(entry))
    configured(settings, Arxiv(settings))
    if settings.since and settings.until and settings.since > settings.until:
        raise UsageError(f"--since {settings.since} is after --until {settings.until}. Swap them.")
    if settings.experiment and not settings.no_experiment:
        apparatus.runner_for(settings, apparatus.require_script(settings.experiment))
    backend = connect(resolved)
    notebook.provider, notebook.model = backend.provider, backend.name
    try:
        folder = RunFolder.create(settings.output_dir, notebook, resolved.storable(), kind)
    except OSError as error:
        raise PaperloopError(explain(error)) from None
    say(f"Model {backend.name} ({backend.provider}); writing to {folder.path}")
    return folder


@contextmanager
def working(resolved: Resolved, folder: RunFolder) -> Iterator[Workbench]:
    """Hold the folder. A failure keeps what was saved, and says how to go on."""
    try:
        with folder.locked():
            yield Workbench(resolved, folder, folder.load())
    except (PaperloopError, OSError) as error:
        failure = PaperloopError(explain(error)) if isinstance(error, OSError) else error
        if folder.header()["kind"] == "run":
            failure.args = (f"{failure}\nThen continue with: paperloop resume {folder.path}",)
        raise failure from None


def advance(
    resolved: Resolved, folder: RunFolder, step: Step, action: Callable[[Workbench], Step] | None = None
) -> Notebook:
    with working(resolved, folder) as bench:
        if bench.notebook.step == step:
            say(f"[{step}]")
            try:
                following = (action or STEPS[step])(bench)
            except SourceError as error:
                _report_outage(bench, error)
                raise
            bench.usage_so_far()
            bench.notebook.step = following
            _write_views(bench)
            folder.save(bench.notebook)
        return bench.notebook


def _report_outage(bench: Workbench, error: SourceError) -> None:
    bench.save()
    report = write.assemble(bench, [], [])
    write.publish(bench, report.model_copy(update={"warnings": [*report.warnings, str(error)], "outage": str(error)}))


def _write_views(bench: Workbench) -> None:
    notebook, path = bench.notebook, bench.folder.path
    files.write(path / "notebook.md", render.notebook(notebook))
    lines = (reading.paper.model_dump_json() + "\n" for reading in notebook.readings)
    files.write(path / "papers" / "index.jsonl", "".join(lines))


def _planned(notebook: Notebook) -> Experiment | None:
    return next((item for item in notebook.experiments if item.status == "planned"), None)


def awaiting_approval(resolved: Resolved, folder: RunFolder) -> dict[str, Any] | None:
    """The plan and the script, as they will run."""
    with working(resolved, folder) as bench:
        if bench.notebook.step != "approve" or not (planned := _planned(bench.notebook)):
            return None
        source = apparatus.for_experiment(bench, planned).source.decode(errors="replace")
        shown = planned.model_dump(
            mode="json", include={"hypothesis", "route", "subject", "metric", "direction", "seeds"}
        )
        arms = {"baseline": planned.baseline.knobs, "variant": planned.variant.knobs}
        return {
            "question": "Run this experiment? Answer yes or no.",
            **shown,
            **arms,
            "sandbox": bench.sandbox.name,
            "script": source,
        }


def decide(bench: Workbench, approved: bool) -> Step:
    if planned := _planned(bench.notebook):
        planned.approved = approved
        if not approved:
            planned.status = "skipped"
            planned.notes.append("You declined it.")
    return "run_experiment"


def run_experiment(bench: Workbench) -> Step:
    notebook = bench.notebook
    while planned := _planned(notebook):
        if bench.settings.approve and not planned.approved:
            return "approve"
        experiment.carry_out(bench, planned)
        bench.save()
    this_cycle = [item for item in notebook.experiments if item.cycle == notebook.cycle]
    if this_cycle and this_cycle[-1].route == "code" and this_cycle[-1].status in ("failed", "timeout"):
        return "propose_experiment"  # this time with knobs
    notebook.completed = notebook.cycle
    if notebook.completed >= bench.settings.cycles:
        return "write_report"
    gained = any(item.cycle == notebook.cycle for item in (*notebook.readings, *notebook.findings))  # type: ignore[attr-defined]
    if gained or any(item.route for item in this_cycle):
        return "generate_queries"
    notebook.stopped = f"Cycle {notebook.cycle} found no new paper, finding or experiment, so the run stopped early."
    say(notebook.stopped)
    return "write_report"


STEPS: dict[Step, Callable[[Workbench], Step]] = {
    "generate_queries": plan.generate_queries,
    "search": search.search,
    "read_papers": read.read_papers,
    "reflect": reflect.reflect,
    "propose_experiment": design.propose_experiment,
    "run_experiment": run_experiment,
    "write_report": write.write_report,
}
