"""The three single jobs behind `paperloop.tools`, the commands and the MCP server."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paperloop.config import is_remote
from paperloop.errors import PaperloopError, SourceError, UsageError
from paperloop.library.store import Store
from paperloop.progress import warn
from paperloop.records import Paper
from paperloop.research.folder import fresh_name
from paperloop.research.keywords import keywords
from paperloop.settings import Settings
from paperloop.sources import arxiv, local
from paperloop.sources.base import Source, Wanted
from paperloop.sources.registry import configured
from paperloop.sources.web import Web, page_paper
from paperloop.text import clean, words

MOST_RESULTS, MOST_PASSAGES, LONGEST_QUERY = 500, 100, 10_000
LOG_TAIL = 20_000
_FIELDED = re.compile(r"\b(?:ti|au|abs|cat|all):[\w\"(]")


def search_literature(settings: Settings, query: str, max_results: int) -> list[dict[str, Any]]:
    _check(query, "max_results", max_results, MOST_RESULTS)
    client = arxiv.Arxiv(settings)
    found: list[list[Paper]] = []
    outages = []
    for source in configured(settings, client) or [client]:
        try:
            found.append(_search(source, clean(query), max_results))
        except SourceError as error:
            outages.append(str(error))
    if outages and not any(found):
        raise SourceError(f"{'. '.join(outages)}. Try again later, or use your own files with `read` or --papers.")
    for outage in outages:
        warn(outage)
    in_turn = sorted(((place, paper) for papers in found for place, paper in enumerate(papers)), key=lambda row: row[0])
    papers = list({paper.id: paper for _, paper in in_turn}.values())[:max_results]
    Store(settings.home).record(papers)
    return [paper.model_dump(mode="json", exclude={"path", "basis"}) for paper in papers]


def _search(source: Source, query: str, limit: int) -> list[Paper]:
    ladder = source.queries(Wanted(question=query, terms=keywords(query) or words(query)[:4]))
    if isinstance(source, arxiv.Arxiv):
        if named := arxiv.identifier(query):
            return source.lookup([named])
        ladder = [source.filtered(query)] if _FIELDED.search(query) else ladder
    papers: dict[str, Paper] = {}
    for text in ladder:
        papers |= {paper.id: paper for paper in source.search(text, limit)}
        if len(papers) >= min(limit, 3):
            break
    return list(papers.values())


def read_paper(settings: Settings, paths: Sequence[str | Path], query: str, top_k: int) -> list[dict[str, Any]]:
    from paperloop.library.library import Library

    _check(query, "top_k", top_k, MOST_PASSAGES)
    names = local.names(local.find(path for path in paths if not is_remote(str(path))))
    names |= dict(_download(settings, str(path)) for path in paths if is_remote(str(path)))
    library = Library(settings)
    documents, skipped = library.ingest(list(names))
    problems = [f"{names[path]}: {cause}." for path, cause in skipped.items()]
    if not documents:
        raise PaperloopError(f"Nothing could be read. {' '.join(problems[:10])}")
    for message in [
        *(f"Skipped {p}" for p in problems),
        *(f"{names[p]}: {n}." for p, d in documents.items() for n in d.notes),
    ]:
        warn(message)
    sources = {document.id: names[path] for path, document in reversed(documents.items())}
    return [
        {
            "source": sources[passage.document.id],
            "page": passage.page,
            "text": passage.text,
            "score": round(passage.score, 3),
            "section": passage.section,
            "ocr": passage.document.ocr,
        }
        for passage in library.search(clean(query), list(documents.values()), top_k)
    ]


def _download(settings: Settings, reference: str) -> tuple[Path, str]:
    client = arxiv.Arxiv(settings)
    if not (named := arxiv.identifier(reference)):
        return Web(settings).fetch(page_paper(reference)), reference
    if not (found := client.lookup([named])):
        raise UsageError(f"arXiv has no paper {named}. Check the id.")
    return client.fetch(found[0]), found[0].id


def run_experiment(settings: Settings, script: str | Path, timeout_s: float, untrusted: bool = False) -> dict[str, Any]:
    from paperloop.lab import gpu, knobs
    from paperloop.research import apparatus

    if not timeout_s > 0:
        raise UsageError(f"The time limit must be above 0 seconds, and is {timeout_s}.")
    path = apparatus.require_script(Path(script).expanduser())
    runner = apparatus.runner_for(settings, path)
    if not runner.sandbox.isolates and not untrusted:
        warn("There is no sandbox, so the script runs as a plain process. `paperloop doctor` says why.")
    declared = knobs.discover(path, runner) if settings.data else {}
    rig = apparatus.Apparatus(settings, runner, path.read_bytes(), declared, path, untrusted=untrusted)
    folder = settings.output_dir / "artifacts" / fresh_name(path.stem)
    roomiest = sorted(gpu.cards(), key=lambda card: -card.free_mb)[:1]
    trial = rig.executor(roomiest).run([(rig.job({}, None, timeout_s), folder)])[0]
    logs = {name: (folder / f"{name}.log").read_text(encoding="utf-8")[-LOG_TAIL:] for name in ("stdout", "stderr")}
    outcome = {"metrics": trial.metrics, "error": trial.error, "status": trial.status, "folder": str(folder)}
    return {"run_id": trial.run_id, "returncode": trial.returncode, **logs, **outcome}


def _check(query: str, name: str, amount: int, most: int) -> None:
    if len(query) > LONGEST_QUERY or not words(query):
        raise UsageError(f"The query is empty or over {LONGEST_QUERY} characters. Give a few words or a question.")
    if not 1 <= amount <= most:
        raise UsageError(f"{name} must be from 1 to {most}, and is {amount}.")
