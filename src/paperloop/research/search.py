"""Gather candidates from every source, and rank them before anything is downloaded."""

from pathlib import Path

from paperloop.config import is_remote
from paperloop.errors import SourceError
from paperloop.progress import say
from paperloop.records import Paper
from paperloop.research.notebook import Candidate, Query, Step
from paperloop.research.workbench import Workbench
from paperloop.sources import arxiv, local
from paperloop.sources.base import Source, Wanted
from paperloop.sources.web import page_paper
from paperloop.text import words

RESULTS = 25
BACKLOG = 100
WORTH_FETCHING, FAR_BEHIND = -3.5, 13
MOST_REFERENCES = 40


def search(bench: Workbench) -> Step:
    notebook = bench.notebook
    outages = [fault for source in bench.sources if (fault := _search_source(bench, source))]
    outages += _named_papers(bench)
    _local_files(bench)
    if "arxiv" in bench.settings.engines and not outages:
        outages += _follow_references(bench)
    if outages and not notebook.candidates and not notebook.findings:
        raise SourceError(f"{'. '.join(outages)}. Try again later, or give your own files with --papers.")
    for message in [
        *(f"{fault}. The run went on with the papers at hand." for fault in outages),
        *bench.arxiv.session.stale,
    ]:
        bench.warn(message)
    _shortlist(bench)
    return "read_papers"


def _search_source(bench: Workbench, source: Source) -> str | None:
    """Relax each query until it brings enough. An outage ends this source's turn, and is returned."""
    notebook = bench.notebook
    for wanted in notebook.wanted:
        try:
            _climb_down(bench, source, wanted)
        except SourceError as error:
            return str(error)
    return None


def _climb_down(bench: Workbench, source: Source, wanted: Wanted) -> None:
    notebook, gained = bench.notebook, 0
    for text in source.queries(wanted):
        earlier = [
            q for q in notebook.queries if q.engine == source.name and sorted(words(q.text)) == sorted(words(text))
        ]
        query = earlier[0] if earlier else Query(cycle=notebook.cycle, engine=source.name, text=text)
        if query.error or not earlier:
            try:
                query.new, query.error = _offer(bench, source.search(text, RESULTS)), None
            except SourceError as error:
                query.error = str(error)
                raise
            finally:
                notebook.queries += [] if earlier else [query]
            bench.save()
            say(f"  {source.name}: {text} → {query.new} new")
        gained += query.new if query.cycle == notebook.cycle else 0
        if gained >= bench.settings.max_papers * (2 if source.name == "arxiv" else 1):
            return


def _offer(bench: Workbench, papers: list[Paper], named: bool = False) -> int:
    """Add the papers not met before. A link to arXiv counts as that paper."""
    linked = {p.id: found for p in papers if p.origin == "web" and (found := arxiv.identifier(p.id))}
    if linked:
        try:
            papers = [*bench.arxiv.lookup(list(linked.values())), *(p for p in papers if p.id not in linked)]
        except SourceError as error:
            bench.warn(f"{error}, so links to arXiv were read as web pages.")
    notebook, added = bench.notebook, 0
    held = [item.paper for item in notebook.candidates] + [reading.paper for reading in notebook.readings]
    for paper in papers:
        if twin := next((other for other in held if _same(paper, other)), None):
            for candidate in notebook.candidates:
                candidate.named |= named and candidate.paper is twin
        else:
            held.append(paper)
            notebook.candidates.append(Candidate(paper=paper, named=named))
            added += 1
    bench.library.store.record([paper for paper in papers if paper.origin == "arxiv"])
    return added


def _same(paper: Paper, other: Paper) -> bool:
    """By id, or by title where a file or a page is a copy of an arXiv paper."""
    if paper.id == other.id:
        return True
    return paper.origin != other.origin and len(paper.title) > 15 and words(paper.title) == words(other.title)


