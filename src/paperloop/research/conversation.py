"""A chat: the model picks tools, and the answer is built and checked as a report's claims are."""

import re
from pathlib import Path

from pydantic import BaseModel

from paperloop import files
from paperloop.config import Resolved
from paperloop.errors import SourceError
from paperloop.progress import say
from paperloop.records import Claim
from paperloop.report import render
from paperloop.report.model import Section
from paperloop.research import asks, design, experiment, findings, plan, read, search, steps, wording, write
from paperloop.research.folder import RunFolder
from paperloop.research.keywords import keywords
from paperloop.research.notebook import Finding
from paperloop.research.outline import varied
from paperloop.research.phrasing import Writer, quoted
from paperloop.research.workbench import Workbench
from paperloop.text import shorten

FORMAT = 1
MOST_STEPS = 4
MEMORY = 600  # characters
_WANTS_TEST = re.compile(
    r"\b(?:run|do|try) (?:an? |the |another )?(?:experiment|test|trial)|\btest (?:it|this|that|whether)", re.I
)
_WANTS_SEARCH = re.compile(
    r"\b(?:search|find|look) (?:for |me |up )?(?:\w+ ){0,2}(?:papers|sources|literature)|^search\b", re.I
)
_FOLLOWS_UP = re.compile(r"\b(?:it|its|they|them|their|that|this|these|those)\b|^(?:and|what about)\b", re.I)


class Session(BaseModel):
    """What stands in for the history."""

    format: int = FORMAT
    memory: str = ""
    subject: str = ""  # of the last message that named one
    message: str = ""
    question: str = ""  # the message, made to stand alone
    done: list[str] = []  # this turn's tools, with what each brought
    notes: list[Finding] = []
    searched: list[str] = []
    claims: list[Claim] = []


