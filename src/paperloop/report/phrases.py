"""The sentences that code writes, shared by the Markdown and the HTML."""

from paperloop.records import Arm, Experiment, Paper
from paperloop.report.model import Report

SYNTHESIS = "The writer's conclusion:"
NO_EVIDENCE = "No evidence was found, so this report has no findings. What was tried is listed below."
NO_DISAGREEMENT = "No direct contradiction was detected among the passages above."
DISAGREEMENT = "These passages point in opposite directions. Their settings may differ, so compare the pages."
GAPS = "The model raised these questions, and no passage read answers them:"
NOTHING_OPEN = "The passages read name no open problem, and the model raised none."
THANKS = "Thank you to arXiv for use of its open access interoperability."
_SKILLS = {
    "relevance": "judging relevance",
    "evidence": "picking evidence",
    "claims": "paraphrasing",
    "judge": "checking claims",
    "tool": "choosing tools",
    "experiment": "choosing experiments",
    "code": "writing code",
}


def number(value: float) -> str:
    return f"{value:.4g}"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def knobs(arm: Arm) -> str:
    return ", ".join(f"{name}={value}" for name, value in arm.knobs.items()) or "defaults"


def heading(experiment: Experiment) -> str:
    outcome = experiment.verdict or {"ok": "no verdict"}.get(experiment.status, experiment.status)
    return f"Cycle {experiment.cycle}: {experiment.change or 'no experiment'} ({outcome})"


def setting(experiment: Experiment) -> str:
    labels = [
        experiment.scale,
        *["model-written code"] * (experiment.route == "code"),
        *["synthetic data"] * experiment.synthetic,
    ]
    device = f"; on {experiment.device}, peak memory {experiment.peak_memory_mb} MB" if experiment.device else ""
    return "; ".join(labels) + device + "."


def verdict(experiment: Experiment) -> str:
    if not (experiment.verdict and experiment.interval and experiment.confidence):
        return ""
    low, high = map(number, experiment.interval)
    better, worse = ("lower", "higher") if experiment.direction == "min" else ("higher", "lower")
    outcome = {
        "supported": f"Supported at this scale: the variant's {experiment.metric} was {better}, which is better.",
        "refuted": f"Refuted at this scale: the variant's {experiment.metric} was {worse}, which is worse.",
        "inconclusive": f"Inconclusive: there was no detectable difference in {experiment.metric}.",
    }[experiment.verdict]
    return (
        f"{outcome} Variant minus baseline is {number(experiment.difference or 0)} "
        f"({100 * experiment.confidence:.3g}% interval {low} to {high}, {len(experiment.seeds)} shared seeds). "
        "This holds for the setting above only; it neither confirms nor refutes a paper."
    )


def reference(paper: Paper) -> str:
    authors = ", ".join(paper.authors[:3]) + (" et al" if len(paper.authors) > 3 else "")
    where = {"arxiv": f"arXiv:{paper.id}", "local": paper.id, "web": "Web page"}[paper.origin]
    basis = {"full text": "", "OCR": "A scan, read by OCR"}.get(paper.basis, f"Only its {paper.basis} was read")
    return ". ".join(part.rstrip(".") for part in (authors, paper.published[:4], where, basis) if part) + "."


def method(report: Report) -> list[str]:
    usage, kinds = report.usage, [claim.kind for claim in report.claims]
    groups = {
        label: ", ".join(_SKILLS[skill] for skill, passed in report.trusted.items() if passed == wanted)
        for label, wanted in (("It passed the short test for", True), ("It was not trusted with", False))
    }
    cycles = count(report.cycles, "cycle")
    read = count(len(report.sources) + len(report.unused), "source")
    return [
        " ".join([f"Model: {report.model}.", *(f"{label} {skills}." for label, skills in groups.items() if skills)]),
        f"{cycles}; {read} examined and {len(report.sources)} cited. {report.stopped or ''}".strip(),
        f"Claims: {count(kinds.count('quote'), 'quote')}, {count(kinds.count('paraphrase'), 'checked paraphrase')} "
        f"and {count(kinds.count('synthesis'), 'conclusion')} of the writer's.",
        f"{count(usage.llm_calls, 'model call')}, {usage.prompt_tokens:,} prompt and {usage.completion_tokens:,} "
        f"generated tokens; {usage.seconds:.0f} s in all, of which the model took {usage.model_seconds:.0f} s "
        f"and trials {usage.trial_seconds:.0f} s.",
    ]
