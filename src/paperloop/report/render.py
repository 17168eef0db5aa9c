"""The report's files. Every value passes through its format's escape, so text stays text."""

import base64
import re
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from paperloop.records import Claim, Evidence, Experiment, Paper
from paperloop.report import bibtex, phrases, plot
from paperloop.report.model import Report


def escape_markdown(value: Any) -> str:
    if isinstance(value, Markup):
        return value
    text = re.sub(r"[\\`*\[\]<>|$~#]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(str(value).split()))
    return re.sub(r"^(\d*)([-+=.)])(?= |$)", r"\1\\\2", text)


def _environment(**options: Any) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("paperloop.report"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **options,
    )
    environment.globals["say"] = phrases
    return environment


_markdown, _html = _environment(finalize=escape_markdown), _environment(autoescape=True)


class Citations:
    def __init__(self, sources: list[Paper]) -> None:
        self.sources = {paper.id: (number, paper) for number, paper in enumerate(sources, 1)}

    def paper(self, evidence: Evidence) -> Paper:
        return self.sources[evidence.source][1]

    def label(self, evidence: Evidence) -> str:
        number, paper = self.sources[evidence.source]
        places = [f"p. {evidence.page}"] if evidence.page else []
        return ", ".join([str(number), *places, *([paper.basis] if paper.basis != "full text" else [])])

    def link(self, paper: Paper, page: int | None = None) -> Markup:
        """To arXiv's copy of the version read, where there is one, so that the link survives sharing."""
        remote = (paper.pdf if page else None) or paper.url or ""
        target = quote(remote, safe=":/?&=%+,;@~") if re.match("https?://", remote) else quote(paper.path or "")
        return Markup(target + (f"#page={page}" if page else ""))

    def markdown(self, evidence: list[Evidence]) -> Markup:
        links = (f"[[{self.label(item)}]]({self.link(self.paper(item), item.page)})" for item in evidence)
        return Markup(" ".join(dict.fromkeys(links)))

    def sentence(self, claim: Claim) -> Markup:
        mark = f"*{phrases.SYNTHESIS}* " if claim.kind == "synthesis" else ""
        return Markup(f"{mark}{escape_markdown(claim.text)} {self.markdown(claim.evidence)}")


def everything(report: Report, pictures: dict[str, str | None]) -> dict[str, str | bytes]:
    """File name → content. `pictures` holds a base64 PNG for each quote that has one."""
    plots = {n: plot.experiment(e) for n, e in enumerate(report.experiments, 1) if e.variant.values}
    shared = {"report": report, "cite": Citations(report.sources)}
    inline = {number: base64.b64encode(image).decode() for number, image in plots.items()}
    return {
        **{f"plots/experiment-{number}.png": image for number, image in plots.items()},
        "references.bib": bibtex.entries(report.sources),
        "report.html": _html.get_template("report.html.j2").render(shared, pictures=pictures, plots=inline),
        "report.md": _tidy(_markdown.get_template("report.md.j2").render(shared)),
        "report.json": report.model_dump_json(indent=1) + "\n",
    }


def notebook(notebook: Any) -> str:
    return _tidy(_markdown.get_template("notebook.md.j2").render(notebook=notebook))


def chat_reply(claims: list[Claim], sources: list[Paper], experiments: list[Experiment]) -> str:
    evidence = [item for holder in claims for item in holder.evidence]
    notes = [item for at, item in enumerate(evidence) if item not in evidence[:at]]
    template = _markdown.get_template("reply.md.j2")
    return _tidy(template.render(claims=claims, notes=notes, cite=Citations(sources), experiments=experiments)).strip()


def _tidy(text: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", text)
