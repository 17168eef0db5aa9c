"""arXiv: queries built by code, results parsed by the `arxiv` package."""

import re
from pathlib import Path
from typing import Any

from paperloop import files
from paperloop.config import ARXIV_ID
from paperloop.errors import SourceError
from paperloop.records import Paper
from paperloop.settings import Settings
from paperloop.sources.arxiv_http import Session
from paperloop.sources.base import Wanted
from paperloop.text import clean

_REFERENCE = re.compile(
    rf"(?:arxiv:|(?:https?://)?(?:\w+\.)?arxiv\.org/(?:abs|pdf|html)/)?({ARXIV_ID})(v\d+)?(?:\.pdf)?/?(?:[?#].*)?", re.I
)
_CITED = re.compile(rf"(?:arxiv[: ]*|abs/ ?)({ARXIV_ID})", re.I)


def identifier(text: str) -> str | None:
    """The id, with its version if one is named, in an id or a link."""
    found = _REFERENCE.fullmatch(text.strip())
    return found[1] + (found[2] or "") if found else None


def cited_ids(references: str) -> list[str]:
    ids = dict.fromkeys(_CITED.findall(references))
    # One malformed id makes arXiv refuse the whole list.
    return [i for i in ids if re.fullmatch(r"\d\d(0[1-9]|1[0-2])\.\d{4,5}|[a-z-]+/\d{7}", i)]


class Arxiv:
    name = "arxiv"

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.session = Session(settings.home / "arxiv")

    def queries(self, wanted: Wanted) -> list[str]:
        """Only letters and digits of a term reach the query, so no term can be an operator."""
        plain = dict.fromkeys(" ".join(re.findall(r"[^\W_]+", term.lower()))[:60] for term in wanted.terms)
        parts = [f'all:"{term}"' if " " in term else f"all:{term}" for term in plain if term]
        ladder = [" AND ".join(parts[:4]), " AND ".join(parts[:2]), " OR ".join(parts[:8])]
        return [self.filtered(query) for query in dict.fromkeys(ladder) if query]

    def filtered(self, query: str) -> str:
        since, until, filters = self.settings.since, self.settings.until, []
        if self.settings.categories:
            filters.append("(" + " OR ".join(f"cat:{name}" for name in self.settings.categories) + ")")
        if since or until:
            first, last = (f"{day:%Y%m%d}" if day else end for day, end in ((since, "19910101"), (until, "29991231")))
            filters.append(f"submittedDate:[{first}0000 TO {last}2359]")
        return " AND ".join([f"({query})", *filters]) if filters else query

    def passes_filters(self, paper: Paper) -> bool:
        """For papers that were reached by id, which no query filtered."""
        since, until, categories = self.settings.since, self.settings.until, self.settings.categories
        in_time = str(since or "") <= paper.published <= str(until or "9")
        return in_time and (not categories or paper.category in categories)

    def search(self, query: str, limit: int) -> list[Paper]:
        return self._ask(limit, query=query)

    def lookup(self, ids: list[str]) -> list[Paper]:
        batches = (ids[start : start + 100] for start in range(0, len(ids), 100))
        return [paper for batch in batches for paper in self._ask(len(batch), id_list=batch)]

    def fetch(self, paper: Paper) -> Path:
        # The feed links arxiv.org, but programs are asked to download from the export host.
        if not (name := identifier(paper.url or paper.id)):
            raise SourceError(f"{paper.id} is not an arXiv id")
        path = self.settings.home / "arxiv" / "pdf" / f"{name.replace('/', '_')}.pdf"
        if not path.exists():
            files.write(path, self.session.download(f"{self.settings.arxiv_url}/pdf/{name}"))
        return path

    def _ask(self, limit: int, **search: Any) -> list[Paper]:
        import arxiv

        client = arxiv.Client(page_size=limit, delay_seconds=0, num_retries=0)
        client.query_url_format = self.settings.arxiv_url + "/api/query?{}"
        client._session = self.session
        papers = []
        try:
            for result in client.results(arxiv.Search(max_results=limit, **search)):
                papers.append(_paper(result))
        except arxiv.UnexpectedEmptyPageError:
            pass  # arXiv does this on later pages; the earlier ones stand
        return papers


def _paper(result: Any) -> Paper:
    name = result.get_short_id()
    return Paper(
        id=re.sub(r"v\d+$", "", name),
        title=clean(result.title),
        summary=clean(result.summary),
        published=result.published.date().isoformat(),
        pdf=f"https://arxiv.org/pdf/{name}",
        url=f"https://arxiv.org/abs/{name}",
        authors=[clean(author.name) for author in result.authors],
        category=result.primary_category or "",
    )
