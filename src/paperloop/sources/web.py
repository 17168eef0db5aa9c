"""What the web engines share: short queries, results as papers, and fetching a page's main text."""

import re
import time
from pathlib import Path
from typing import Any
from urllib.parse import urldefrag

from paperloop import files
from paperloop.config import redact
from paperloop.errors import SourceError, missing_extra
from paperloop.records import Paper
from paperloop.settings import Settings
from paperloop.sources.base import Wanted
from paperloop.sources.http import get_page
from paperloop.text import clean, shorten

MAX_QUERY = 200
CACHE_S = 24 * 3600


def page_paper(url: str, title: Any = "", snippet: Any = "", published: Any = "") -> Paper:
    url = redact(urldefrag(clean(url)).url)
    day = re.match(r"\d{4}-\d\d-\d\d", str(published or ""))
    summary = shorten(clean(str(snippet or "")), 4000)
    name = shorten(clean(str(title or "")), 200) or url
    return Paper(id=url, title=name, summary=summary, url=url, published=day[0] if day else "", origin="web")


def from_results(results: Any) -> list[Paper]:
    """Engines agree on the shape of a result, though not on its keys."""

    def first(result: dict[str, Any], *keys: str) -> Any:
        return next((result[key] for key in keys if result.get(key)), "")

    return [
        page_paper(
            url,
            first(result, "title", "name"),
            first(result, "content", "body", "snippet", "summary", "description", "text"),
            first(result, "publishedDate", "published_date", "date", "published"),
        )
        for result in results
        if isinstance(result, dict)
        and re.fullmatch(r"https?://[^\s\[\]]+", url := str(first(result, "url", "href", "link")))
    ]


class Web:
    """Fetches pages. Engines add `search`."""

    name = "web"

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def queries(self, wanted: Wanted) -> list[str]:
        # Without these marks, no word can pick an engine, exclude a term or become site:.
        question = clean(re.sub(r'[!:"<>]|(?<!\w)[-+]', " ", wanted.question))
        by_terms = " ".join(re.findall(r"[^\W_]+", " ".join(wanted.terms[:6])))[:MAX_QUERY]
        return [query for query in dict.fromkeys([question, by_terms]) if 0 < len(query) <= MAX_QUERY]

    def fetch(self, paper: Paper) -> Path:
        stem = self.settings.home / "web" / files.digest(self.name, paper.url, self.settings.allow_private_urls)
        for path in (stem.with_suffix(".pdf"), stem.with_suffix(".txt")):
            if path.exists() and time.time() - path.stat().st_mtime < CACHE_S:
                return path
        content = self.content(paper.url or "")
        path = stem.with_suffix(".pdf" if isinstance(content, bytes) else ".txt")
        files.write(path, content)
        return path

    def content(self, url: str) -> bytes | str:
        """A PDF's bytes, or a page's text."""
        try:
            import trafilatura
        except ImportError:
            raise missing_extra("web", "Reading web pages") from None
        page = get_page(url, self.settings.allow_private_urls)
        if page.content.lstrip().startswith(b"%PDF"):
            return page.content
        if page.media_type in ("text/plain", "text/markdown"):
            return str(trafilatura.utils.decode_file(page.content))
        if not (text := trafilatura.extract(page.content, include_comments=False)):
            raise SourceError("the page has no main text")
        return "\n\n".join(text.splitlines())
