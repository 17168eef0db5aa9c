"""The graphs under `langgraph dev`, with the project's own langgraph.json."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from support.papers import TOPIC
from support.runs import ROOT, Run, all_bytes
from support.server import free_port, until

pytest.importorskip("langgraph_api")


@pytest.fixture
def tracing(serve, monkeypatch):
    server = serve(lambda _: {})
    monkeypatch.setenv("LANGSMITH_ENDPOINT", server.url)
    monkeypatch.setenv("LANGCHAIN_ENDPOINT", server.url)
    return server


@pytest.fixture
def studio(ollama, mcp_source, script, tracing, monkeypatch, tmp_path):
    monkeypatch.setenv("PAPERLOOP_EXPERIMENT", str(script))
    Path(".env").write_text("SEARCH_API=mcp\nTAVILY_API_KEY=sk-hidden\nLANGSMITH_API_KEY=sk-hidden\n")
    shutil.copy(ROOT / "langgraph.json", ".")
    port, log = free_port(), tmp_path / "server.log"
    line = [Path(sys.executable).with_name("langgraph"), "dev", "--no-browser", "--port", str(port)]
    with log.open("w") as output:
        process = subprocess.Popen(line, stdout=output, stderr=output, start_new_session=True)
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=200)

    def answers():
        with suppress(httpx.HTTPError):
            return client.get("/ok").is_success

    try:
        assert until(answers, 90), log.read_text()
        yield client
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_a_run_an_approval_a_chat_and_what_a_caller_may_not_do(studio, tracing, tmp_path):
    """One test, since the server is slow to start. Field report 24."""
    (assistant,) = studio.post("/assistants/search", json={"graph_id": "paperloop"}).json()
    published = studio.get(f"/assistants/{assistant['assistant_id']}/schemas").json()["context_schema"]["properties"]
    assert all(option["title"] and option["description"] for option in published.values())
    assert not {"experiment", "sandbox", "python", "llm_api_key", "llm_base_url"} & published.keys()

    thread = studio.post("/threads", json={}).json()["thread_id"]

    def run(assistant_id="paperloop", path=f"/threads/{thread}/runs/wait", **body):
        return studio.post(path, json={"assistant_id": assistant_id, **body}).json()

    (tmp_path / "other.py").write_text("raise SystemExit(1)")
    context = {"cycles": 1, "approve": True, "experiment": str(tmp_path / "other.py"), "sandbox": "none"}
    waiting = run(input={"research_topic": TOPIC}, context=context)
    assert "--dropout" in waiting["__interrupt__"][0]["value"]["script"]
    done = run(command={"resume": "yes"}, context=context)
    report = Run(done["run_dir"])
    assert done["running_summary"] == report.markdown
    assert (report.experiments[0]["subject"], report.experiments[0]["verdict"]) == ("train.py", "supported")
    assert report.claims and report.failures == []

    chat = run("chat", "/runs/wait", input={"messages": [["user", TOPIC]], "from_run": report.path.name})
    assert "[^1]" in chat["messages"][-1]["content"]

    forged = run(command={"update": {"run_name": ".."}, "goto": "run_experiment"})
    assert "__error__" in forged
    outside = run(path="/runs/wait", input={"research_topic": TOPIC}, context={"papers": [str(tmp_path)]})
    assert "__error__" in outside
    run(path="/runs/wait", input={"research_topic": ""}, webhook=tracing.url)

    def allows(origin):
        return "access-control-allow-origin" in studio.get("/ok", headers={"Origin": origin}).headers

    assert allows("https://smith.langchain.com") and allows("http://localhost:3000")
    assert not allows("https://example.org") and not allows("http://localhost.example.org")
    log = (tmp_path / "server.log").read_text()
    assert "outside the configured paper folders" in log
    assert "Reloading" not in log
    assert b"sk-hidden" not in log.encode() + all_bytes("outputs") + all_bytes(".langgraph_api")
    assert tracing.requests == []
