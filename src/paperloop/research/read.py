"""Fetch and read the shortlisted papers, and judge each one."""

from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path

from paperloop.errors import SourceError
from paperloop.library.store import Document
from paperloop.progress import say
from paperloop.records import Paper
from paperloop.research import asks, findings
from paperloop.research.notebook import Candidate, Finding, Reading, Step
from paperloop.research.workbench import Workbench
from paperloop.sources.web import Web
from paperloop.text import overlap

DOUBTFUL = 0.5
KIN = 0.68


def read_papers(bench: Workbench) -> Step:
    read_shortlist(bench)
    notebook = bench.notebook
    for question in notebook.questions:
        if question.origin != "topic" and not question.answered:
            # A question waiting its turn is tried on this cycle's papers; a pursued one on all of the best.
            readings = [r for r in notebook.relevant if notebook.cycle in (r.cycle, question.pursued)][:4]
            answers = consult(bench, question.text, readings, findings.ANSWERS)
            question.answered = bool(answers)
            note(bench, answers)
    return "reflect"


def read_shortlist(bench: Workbench) -> None:
    """One thread downloads and parses ahead, while this one ranks sentences."""
    notebook, ahead = bench.notebook, ThreadPoolExecutor(1)
    try:
        jobs = [(c, ahead.submit(copy_context().run, _obtain, bench, c.paper)) for c in notebook.shortlist]
        for candidate, job in jobs:
            paper, document, cause = job.result()
            if document:
                reading = _judge(bench, candidate, paper, document)
                for remark in [*document.notes, *([f"only its {paper.basis} was read, as {cause}"] if cause else [])]:
                    bench.warn(f"{paper.id}: {remark}.")
            else:
                reading = Reading(paper=paper, cycle=notebook.cycle, verdict="unreadable", reason=cause)
                bench.warn(f"Skipped {paper.id}: {cause}.")
            notebook.readings.append(reading)
            notebook.shortlist.remove(candidate)
            bench.save()
            say(f"  {reading.verdict}: {paper.title} ({paper.id})")
    finally:
        ahead.shutdown(wait=False, cancel_futures=True)


def consult(bench: Workbench, question: str, readings: list[Reading], least: float) -> list[Finding]:
    """What papers already read say on one question, the best first."""
    papers = {bench.folder.inside(r.paper.path): r.paper for r in readings if r.paper.path}
    documents = bench.library.ingest(list(papers))[0]
    found = [f for path, d in documents.items() for f in findings.for_question(bench, question, papers[path], d, least)]
    return sorted(found, key=lambda finding: -finding.fit)[:4]


def note(bench: Workbench, found: list[Finding]) -> None:
    for finding in found:
        same_paper = (f for f in bench.notebook.findings if f.evidence.source == finding.evidence.source)
        if twin := next((f for f in same_paper if overlap(f.quote, finding.quote) > 0.7), None):
            twin.question = twin.question or finding.question
        else:
            bench.notebook.findings.append(finding)


def _obtain(bench: Workbench, paper: Paper) -> tuple[Paper, Document | None, str]:
    """The paper as kept in the run folder, its document, and why its full text could not be had."""
    cause = ""
    if paper.origin != "web" or bench.settings.fetch_full_page or not paper.summary:
        try:
            path = _fetch(bench, paper)
            documents, skipped = bench.library.ingest([path])
            if document := documents.get(path):
                title = (document.title or paper.title) if paper.title == paper.url else paper.title
                kept = {
                    "path": bench.folder.keep(paper, path),
                    "title": title,
                    "summary": paper.summary or document.opening,
                }
                return (paper.model_copy(update=kept | {"basis": "OCR" if document.ocr else "full text"}), document, "")
            cause = skipped[path]
            if paper.origin != "local":
                path.unlink(missing_ok=True)
        except SourceError as error:
            cause = str(error)
    if paper.origin == "local" or not paper.summary:
        return paper.model_copy(update={"path": None}), None, cause
    relative = bench.folder.keep(paper, paper.summary)
    basis = "abstract" if paper.origin == "arxiv" else "snippet"
    document = bench.library.ingest([bench.folder.inside(relative)])[0].get(bench.folder.inside(relative))
    return paper.model_copy(update={"path": relative, "basis": basis}), document, cause


def _fetch(bench: Workbench, paper: Paper) -> Path:
    if paper.origin == "local":
        return Path(paper.path or "")
    if paper.origin == "arxiv":
        return bench.arxiv.fetch(paper)
    return next((source for source in bench.sources if source.name == "mcp"), Web(bench.settings)).fetch(paper)


def _is_kin(bench: Workbench, paper: Paper) -> bool:
    """Whether it is on much the same subject as a paper that clearly answers."""
    clear = [reading.paper.gist for reading in bench.notebook.relevant if reading.fit >= findings.CLEAR]
    return bool(bench.library.closeness(paper.gist, clear).max(initial=0) >= KIN)


def _judge(bench: Workbench, candidate: Candidate, paper: Paper, document: Document) -> Reading:
    """Ranking settles the clear cases either way. A trusted model settles the doubtful ones."""
    notebook, paper_fit = bench.notebook, candidate.fit or 0
    found = findings.for_topic(bench, paper, document)
    closest = sorted(found, key=lambda finding: -finding.fit)
    fit = max(paper_fit, closest[0].fit - 1) if found else 0
    # Beside a paper that is squarely on the topic, a passing mention is not enough.
    bar = max(findings.CLEAR, max((reading.fit for reading in notebook.relevant), default=0) - 6)
    relevant = bool(found) and fit >= bar
    reason = "nothing in it answers the question" if found else "it has no sentence that can be quoted"
    if found and not relevant and fit >= DOUBTFUL:
        if candidate.named or _is_kin(bench, paper):
            relevant = True
        elif bench.trusts("relevance"):
            relevant = bool(asks.is_relevant(bench.model, notebook.focus, paper.title, [f.quote for f in closest[:3]]))
    if relevant:
        note(bench, [findings.weighed(finding, paper_fit, fit) for finding in found])
    verdict = {"verdict": "relevant"} if relevant else {"verdict": "rejected", "reason": reason}
    return Reading.model_validate({"paper": paper, "cycle": notebook.cycle, "fit": fit, **verdict})
