"""A real model on real papers: smollm2:360m at TEST_OLLAMA_URL, or TEST_EMBEDDED_MODEL in process."""

import os
import subprocess
import sys
from contextlib import suppress

import httpx
import pytest

from paperloop import config
from paperloop.llm import sprt
from paperloop.llm.connect import connect
from paperloop.llm.model import ChatModel
from paperloop.records import Usage
from paperloop.research import asks
from paperloop.research.cases import SUBJECTS
from support.runs import Run
from support.server import free_port, until


@pytest.fixture
def real_ollama(monkeypatch):
    url = os.environ.get("TEST_OLLAMA_URL") or pytest.skip("TEST_OLLAMA_URL is not set")
    monkeypatch.setenv("OLLAMA_BASE_URL", url)
    monkeypatch.setenv("LLM_BASE_URL", f"{url}/v1")
    monkeypatch.setenv("LOCAL_LLM", "smollm2:360m")


@pytest.fixture
def real_model(request, monkeypatch):
    if name := os.environ.get("TEST_EMBEDDED_MODEL"):
        monkeypatch.setenv("LLM_PROVIDER", "embedded")
        monkeypatch.setenv("LOCAL_LLM", name)
    else:
        request.getfixturevalue("real_ollama")


@pytest.fixture
def real_papers(shared, monkeypatch):
    port = free_port()
    process = subprocess.Popen([sys.executable, shared / "tools/arxiv_standin.py", "--port", str(port)])
    monkeypatch.setenv("PAPERLOOP_ARXIV_URL", f"http://127.0.0.1:{port}")

    def answers():
        with suppress(httpx.HTTPError):
            return httpx.get(f"http://127.0.0.1:{port}")

    until(answers)
    monkeypatch.setattr("paperloop.sources.arxiv_http.SEARCH_GAP_S", 3)
    monkeypatch.setattr("paperloop.sources.arxiv_http.PDF_GAP_S", 0.25)
    yield
    process.kill()
    process.wait()


@pytest.mark.parametrize("provider", ["ollama", "openai"])
def test_replies_keep_to_the_schema_nine_times_in_ten(real_ollama, provider):
    model = ChatModel(connect(config.load({"llm_provider": provider})), Usage(), print, attempts=1)
    replies = (asks.search_terms(model, SUBJECTS[n % len(SUBJECTS)].question) for n in range(sprt.MOST_TRIALS))

    assert sprt.decide(map(bool, replies)).passed
    assert model.usage.prompt_tokens > 0


def test_the_whole_loop(real_model, real_papers, bubblewrap, cli):
    ended = cli("run", "Why does batch normalization help training?", "--cycles", 2, "--json")

    assert ended.code == 0
    run = Run(ended.json["run_dir"])
    assert run.report["cycles"] == 2
    assert "1502.03167" in run.cited and len(run.cited) >= 3
    assert 10 <= len(run.claims) <= 25
    assert [e["status"] for e in run.experiments] == ["ok", "ok"]
    assert all(e["evidence"] and e["verdict"] for e in run.experiments)
    assert run.failures == []
