"""From the notebook to the report's files."""

from itertools import groupby

from paperloop import files
from paperloop.errors import UnreadableError
from paperloop.library import workers
from paperloop.progress import say
from paperloop.records import Claim, Evidence
from paperloop.report import render
from paperloop.report.model import Report, Section, Unused
from paperloop.research.notebook import Finding, Step
from paperloop.research.outline import Outline, outline
from paperloop.research.phrasing import Writer, quoted
from paperloop.research.workbench import Workbench

CONCLUSIONS = 4
PARAGRAPH = 4  # sentences


def write_report(bench: Workbench) -> Step:
    publish(bench, compose(bench))
    return "done"


def compose(bench: Workbench) -> Report:
    fluent = bool(bench.notebook.findings) and bench.trusts("claims")
    plan, writer = outline(bench, CONCLUSIONS if fluent else 0), Writer(bench)
    claims: list[Claim] = []

    def section(kind: str, title: str, findings: list[Finding], lead: Claim | None = None) -> Section:
        paragraphs = [[lead]] if lead else []
        for source, group in groupby(findings, key=lambda finding: finding.evidence.source):
            paper, paragraph = bench.notebook.paper(source), []
            for turn, finding in enumerate(group):
                paragraph.append(
                    worded.get(finding.quote) or quoted(finding.evidence, paper, finding.role, turn % PARAGRAPH)
                )
            paragraphs += [paragraph[start : start + PARAGRAPH] for start in range(0, len(paragraph), PARAGRAPH)]
        numbered = []
        for paragraph in paragraphs:
            numbered.append(list(range(len(claims), len(claims) + len(paragraph))))
            claims.extend(paragraph)
        return Section.model_validate({"kind": kind, "title": title, "paragraphs": numbered})

    body = [finding for findings in plan.sections.values() for finding in findings]
    worded, leads = _in_own_words(bench, writer, plan, body) if fluent else ({}, {})
    answer = leads.get("")
    sections = [section("answer", "Answer", [] if answer else plan.answer, answer)]
    for title, findings in plan.sections.items():
        rest = [finding for finding in findings if answer or finding not in plan.answer]
        sections += [section("findings", title, rest, leads.get(title))] if rest else []
    sections.append(section("disagreement", "Where the papers disagree", plan.disagreement))
    sections.append(section("open", "What is still open", plan.left_open))
    if writer.refused:
        bench.warn(f"{writer.refused} of the model's sentences failed the check twice, and were quoted or left out.")
    return assemble(bench, claims, sections)


def _in_own_words(
    bench: Workbench, writer: Writer, plan: Outline, body: list[Finding]
) -> tuple[dict[str, Claim | None], dict[str, Claim | None]]:
    """Paraphrases by quote, and conclusions by heading, with the answer's under the empty one."""
    say(f"  rewording and checking {len(body)} findings")
    paraphrases = bench.each(lambda finding: writer.paraphrase(finding.evidence), body)

    def conclusion(question: str, ranked: list[Finding]) -> Claim | None:
        return writer.conclusion(question, [f.evidence for f in ranked[: 8 if bench.trusts("judge") else 4]])

    leads = {"": conclusion(bench.notebook.focus, [*plan.answer, *plan.next_best])}
    # The entailment model passes few conclusions, so those for each section wait for a model that can judge.
    for title, findings in list(plan.sections.items())[: CONCLUSIONS - 1] if bench.trusts("judge") else []:
        if len({finding.evidence.source for finding in findings}) > 1 and len(plan.sections) > 1:
            ranked = sorted(findings, key=lambda f: -f.score - 0.5 * f.fit)
            leads[title] = conclusion(f"On “{bench.notebook.focus}”: {title}", ranked)
    return dict(zip((finding.quote for finding in body), paraphrases, strict=True)), leads


def assemble(bench: Workbench, claims: list[Claim], sections: list[Section]) -> Report:
    notebook = bench.notebook
    experiments = [experiment for experiment in notebook.experiments if experiment.status != "planned"]
    cited = [item.source for holder in (*claims, *experiments) for item in holder.evidence]  # type: ignore[attr-defined]
    unused = [
        Unused(id=r.paper.id, title=r.paper.title, reason=r.reason or "relevant, but others said it better")
        for r in notebook.readings
        if r.paper.id not in cited
    ]
    unread = [c.paper.id for c in notebook.candidates if c.named or c.paper.origin == "local"]
    if unread:
        bench.warn(f"Some papers that you gave were not read, such as {unread[0]}. Raise --max-papers or --cycles.")
    return Report(
        topic=notebook.topic,
        cycles=notebook.completed,
        stopped=notebook.stopped,
        model=f"{notebook.model} ({notebook.provider})",
        trusted=notebook.trusted,
        queries=list(dict.fromkeys(query.text for query in notebook.queries)),
        warnings=notebook.warnings,
        sources=[notebook.paper(source) for source in dict.fromkeys(cited)],
        unused=unused,
        claims=claims,
        sections=sections,
        gaps=[q.text for q in notebook.questions if q.origin != "topic" and not q.answered][-5:],
        experiments=experiments,
        usage=notebook.usage,
    )


def publish(bench: Workbench, report: Report) -> None:
    pictures = {item.quote: _picture(bench, item) for item in report.evidence}
    report.usage = bench.usage_so_far()
    for name, content in render.everything(report, pictures).items():
        files.write(bench.folder.path / name, content)


def _picture(bench: Workbench, evidence: Evidence) -> str | None:
    path = bench.notebook.paper(evidence.source).path
    try:
        return (
            workers.call("picture", str(bench.folder.inside(path)), evidence.page, evidence.quote)
            if path and evidence.page
            else None
        )
    except UnreadableError:
        return None
