"""The sources that the settings name, and no others."""

from paperloop.settings import Settings
from paperloop.sources.arxiv import Arxiv
from paperloop.sources.base import Source
from paperloop.sources.engines import DuckDuckGo, Keyed, Searxng
from paperloop.sources.mcp import Mcp


def configured(settings: Settings, arxiv: Arxiv) -> list[Source]:
    def build(name: str) -> Source:
        if name in ("tavily", "perplexity"):
            return Keyed(settings, name)
        if name == "searxng":
            return Searxng(settings)
        if name == "duckduckgo":
            return DuckDuckGo(settings)
        return Mcp(settings) if name == "mcp" else arxiv

    return [build(name) for name in settings.engines]
