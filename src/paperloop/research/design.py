"""Turn a gap or a claim into a plan: which knob of which script to change, and what is predicted."""

import ast
import re
from contextlib import suppress
from dataclasses import dataclass

from paperloop.lab import stats
from paperloop.lab.benches import Bench, Change, benches
from paperloop.lab.knobs import Knob, Value
from paperloop.progress import say
from paperloop.records import Arm, Direction, Experiment
from paperloop.research import apparatus, asks, coding, wording
from paperloop.research.notebook import Finding, Notebook, Step
from paperloop.research.workbench import Workbench
from paperloop.settings import Settings
from paperloop.text import overlap, shorten, terms

OFFERED = 4


@dataclass
class Option:
    label: str
    plan: Experiment
    finding: Finding | None
    worth: float


def propose_experiment(bench: Workbench) -> Step:
    notebook, settings = bench.notebook, bench.settings
    if settings.no_experiment:
        return "run_experiment"
    plan = design(bench)
    plan.cycle = notebook.cycle
    after_code = notebook.experiments and notebook.experiments[-1].route == "code"
    if plan.status == "planned" or after_code or not any(e.notes == plan.notes for e in notebook.experiments):
        notebook.experiments.append(plan)
    say(f"  hypothesis: {plan.hypothesis}" if plan.status == "planned" else f"  no experiment: {plan.notes[0]}")
    return "approve" if plan.status == "planned" and settings.approve else "run_experiment"


def design(bench: Workbench) -> Experiment:
    notebook, settings = bench.notebook, bench.settings
    if notebook.usage.trial_seconds >= settings.lab_minutes * 60 - 1 and notebook.experiments:
        return _skipped(f"The {settings.lab_minutes:g} lab minutes are spent. Raise --lab-minutes for more.")
    # The user's script runs as it is before any model may patch it.
    script_first = settings.experiment and not any(e.route == "script" for e in notebook.experiments)
    if not script_first and notebook.findings and (plan := coding.plan(bench)):
        return plan
    options = _script_options(bench) if settings.experiment else _bench_options(bench)
    tried = [(e.subject, {_key(e.baseline), _key(e.variant)}) for e in notebook.experiments]
    fresh = [o for o in options if (o.plan.subject, {_key(o.plan.baseline), _key(o.plan.variant)}) not in tried]
    # Asking the same thing again from another baseline teaches less than a new change does.
    fresh = [o for o in fresh if o.label not in {e.change for e in notebook.experiments}]
    if fresh:
        return _choose(bench, sorted(fresh, key=lambda option: -option.worth)[:OFFERED])
    if any(e.route in ("bench", "script") for e in notebook.experiments):
        return _skipped("Every change that bears on the papers read has been tried.")
    if not notebook.findings:
        return _skipped("No evidence was found, so there is no claim to test.")
    return _skipped("No built-in bench can test what these papers claim. Give your own script with --experiment.")


def _skipped(reason: str) -> Experiment:
    return Experiment(status="skipped", notes=[reason])


def _key(arm: Arm) -> str:
    return str(sorted(arm.knobs.items()))


def _choose(bench: Workbench, options: list[Option]) -> Experiment:
    notebook, chosen, hypothesis = bench.notebook, options[0], ""
    gaps = [question.text for question in notebook.questions if question.origin == "gap" and not question.answered]
    if chosen.plan.variant.knobs:
        # A model that cannot pick the fitting change only words the best one.
        offered = options if len(options) > 1 and bench.trusts("experiment") else options[:1]
        notes = list(dict.fromkeys(shorten(o.finding.quote, 260) for o in offered if o.finding))
        question, metric = " ".join([notebook.focus, *gaps[-1:]]), chosen.plan.metric or "the script's metric"
        if reply := asks.choose_change(bench.model, question, notes, [o.label for o in offered], metric):
            chosen, hypothesis = next(o for o in options if o.label == reply[0]), reply[1]
    plan = chosen.plan
    plan.change, plan.evidence = chosen.label, [chosen.finding.evidence] if chosen.finding else []
    if not plan.variant.knobs:
        plan.hypothesis = "None: the script has no option to vary, so it runs once."
    elif _is_hypothesis(bench, hypothesis, chosen):
        plan.hypothesis = hypothesis
    else:
        plan.hypothesis = f"Using {chosen.label} improves {plan.metric or 'the result'}."
    return plan


def _is_hypothesis(bench: Workbench, text: str, option: Option) -> bool:
    """It names the change, predicts a gain, and is neither invented nor lifted from the paper."""
    known, quote = (
        f"{bench.notebook.topic} {option.label} {option.plan.metric}",
        option.finding.quote if option.finding else "",
    )
    return bool(
        wording.is_sentence(text)
        and len(text) < 240
        and overlap(text, option.label) == 1
        and wording.comparisons(text) & {"better", "more"}
        and not (wording.NEGATION.search(text) or wording.DANGLING.search(text) or "worse" in wording.comparisons(text))
        and not wording.is_near_copy(text, quote)
        and not wording.invented_numbers(text, known)
        and not wording.invention(text, f"{known} {quote}", bench.library.encoders.is_common)
    )


def carried(notebook: Notebook, subject: str) -> dict[str, Value]:
    """The knobs of the best arm so far, judged on validation data only."""
    earlier = [e for e in notebook.experiments if e.subject == subject and e.route != "code" and e.status == "ok"]
    scored = [
        (arm.validation * (1 if e.direction == "max" else -1), arm.knobs)
        for e in earlier
        for arm in (e.baseline, e.variant)
        if arm.validation is not None
    ]
    return dict(max(scored, key=lambda pair: pair[0])[1]) if scored else {}