class Conversation:
    def __init__(self, bench: Workbench) -> None:
        self.bench, self.path = bench, bench.folder.path / "chat.json"
        self.session = (
            Session.model_validate(files.read_versioned(self.path, FORMAT)) if self.path.exists() else Session()
        )

    def save(self) -> None:
        files.write_json(self.path, self.session.model_dump(mode="json"))
        self.bench.save()

    def hear(self, message: str) -> None:
        bench, session, notebook = self.bench, self.session, self.bench.notebook
        session.message = shorten(message, 400)
        session.question, session.done, session.notes = self._standing_alone(session.message), [], []
        notebook.cycle += 1
        notebook.restated = session.question  # the steps rank and plan for this
        fits = bench.fit(session.question, [finding.quote for finding in notebook.findings], most=12)
        known = [f.model_copy(update={"fit": float(fit)}) for f, fit in zip(notebook.findings, fits, strict=True)]
        session.notes = sorted((f for f in known if f.fit >= findings.ANSWERS), key=lambda f: -f.fit)[:3]

    def _standing_alone(self, message: str) -> str:
        bench, session = self.bench, self.session
        subject = session.subject or " ".join(keywords(bench.notebook.topic, 2))
        if bench.notebook.cycle == 0 or not (_FOLLOWS_UP.search(message) or len(keywords(message)) < 2):
            session.subject = " ".join(keywords(message, 2))
            return message
        memory = session.memory or bench.notebook.topic[:MEMORY]
        rewritten = asks.stand_alone(bench.model, message, memory) if bench.trusts("claims") else None
        known = f"{memory} {message}"
        if (
            rewritten
            and not _FOLLOWS_UP.search(rewritten)
            and not wording.invention(rewritten, known, bench.library.encoders.is_common)
        ):
            return shorten(rewritten, 400)
        return f"{subject}: {message}"

    def choose(self) -> str:
        """A tool is offered once a turn, and a search once a question, so that nothing repeats."""
        bench, session = self.bench, self.session
        used = {entry.partition(":")[0] for entry in session.done}
        possible = {
            "search": session.question not in session.searched,
            "read": bool(bench.notebook.readings),
            "experiment": bool(bench.notebook.findings or bench.settings.experiment)
            and not bench.settings.no_experiment,
        }
        tools = [tool for tool, can in possible.items() if can and tool not in used]
        if not tools or len(session.done) >= MOST_STEPS:
            return "answer"
        if bench.trusts("tool"):
            notes = [shorten(finding.quote, 240) for finding in session.notes[:3]]
            chosen = asks.choose_tool(bench.model, session.question, notes, session.done, [*tools, "answer"])
            if chosen and (chosen != "answer" or session.notes or session.done):
                return chosen
        wishes = [
            ("search", bool(_WANTS_SEARCH.search(session.message))),
            ("experiment", bool(_WANTS_TEST.search(session.message))),
            ("read", "experiment" not in used),
            ("search", not session.notes and "experiment" not in used),
        ]
        return next((tool for tool, wished in wishes if wished and tool in tools), "answer")

    def use(self, tool: str) -> None:
        say(f"[{tool}]")
        outcome = {"search": self._search, "read": self._read, "experiment": self._experiment}[tool]()
        self.session.done.append(f"{tool}: {outcome}")

    def _search(self) -> str:
        bench, notebook = self.bench, self.bench.notebook
        notebook.wanted = plan.wanted_for(bench, self.session.question, both=True)
        for candidate in notebook.candidates:
            candidate.fit = None  # it was for another question
        try:
            search.search(bench)
        except SourceError as error:
            bench.warn(str(error))
            return "the search failed"
        self.session.searched = [*self.session.searched[-50:], self.session.question]
        count = len(notebook.shortlist)
        read.read_shortlist(bench)
        return f"{count} new papers, {self._read()}"

    def _read(self) -> str:
        bench, question = self.bench, self.session.question
        readable = {bench.folder.inside(r.paper.path): r for r in bench.notebook.readings if r.paper.path}
        documents = bench.library.ingest(list(readable))[0]
        likeliest = bench.library.likeliest(question, list(documents.values()))[:3]
        readings = [readable[path] for path, document in documents.items() if document in likeliest]
        found = read.consult(bench, question, readings, findings.CLEAR + 1)
        for reading in readings:
            if any(finding.evidence.source == reading.paper.id for finding in found):
                reading.verdict, reading.reason = "relevant", ""
        read.note(bench, found)
        self.session.notes = sorted([*self.session.notes, *found], key=lambda finding: -finding.fit)
        return f"{len(found)} notes"

    def _experiment(self) -> str:
        bench = self.bench
        planned = design.design(bench)
        if bench.settings.approve and planned.status == "planned":
            planned.status, planned.notes = (
                "skipped",
                ["A chat cannot ask for approval. Use `paperloop run --approve`."],
            )
        planned.cycle = bench.notebook.cycle
        bench.notebook.experiments.append(planned)
        while planned.status == "planned":
            experiment.carry_out(bench, planned)
        return planned.verdict or planned.status

    def answer(self) -> str:
        bench, session, notebook = self.bench, self.session, self.bench.notebook
        results = [item for item in notebook.experiments if item.cycle == notebook.cycle]
        ranked = [f.model_copy(update={"score": f.fit}) for f in session.notes if f.fit >= session.notes[0].fit - 3]
        chosen = [] if results else varied(bench, ranked, 3)
        writer, fluent = Writer(bench), bool(chosen) and bench.trusts("claims")
        claims = [
            (writer.paraphrase(f.evidence) if fluent else None)
            or quoted(f.evidence, notebook.paper(f.evidence.source), f.role)
            for f in chosen
        ]
        if fluent and (conclusion := writer.conclusion(session.question, [f.evidence for f in chosen])):
            claims.insert(0, conclusion)
        self._remember()
        session.claims += [claim for claim in claims if claim not in session.claims]
        notebook.completed = notebook.cycle
        return render.chat_reply(claims, [reading.paper for reading in notebook.readings], results)

    def _remember(self) -> None:
        session = self.session
        session.memory = f"{session.memory} Asked: {shorten(session.question, 160)}".strip()
        if len(session.memory) > MEMORY:
            older, _, latest = session.memory.rpartition(" Asked: ")
            summary = asks.summarize(self.bench.model, older) if self.bench.trusts("claims") else None
            session.memory = (
                f"{shorten(summary or 'Earlier: ' + ', '.join(keywords(older, 12)), MEMORY // 2)} Asked: {latest}"
            )

    def write_up(self) -> None:
        """Every answer so far as a report, so that `verify` and the HTML view work on a chat too."""
        claims = self.session.claims
        answers = Section(kind="answer", title="Answers", paragraphs=[[at] for at in range(len(claims))])
        write.publish(self.bench, write.assemble(self.bench, claims, [answers]))


def begin(resolved: Resolved, first_message: str, earlier: Path | None) -> RunFolder:
    """A chat has a folder of its own, and leaves the run that it starts from as it was."""
    source = RunFolder.open(earlier) if earlier else None
    folder = steps.start(resolved, source.load().topic if source else first_message, kind="chat")
    if source:
        old, new = source.load(), folder.load()
        for reading in old.readings:
            if reading.paper.path:
                files.link_or_copy(source.inside(reading.paper.path), folder.inside(reading.paper.path))
        new.readings, new.findings, new.queries, new.cycle = (old.readings, old.findings, old.queries, old.cycle)
        new.experiments = [item for item in old.experiments if item.status != "planned"]
        for part in ("artifacts", "code", "inputs"):
            for path in (p for p in (source.path / part).rglob("*") if p.is_file() and not p.is_symlink()):
                files.link_or_copy(path, folder.path / path.relative_to(source.path))
        folder.save(new)
    return folder
