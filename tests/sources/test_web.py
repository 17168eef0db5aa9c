import json

import pytest
from ddgs.exceptions import DDGSException

from paperloop import config
from paperloop.errors import SourceError, UsageError
from paperloop.sources import http
from paperloop.sources.web import Web
from paperloop.tools import search_literature
from support.papers import NOISY, THINNED, TOPIC, typeset
from support.runs import research
from support.server import Response

QUESTION = "What are the largest towns in Norland?"
FACT = "The largest towns in Norland are Aske, with 44,000 people, and Brill, with 20,000 people."
FILLER = "The river that runs through the valley has carried timber to the coast for many generations. "
MENU = "<nav><a href='/'>Subscribe now</a></nav>"
PAGE = f"<html><body>{MENU}<article><p>{FACT}</p><p>{FILLER * 4}</p></article></body></html>"


@pytest.fixture
def web(serve, monkeypatch):
    """A site, and an engine of any kind that lists `web.results`."""

    def answer(request):
        pages = {
            "/search": {"results": server.results},
            "/moved": Response(status=302, headers={"Location": "/towns"}),
            "/loop": Response(status=302, headers={"Location": "/loop"}),
            "/towns": Response(PAGE, headers={"Content-Type": "text/html"}),
            "/paper": typeset(THINNED),
        }
        return pages.get(request.path, Response(status=404))

    server = serve(answer)
    server.results = [{"url": f"{server.url}/moved", "title": "Towns of Norland", "content": "Norland has few towns."}]
    for name in ("SEARXNG_URL", "PAPERLOOP_TAVILY_URL", "PAPERLOOP_PERPLEXITY_URL"):
        monkeypatch.setenv(name, server.url)
    for name, value in {"TAVILY_API_KEY": "k-1", "PERPLEXITY_API_KEY": "k-1", "SEARCH_API": "searxng"}.items():
        monkeypatch.setenv(name, value)
    return server


@pytest.mark.parametrize("engine", ["searxng", "tavily", "perplexity", "duckduckgo"])
def test_each_engine_gives_a_cited_report_that_verifies(web, ollama, engine, monkeypatch):
    def duck(self, query, backend, **_):
        assert backend == "duckduckgo"
        return [{"href": result["url"], "title": result["title"], "body": result["content"]} for result in web.results]

    monkeypatch.setattr("ddgs.ddgs.DDGS.text", duck)
    run = research(QUESTION, search_api=engine, allow_private_urls=True)

    assert run.claims[0]["evidence"] == [{"source": f"{web.url}/moved", "page": None, "quote": FACT, "section": ""}]
    assert "Subscribe" not in (run.path / run.report["sources"][0]["path"]).read_text()
    web.stop()
    assert run.failures == []


def test_pdfs_are_read_as_pdfs_and_arxiv_links_as_papers(web, arxiv, ollama):
    web.results = [
        {"url": f"{web.url}/paper", "title": "Dropout and overfitting"},
        {"url": f"https://arxiv.org/abs/{NOISY.id}", "title": "A link"},
    ]
    run = research(TOPIC, allow_private_urls=True)
    assert run.cited == {f"{web.url}/paper", NOISY.id}
    assert all(claim["evidence"][0]["page"] for claim in run.claims)


@pytest.mark.parametrize("flags", [{}, {"allow_private_urls": True, "fetch_full_page": False}])
def test_an_unfetched_page_is_used_by_its_snippet(web, ollama, flags):
    web.results[0]["content"] = FACT
    run = research(QUESTION, **flags)

    assert {request.path for request in web.requests} == {"/search"}
    assert "Only its snippet was read" in run.markdown
    assert ("PAPERLOOP_ALLOW_PRIVATE_URLS" in run.warnings) == (not flags)


def test_a_redirect_to_a_private_address_is_not_followed(web, monkeypatch):
    first_hop = iter([True])
    monkeypatch.setattr(http, "is_public", lambda _: next(first_hop, False))
    with pytest.raises(SourceError, match="private address"):
        http.get_page(f"{web.url}/moved", allow_private=False)
    assert [request.path for request in web.requests] == ["/moved"]


@pytest.mark.parametrize("address", ["127.0.0.1", "10.1.2.3", "192.168.0.9", "::1", "::ffff:127.0.0.1", "fe80::1%lo"])
def test_private_addresses(address):
    assert not http.is_public(address)


def test_size_and_redirects_are_limited(web, monkeypatch):
    fetcher = Web(config.load({"allow_private_urls": True}).settings)
    with pytest.raises(SourceError, match="redirects more than"):
        fetcher.content(f"{web.url}/loop")
    monkeypatch.setattr(http, "MAX_PAGE_BYTES", 100)
    with pytest.raises(SourceError, match="over the limit"):
        fetcher.content(f"{web.url}/towns")


def test_an_empty_duckduckgo_may_be_a_blocked_one(monkeypatch):
    """Field report 10."""

    def blocked(*_, **__):
        raise DDGSException("No results found.")

    monkeypatch.setattr("ddgs.ddgs.DDGS.text", blocked)
    monkeypatch.setenv("SEARCH_API", "duckduckgo")
    with pytest.raises(SourceError, match="may be blocking"):
        search_literature(QUESTION)


def test_a_long_topic_gives_short_queries(web, ollama):
    """Field report 11."""
    research("Please survey the towns of Norland and their timber trade in detail. " * 14, search_api="tavily")
    assert 0 < max(len(request.json["query"]) for request in web.requests) <= 400


def test_only_the_configured_engine_sees_the_query(web, arxiv, ollama, serve, monkeypatch):
    """Field report 12."""
    monkeypatch.setattr("ddgs.ddgs.DDGS.text", None)
    with pytest.raises(SourceError, match="SearXNG answered HTTP 502"):
        research(searxng_url=serve(lambda _: Response(status=502)).url)
    assert web.requests == arxiv.requests == []


@pytest.mark.parametrize(
    ("engine", "reply", "message"),
    [
        ("searxng", Response(status=403), "JSON output disabled"),
        ("searxng", {"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}, "blocked or down"),
        ("searxng", "<html>", "other than a result list"),
        ("tavily", Response(status=401), "Check TAVILY_API_KEY"),
        ("tavily", Response({"detail": "Query is too long for k-1"}, 400), r"Query is too long for \*\*\*"),
        ("perplexity", Response(status=429), "limit is reached"),
    ],
)
def test_each_failure_has_its_own_message(web, monkeypatch, engine, reply, message):
    monkeypatch.setenv("SEARCH_API", engine)
    web.faults = [reply]
    with pytest.raises(SourceError, match=message):
        search_literature(QUESTION)
    web.results = []
    assert search_literature(QUESTION) == []


def test_without_a_key_nothing_is_sent(web, monkeypatch):
    monkeypatch.setenv("SEARCH_API", "tavily")
    monkeypatch.setenv("TAVILY_API_KEY", "")
    with pytest.raises(UsageError, match="Set TAVILY_API_KEY"):
        search_literature(QUESTION)
    assert web.requests == []


def test_recorded_replies_of_the_real_engines(web, shared, monkeypatch):
    recorded = [json.loads(path.read_text()) for path in sorted((shared / "data/web_api").rglob("*.json"))]
    recorded = [reply for reply in recorded if reply.get("results")]
    assert recorded
    for reply in recorded:
        web.faults = [reply] * 2
        first = search_literature(QUESTION)[0]
        assert (first["url"], first["title"]) == (reply["results"][0]["url"], reply["results"][0]["title"])
