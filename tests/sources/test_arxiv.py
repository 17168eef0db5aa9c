import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperloop import config
from paperloop.errors import SourceError
from paperloop.settings import Settings
from paperloop.sources import arxiv_http
from paperloop.sources.arxiv import Arxiv, cited_ids, identifier
from paperloop.sources.base import Wanted
from paperloop.tools import search_literature
from support.papers import NOISY, THINNED, TOPIC, typeset
from support.runs import Run, only_run, research, resume
from support.server import RESET, SILENCE, Response


@pytest.fixture
def client(arxiv):
    return Arxiv(config.load().settings)


def test_queries_go_from_strict_to_relaxed_and_carry_the_filters():
    wanted = Wanted(question="", terms=["batch norm", "noise", "depth"])
    assert Arxiv(Settings()).queries(wanted) == [
        'all:"batch norm" AND all:noise AND all:depth',
        'all:"batch norm" AND all:noise',
        'all:"batch norm" OR all:noise OR all:depth',
    ]
    assert Arxiv(Settings(since="2024-02-01", categories="cs.LG")).queries(wanted)[1] == (
        '(all:"batch norm" AND all:noise) AND (cat:cs.LG) AND submittedDate:[202402010000 TO 299912312359]'
    )


@given(st.lists(st.text('aZ9 "():[]*-\\') | st.sampled_from(["AND", "OR", "ti:x", "a ANDNOT b"]), max_size=5))
def test_no_term_becomes_an_operator(terms):
    for query in Arxiv(Settings()).queries(Wanted(question="", terms=terms)):
        for part in query.replace(" OR ", " AND ").split(" AND "):
            assert part.startswith("all:")
            assert part.removeprefix("all:").strip('"').replace(" ", "").isalnum()
            assert part == part.lower()


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ("arXiv:1502.03167", "1502.03167"),
        ("https://arxiv.org/pdf/1502.03167v3.pdf", "1502.03167v3"),
        ("arxiv.org/abs/hep-th/9901001?context=x", "hep-th/9901001"),
        ("https://notarxiv.org/abs/1502.03167", None),
    ],
)
def test_ids_and_links(given, wanted):
    assert identifier(given) == wanted


def test_only_well_formed_ids_are_taken_from_references():
    assert cited_ids("arXiv:1502.03167, CoRR abs/1607.06450, arXiv:1599.00001") == ["1502.03167", "1607.06450"]


def test_search_literature_relaxes_records_and_caches(arxiv, library):
    found = search_literature("dropout overfitting zorblat", 2)
    requests = len(arxiv.requests)

    assert [paper["id"] for paper in found] == [THINNED.id, NOISY.id]
    assert found[0]["pdf"] == f"https://arxiv.org/pdf/{THINNED.id}v1"
    assert found[0]["published"] == "2021-01-02"
    assert library.store.recorded([NOISY.id])[0].title == NOISY.title
    assert search_literature("dropout overfitting zorblat", 2) == found
    assert len(arxiv.requests) == requests > 1


def test_recorded_replies_of_the_real_api(serve, shared):
    feeds = [path.read_bytes() for path in sorted((shared / "data/arxiv_api").rglob("*.xml"))]
    feeds = [feed for feed in feeds if b"<entry>" in feed and b"api/errors" not in feed]
    assert feeds
    for feed in feeds:
        settings = config.load({"arxiv_url": serve(lambda _, feed=feed: feed).url}).settings
        (paper,) = Arxiv(settings).search(f"all:{len(feed)}", 1)
        assert identifier(paper.url) and paper.title and paper.published


def test_throttling_is_waited_out_visibly(arxiv, client, caplog):
    """Field report 13."""
    arxiv.faults = [Response("Rate exceeded.", 429, {"Retry-After": 1})] * 2
    assert client.search("all:noise", 5)[0].id == NOISY.id
    assert all(later.started - earlier.started >= 1 for earlier, later in pairwise(arxiv.requests))
    assert caplog.text.count("trying again in 1 s") == 2


@pytest.mark.parametrize(
    "fault", [Response(status=406), Response(status=503), Response("<html>Hold on</html>"), RESET, SILENCE]
)
def test_an_outage_is_named_and_is_bridged_by_an_old_cache(arxiv, client, fault, monkeypatch):
    """Field reports 13 and 15."""
    monkeypatch.setattr(arxiv_http, "SILENCE_S", 0.2)
    monkeypatch.setattr(arxiv_http, "CACHE_S", 0)
    before = client.search("all:noise", 5)
    arxiv.faults = [fault] * 8

    assert client.search("all:noise", 5) == before
    assert "cached over a day ago" in client.session.stale[0]
    with pytest.raises(SourceError, match=r"arXiv \(127"):
        client.search("all:dropout", 5)


def test_a_wait_past_the_deadline_is_not_begun(arxiv, client):
    arxiv.faults = [Response(status=429, headers={"Retry-After": 3600})]
    with pytest.raises(SourceError, match="throttling"):
        client.search("all:noise", 5)
    assert len(arxiv.requests) == 1


def test_after_a_403_nothing_more_is_sent(arxiv, client):
    arxiv.faults = [Response(status=403)]
    for query in ("all:noise", "all:dropout"):
        with pytest.raises(SourceError, match="403"):
            client.search(query, 5)
    assert len(arxiv.requests) == 1


def test_requests_are_three_seconds_apart_across_threads_and_processes(arxiv, client, monkeypatch):
    """Field report 14."""
    monkeypatch.setattr(arxiv_http, "SEARCH_GAP_S", 3.0)
    others = [subprocess.Popen([sys.executable, "-m", "paperloop", "search", f"ti:{word}"]) for word in "ab"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda word: client.search(f"all:{word}", 5), "cd"))

    assert [other.wait() for other in others] == [0, 0]
    assert len(arxiv.requests) == 4
    assert all(later.started - earlier.ended >= 3 for earlier, later in pairwise(arxiv.requests))


def test_a_broken_download_is_not_cached_and_the_abstract_stands_in(arxiv, ollama, settings):
    """Field report 16."""
    arxiv.files[NOISY.id] = typeset(NOISY)[:900]
    run = research()

    assert f"{NOISY.id}: only its abstract was read" in run.warnings
    assert "Only its abstract was read" in run.markdown
    assert not list(settings.home.rglob(f"{NOISY.id}*"))
    assert run.failures == []


def test_an_outage_in_a_later_cycle_keeps_the_papers_held(arxiv, ollama):
    """Field report 15."""

    def then_fail(prompt):
        arxiv.faults += [RESET] * 50 * prompt.startswith("Read the notes")
        return ""

    ollama.brain = then_fail
    run = research(cycles=2)
    assert THINNED.id in run.cited
    assert "went on with the papers at hand" in run.warnings


def test_an_unreachable_arxiv_points_to_local_papers_and_can_be_resumed(arxiv, ollama, cli):
    arxiv.faults = [RESET] * 4
    ended = cli("run", TOPIC, "--cycles", 1, "--no-experiment")

    assert ended.code == 1
    assert "cannot be reached" in ended.err and "--papers" in ended.err
    assert "No evidence" not in Run(only_run()).markdown
    assert THINNED.id in resume(only_run()).cited