def _named_papers(bench: Workbench) -> list[str]:
    if bench.notebook.cycle > 1:
        return []
    remote = {entry: arxiv.identifier(entry) for entry in bench.settings.papers if is_remote(entry)}
    _offer(bench, [page_paper(entry) for entry, found in remote.items() if not found], named=True)
    ids = [found for found in remote.values() if found]
    try:
        papers = bench.arxiv.lookup(ids)
    except SourceError as error:
        return [str(error)]
    for missing in (i for i in ids if not any(i.startswith(paper.id) for paper in papers)):
        bench.warn(f"arXiv has no paper {missing}. Check the id.")
    _offer(bench, papers, named=True)
    return []


def _local_files(bench: Workbench) -> None:
    given = [entry for entry in bench.settings.papers if not is_remote(entry)]
    if not given:
        return
    names = local.names(local.find(given))
    documents, skipped = bench.library.ingest(list(names))
    for path, cause in skipped.items():
        bench.warn(f"Skipped {names[path]}: {cause}.")
    first_copy = {document.id: path for path, document in reversed(documents.items())}
    done = {reading.paper.id for reading in bench.notebook.readings}
    unread = [documents[path] for path in first_copy.values() if names[path] not in done]
    question = " ".join([bench.notebook.focus, *(wanted.question for wanted in bench.notebook.wanted)])
    single = {Path(entry).expanduser().absolute() for entry in given}
    for document in bench.library.likeliest(question, unread):
        path = first_copy[document.id]
        title = document.title or path.stem
        paper = Paper(id=names[path], title=title, summary=document.opening, origin="local", path=str(path))
        _offer(bench, [paper], named=path in single)


def _follow_references(bench: Workbench) -> list[str]:
    """Look up what the two best papers not yet followed cite."""
    notebook = bench.notebook
    best = [reading for reading in notebook.relevant if not reading.followed and reading.paper.path][:2]
    documents = bench.library.ingest([bench.folder.inside(reading.paper.path or "") for reading in best])[0]
    cited = [i for d in documents.values() for i in arxiv.cited_ids(bench.library.store.references(d.id))]
    met = {item.paper.id for item in notebook.candidates} | {reading.paper.id for reading in notebook.readings}
    ids = [i for i in dict.fromkeys(cited) if i not in met][:MOST_REFERENCES]
    try:
        papers = bench.library.store.recorded(ids)
        papers += bench.arxiv.lookup([i for i in ids if i not in {paper.id for paper in papers}])
    except SourceError as error:
        return [str(error)]
    if new := _offer(bench, [paper for paper in papers if bench.arxiv.passes_filters(paper)]):
        say(f"  references of the best papers → {new} new")
    for reading in best:
        reading.followed = True
    return []


def _shortlist(bench: Workbench) -> None:
    notebook = bench.notebook
    fresh = [candidate for candidate in notebook.candidates if candidate.fit is None]
    for candidate, fit in zip(fresh, bench.fit(notebook.focus, [c.paper.gist for c in fresh], most=20), strict=True):
        candidate.fit = float(fit)
    texts = [candidate.paper.gist for candidate in notebook.candidates]
    open_now = [bench.library.closeness(wanted.question, texts) for wanted in notebook.wanted]

    def worth(at: int) -> float:
        candidate = notebook.candidates[at]
        pursued = 3 * max((float(closeness[at]) for closeness in open_now), default=0)
        return (candidate.fit or 0) + pursued + 100 * candidate.named + 2 * (candidate.paper.origin == "local")

    ranked = [notebook.candidates[at] for at in sorted(range(len(texts)), key=worth, reverse=True)]
    # The more squarely the papers at hand answer, the less a long shot is worth.
    least = max([WORTH_FETCHING, *(reading.fit - FAR_BEHIND for reading in notebook.relevant)])
    usable = [c for c in ranked if c.named or c.paper.origin != "arxiv" or (c.fit or 0) >= least]
    notebook.shortlist = usable[: bench.settings.max_papers]
    notebook.candidates = [candidate for candidate in ranked if candidate not in notebook.shortlist][:BACKLOG]