def _arms(
    declared: dict[str, Knob], base: dict[str, Value], name: str, old: Value | None, new: Value
) -> dict[str, Arm]:
    rest = {key: value for key, value in base.items() if value != declared[key].default or declared[key].required}
    rest.pop(name, None)
    return {
        "baseline": Arm(knobs=rest | ({} if old is None else {name: old})),
        "variant": Arm(knobs=rest | {name: new}),
    }


def fitting(notebook: Notebook) -> list[Bench]:
    """The benches that speak to the question, or to the title of its best paper."""
    best = [reading.paper.title for reading in notebook.relevant[:1] if reading.fit > 5]
    return [bench for bench in benches().values() if re.search(bench.topics, " ".join([notebook.focus, *best]), re.I)]


def _bench_options(bench: Workbench) -> list[Option]:
    notebook, options = bench.notebook, {}
    asked = " ".join(question.text for question in notebook.questions if not question.answered)
    for built_in in fitting(notebook):
        if built_in.needs and not apparatus.prepare_inputs(bench, built_in.needs):
            continue
        base = carried(notebook, built_in.name)
        papers = {r.paper.id for r in notebook.relevant if re.search(built_in.field, r.paper.summary, re.I)}
        claims = [finding for finding in notebook.best_findings() if finding.evidence.source in papers]
        for change in built_in.changes:
            old = (
                base.get(change.knob, built_in.knobs[change.knob].default) if change.against is None else change.against
            )
            named = _named(built_in, change.knob, notebook.focus)
            if len(named) > 1 and change in named:  # "Is A as good as B?" is tested by A against B
                old = named[1].value
            about = [finding for finding in claims if re.search(change.mention, finding.quote, re.I)]
            if not about or old == change.value or change.label in options:
                continue
            finding = max(about, key=lambda f: _testability(f, notebook))
            plan = Experiment(
                route="bench",
                subject=built_in.name,
                script=apparatus.code_digest(built_in.source),
                scale=built_in.scale,
                metric=built_in.metric,
                direction=built_in.direction,
                seeds=list(range(bench.settings.seeds)),
            ).model_copy(update=_arms(built_in.knobs, base, change.knob, old, change.value))
            bonus = sum(n for n, text in ((5, notebook.focus), (2, asked)) if re.search(change.mention, text, re.I))
            options[change.label] = Option(change.label, plan, finding, finding.score + bonus)
    return list(options.values())


def _named(built_in: Bench, knob: str, question: str) -> list[Change]:
    """The changes to one knob that the question names, in its order."""
    found = [(re.search(change.mention, question, re.I), change) for change in built_in.changes if change.knob == knob]
    places = [(match.start(), change) for match, change in found if match]
    return [change for _, change in sorted(places, key=lambda place: place[0])]


def _testability(finding: Finding, notebook: Notebook) -> float:
    """A passage that predicts a difference, and has not prompted an experiment yet."""
    used = any(finding.evidence in experiment.evidence for experiment in notebook.experiments)
    return finding.score + 2 * bool(wording.comparisons(finding.quote)) - 3 * used - 2 * (finding.role == "limit")


def stated_metric(settings: Settings) -> tuple[str, Direction] | None:
    name, _, direction = (settings.metric or "").rpartition(":")
    return (name, "min" if direction == "min" else "max") if name else None


def _script_options(bench: Workbench) -> list[Option]:
    notebook, settings = bench.notebook, bench.settings
    assert settings.experiment
    rig = apparatus.for_script(settings, settings.experiment)
    name = settings.experiment.name
    settled = next(
        ((e.metric, e.direction) for e in notebook.experiments if e.route == "script" and e.status == "ok"), None
    )
    metric, direction = stated_metric(settings) or settled or stats.usual_metric(_keys_in(rig.source)) or (None, None)
    seeds = list(range(settings.seeds)) if "seed" in rig.knobs else []
    blank = Experiment(
        route="script", subject=name, script=rig.digest, scale=f"your script {name}", metric=metric, direction=direction
    )
    needed = {k.name: k.choices[0] for k in rig.knobs.values() if k.required and k.choices and k.accepts(k.choices[0])}
    base, options = needed | carried(notebook, name), []
    for knob in rig.knobs.values():
        old = base.get(knob.name, knob.default)
        for new in knob.alternatives(old)[:8]:
            arms = _arms(rig.knobs, base, knob.name, old if old is not None and knob.accepts(old) else None, new)
            words = f"{knob.name.replace('_', ' ')} {new if isinstance(new, str) else ''} {knob.help}"
            finding, worth = _closest(bench, words, new)
            plan = blank.model_copy(update={**arms, "seeds": seeds}, deep=True)
            options.append(Option(f"{knob.name}={new}", plan, finding, worth))
    return options or [Option("no change", blank, None, 0)]


def _closest(bench: Workbench, words: str, value: Value) -> tuple[Finding | None, float]:
    """The finding that a knob bears on, if any, and how near the knob is to it and to the topic."""
    notebook = bench.notebook
    closeness = bench.library.closeness(words, [notebook.focus, *(finding.quote for finding in notebook.findings)])
    named = [isinstance(value, str) and bool(set(terms(value)) & set(terms(f.quote))) for f in notebook.findings]
    scores = [float(close) + 0.2 * mention for close, mention in zip(closeness[1:], named, strict=True)]
    best = max(scores, default=0)
    return notebook.findings[scores.index(best)] if best > 0.2 else None, best + float(closeness[0])


def _keys_in(source: bytes) -> list[str]:
    """Names that the script may give its metrics, so that one is on record before anything runs."""
    with suppress(SyntaxError, ValueError):
        keys = (key for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Dict) for key in node.keys)
        return [key.value for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str)]
    return []
