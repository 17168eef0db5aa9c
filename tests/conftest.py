import io
import json
import logging
import os
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from paperloop import config
from paperloop.cli import main
from paperloop.lab import sandbox
from paperloop.library.library import Library
from paperloop.progress import log
from paperloop.sources import arxiv_http
from support import models, papers, scripts
from support.server import Server, free_port

hypothesis_settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=200)
hypothesis_settings.load_profile("seeded")
if "PYTEST_XDIST_WORKER" in os.environ:  # workers that each took every core would slow one another tenfold
    os.environ["OMP_NUM_THREADS"] = "1"
SHARED = os.environ.get("PAPERLOOP_SHARED") and Path(os.environ["PAPERLOOP_SHARED"]).absolute()


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch, caplog):
    """An empty working folder and library, with every service pointed at a closed port on loopback."""
    for name in list(os.environ):
        if name.startswith(("PAPERLOOP_", "LANGSMITH_", "LANGCHAIN_")) or name.lower() in config.BARE:
            monkeypatch.delenv(name)
    closed = f"http://127.0.0.1:{free_port()}"
    for name in ("arxiv_url", "ollama_base_url", "searxng_url", "tavily_url", "perplexity_url"):
        monkeypatch.setenv(config.variable(name), closed)
    monkeypatch.setenv("PAPERLOOP_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LANGGRAPH_CLI_NO_ANALYTICS", "1")
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(arxiv_http, "SEARCH_GAP_S", 0.01)
    monkeypatch.setattr(arxiv_http, "PDF_GAP_S", 0)
    caplog.set_level(logging.INFO, "paperloop")


@pytest.fixture
def serve():
    """Takes a server or a function that answers requests, and stops it after the test."""
    started = []

    def start(server):
        started.append(server if isinstance(server, Server) else Server(server))
        return started[-1]

    yield start
    for server in started:
        server.stop()


@pytest.fixture
def arxiv(serve, monkeypatch):
    server = serve(papers.Arxiv())
    monkeypatch.setenv("PAPERLOOP_ARXIV_URL", server.url)
    return server


@pytest.fixture
def ollama(serve, monkeypatch):
    """Useless, until a test gives it another brain."""
    server = serve(models.Ollama())
    monkeypatch.setenv("OLLAMA_BASE_URL", server.url)
    monkeypatch.setenv("LOCAL_LLM", "tiny:1b")
    return server


@pytest.fixture
def settings():
    return config.load().settings


@pytest.fixture
def library(settings):
    return Library(settings)


@pytest.fixture
def folder(tmp_path):
    """Two PDFs on the usual topic."""
    (tmp_path / "papers").mkdir()
    for name, paper in (("thinned.pdf", papers.THINNED), ("noisy.pdf", papers.NOISY)):
        (tmp_path / "papers" / name).write_bytes(papers.typeset(paper))
    return tmp_path / "papers"


@pytest.fixture
def script(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "train.py").write_text(scripts.USERS)
    return tmp_path / "project" / "train.py"


@pytest.fixture
def bubblewrap():
    if problem := sandbox.Bubblewrap().problem():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"bubblewrap: {problem}")
    return sandbox.Bubblewrap()


@pytest.fixture
def shared():
    return SHARED or pytest.skip("PAPERLOOP_SHARED does not name the folder of real papers")


@dataclass
class Ended:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys):
    """The command line in this process, where the models are already loaded."""

    def run(*words, typed=""):
        handlers, on_term = list(log.handlers), signal.getsignal(signal.SIGTERM)
        monkeypatch.setattr(sys, "argv", ["paperloop", *map(str, words)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        capsys.readouterr()
        try:
            with pytest.raises(SystemExit) as ended:
                main()
        finally:
            log.handlers, log.propagate = handlers, True
            signal.signal(signal.SIGTERM, on_term)
        return Ended(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def mcp_source(tmp_path, monkeypatch):
    command = json.dumps([sys.executable, str(Path(__file__).parent / "support/mcp_source.py")])
    (tmp_path / "mcp.toml").write_text(f"allow_private_urls = true\n[mcp_servers.stub]\ncommand = {command}")
    monkeypatch.setenv("PAPERLOOP_CONFIG", str(tmp_path / "mcp.toml"))
