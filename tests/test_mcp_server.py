"""`paperloop mcp` in its own process, through the SDK's client."""

import asyncio
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from support.papers import CO_ADAPTING, THINNED, TOPIC
from support.runs import Run

mcp = pytest.importorskip("mcp")


def session(talk, **environment):
    async def connect():
        server = mcp.StdioServerParameters(
            command=sys.executable, args=["-m", "paperloop", "mcp"], env=os.environ | environment
        )
        async with mcp.Client(server) as client:
            await talk(client)

    asyncio.run(connect())


def test_the_tools_and_a_whole_run(arxiv, ollama, folder, script, bubblewrap):
    shutil.copy(script, "train.py")
    lines = []

    async def on_progress(done, total, message):
        lines.append(message)

    async def talk(client):
        found = await client.call_tool("search_literature", {"query": "dropout overfitting", "max_results": 1})
        assert [paper["id"] for paper in found.structured_content["result"]] == [THINNED.id]
        read = await client.call_tool("read_paper", {"path": str(folder), "query": "co-adapting units", "top_k": 1})
        assert CO_ADAPTING in read.structured_content["result"][0]["text"]
        trial = await client.call_tool("run_experiment", {"script": "train.py"})
        assert trial.structured_content["metrics"].keys() == {"val_loss", "test_loss"}
        assert json.loads(Path(trial.structured_content["folder"], "trial.json").read_text())["sandbox"] == "bubblewrap"
        asked = {"topic": TOPIC, "cycles": 1, "papers": [str(folder)]}
        result = await client.call_tool("research", asked, progress_callback=on_progress)
        assert Run(result.structured_content["run_dir"]).markdown == result.structured_content["running_summary"]

    session(talk, PAPERLOOP_PAPER_FOLDERS=str(folder), PAPERLOOP_NO_EXPERIMENT="true")
    assert "[read_papers]" in lines


def test_it_reads_only_where_allowed_and_runs_nothing_without_a_sandbox(folder, script):
    shutil.copy(script, "train.py")
    Path("linked.pdf").symlink_to(folder / "thinned.pdf")

    async def talk(client):
        for tool, arguments, cause in [
            ("read_paper", {"path": str(folder), "query": TOPIC}, "outside"),
            ("read_paper", {"path": "../papers/noisy.pdf", "query": TOPIC}, "outside"),
            ("read_paper", {"path": ".", "query": TOPIC}, "outside"),
            ("research", {"topic": TOPIC, "papers": ["linked.pdf"]}, "outside"),
            ("run_experiment", {"script": str(script)}, "outside"),
            ("run_experiment", {"script": "train.py"}, "only in a sandbox"),
        ]:
            result = await client.call_tool(tool, arguments)
            assert result.is_error and cause in result.content[0].text

    session(talk, PAPERLOOP_SANDBOX="none")
