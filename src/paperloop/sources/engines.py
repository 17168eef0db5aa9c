"""DuckDuckGo, SearXNG, Tavily and Perplexity."""

import json
from typing import Any

import httpx

from paperloop import tls
from paperloop.config import redact
from paperloop.errors import SourceError, UsageError, missing_extra
from paperloop.records import Paper
from paperloop.settings import Settings
from paperloop.sources.http import DEADLINE_S, MAX_PAGE_BYTES, read_capped
from paperloop.sources.web import Web, from_results
from paperloop.text import clean

RESULTS = 10


class DuckDuckGo(Web):
    name = "duckduckgo"

    def search(self, query: str, limit: int) -> list[Paper]:
        try:
            from ddgs import DDGS
            from ddgs.exceptions import DDGSException
        except ImportError:
            raise missing_extra("web", "Searching DuckDuckGo") from None
        try:
            # Left to itself, ddgs would send the query to other engines too.
            return from_results(DDGS(timeout=15).text(query, backend="duckduckgo", max_results=min(limit, RESULTS)))
        except DDGSException as error:
            raise SourceError(
                f"DuckDuckGo returned nothing and may be blocking this machine ({error}). "
                "Try again later, or choose another SEARCH_API"
            ) from None


class Searxng(Web):
    name = "searxng"

    def search(self, query: str, limit: int) -> list[Paper]:
        url = self.settings.searxng_url.removesuffix("/search") + "/search"
        hints = {
            403: "has JSON output disabled. Add json to search.formats in its settings.yml",
            429: "is rate limiting. Turn its limiter off for this machine",
        }
        reply = _ask("SearXNG", "GET", url, hints, params={"q": query, "format": "json"})
        if not reply["results"] and (down := reply.get("unresponsive_engines")):
            raise SourceError(f"SearXNG's engines are blocked or down ({clean(str(down))[:200]}). Try again later")
        return from_results(reply["results"])[: min(limit, RESULTS)]


class Keyed(Web):
    """Tavily and Perplexity have the same interface."""

    def __init__(self, settings: Settings, name: str) -> None:
        super().__init__(settings)
        self.name, self.variable = name, f"{name.upper()}_API_KEY"
        if not (key := getattr(settings, f"{name}_api_key")):
            raise UsageError(f"Searching {name.title()} needs a key. Set {self.variable}.")
        self.key, self.url = key.get_secret_value(), getattr(settings, f"{name}_url")

    def search(self, query: str, limit: int) -> list[Paper]:
        hints = {401: f"refused the key. Check {self.variable}"}
        hints |= dict.fromkeys((429, 432, 433), "says that the plan's limit is reached. Wait, or raise it")
        body, headers = ({"query": query, "max_results": min(limit, RESULTS)}, {"Authorization": f"Bearer {self.key}"})
        try:
            reply = _ask(self.name.title(), "POST", f"{self.url}/search", hints, json=body, headers=headers)
        except SourceError as error:
            raise SourceError(str(error).replace(self.key, "***")) from None
        return from_results(reply["results"])


def _ask(engine: str, method: str, url: str, hints: dict[int, str], **request: Any) -> dict[str, Any]:
    try:
        with httpx.stream(method, url, timeout=DEADLINE_S, verify=tls.context(), **request) as reply:
            body = read_capped(reply, MAX_PAGE_BYTES, DEADLINE_S)
    except httpx.HTTPError as error:
        raise SourceError(f"{engine} cannot be reached at {redact(url)}: {error}") from None
    if not reply.is_success:
        reason = f"answered HTTP {reply.status_code}: {clean(body.decode(errors='replace'))[:300]}"
        raise SourceError(f"{engine} {hints.get(reply.status_code, reason)}")
    try:
        parsed = json.loads(body)
        return {**parsed, "results": list(parsed["results"])}
    except (ValueError, KeyError, TypeError):
        raise SourceError(f"{engine} at {redact(url)} sent something other than a result list") from None
