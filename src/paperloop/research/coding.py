"""Experiments whose code the model writes: plan, draft and repair."""

from itertools import islice

from paperloop import files
from paperloop.lab import honesty, sandbox
from paperloop.lab.benches import benches
from paperloop.progress import say
from paperloop.records import Arm, Experiment
from paperloop.research import apparatus, asks, wording
from paperloop.research.workbench import Workbench
from paperloop.text import clean

MOST_DRAFTS = 3
MOST_FAILURES = 2  # experiments, after which the run keeps to knobs


def plan(bench: Workbench) -> Experiment | None:
    """None sends the caller on to knobs."""
    notebook, settings = bench.notebook, bench.settings
    failed = [e for e in notebook.experiments if e.route == "code" and e.status in ("failed", "timeout")]
    if len(failed) >= MOST_FAILURES or any(e.cycle == notebook.cycle for e in failed) or not bench.trusts("judge"):
        return None
    if not bench.sandbox.isolates:
        bench.warn(f"With no sandbox, the model may not write experiments. {sandbox.HOW_TO_GET_ONE}.")
        return None
    if not bench.trusts("code"):
        return None
    bases = {name: built_in.scale for name, built_in in benches().items()}
    bases = {settings.experiment.name: "the user's own script"} if settings.experiment else bases
    claims = notebook.best_findings()[:10]
    reply = asks.plan_code(
        bench.model,
        question=" ".join([notebook.focus, *[q.text for q in notebook.questions if q.origin == "gap"][-1:]]),
        notes=[finding.quote for finding in claims],
        bases=[f'"{name}" ({about})' for name, about in bases.items()],
        data=_data_listing(bench),
        tried=[f"{e.change}: {e.verdict or e.status}" for e in notebook.experiments if e.change][-4:],
    )
    if not reply or not reply.testable:
        return None
    hypothesis, change = clean(reply.hypothesis), clean(reply.change)[:120]
    evidence = claims[reply.note - 1].evidence if 1 <= reply.note <= len(claims) else None
    is_common = bench.library.encoders.is_common
    if (
        not evidence
        or not wording.is_sentence(hypothesis)
        or any(wording.invention(text, notebook.known_text(), is_common) for text in (hypothesis, change))
        or bench.library.closeness(hypothesis, [evidence.quote])[0] < 0.25
        or change in {e.change for e in notebook.experiments}
    ):
        bench.warn("The model's plan for a script repeated a test or did not follow from the papers, and was left out.")
        return None
    subject = reply.start_from if reply.start_from in bases else "new"
    built_in = benches().get(subject)
    if built_in and built_in.needs and not apparatus.prepare_inputs(bench, built_in.needs):
        subject = "new"
    experiment = Experiment(
        cycle=notebook.cycle,
        hypothesis=hypothesis,
        change=change,
        evidence=[evidence],
        route="code",
        subject=subject,
        scale="a small new script" if subject == "new" else f"a patched copy of {bases[subject]}",
        synthetic=reply.synthetic_data,
        metric=reply.metric,
        direction=reply.direction,
        seeds=list(range(settings.seeds)),
        baseline=Arm(knobs={"variant": "baseline"}),
        variant=Arm(knobs={"variant": "variant"}),
    )
    if draft(bench, experiment):
        return experiment
    notebook.experiments.append(experiment)
    return None


def draft(bench: Workbench, experiment: Experiment, fault: str = "") -> bool:
    """Write or repair the script until it passes the checks that need no run. Every version is kept."""
    metric = experiment.metric or ""
    while len(experiment.drafts) < MOST_DRAFTS:
        say(f"  {'repairing' if fault else 'writing'} the script")
        last = bench.folder.code(experiment.script).read_text() if fault else ""
        goal = f"{experiment.hypothesis} The variant differs in this: {experiment.change}."
        source = asks.write_script(
            bench.model, goal, metric, _base(bench, experiment), _data_listing(bench), last, fault
        )
        if source is None:
            experiment.notes.append("The model wrote no script.")
            break
        code = source.encode(errors="replace")
        experiment.script, experiment.approved = apparatus.code_digest(code), False
        files.write(bench.folder.code(experiment.script), code)
        experiment.drafts.append(experiment.script)
        if not (objection := honesty.objection(source, metric)):
            reads_data = any(sign in source for sign in ("load_", "PAPERLOOP_DATA", "args.data"))
            experiment.synthetic |= "make_" in source or (experiment.subject == "new" and not reads_data)
            return True
        fault = ": ".join(objection)
        experiment.notes.append(f"Draft {len(experiment.drafts)} was refused ({objection[0]}).")
    experiment.status = "failed"
    return False


def _base(bench: Workbench, experiment: Experiment) -> str:
    script = bench.settings.experiment
    if script and experiment.subject == script.name:
        return files.read_text(script)
    if built_in := benches().get(experiment.subject):
        head, _, rest = built_in.source.decode().partition("BENCH = {")
        return head + rest.partition("\n}\n")[2]
    return ""


def _data_listing(bench: Workbench) -> str:
    data = bench.settings.data
    return ", ".join(sorted(clean(path.name) for path in islice(data.glob("[!.]*"), 20))) if data else ""
