import pytest

from paperloop import config
from paperloop.errors import SourceError
from paperloop.graph import graph
from paperloop.sources.mcp import Mcp, _results
from support.mcp_source import FACT
from support.papers import TOPIC


def test_a_server_is_a_source_for_the_graph_and_the_command_line(mcp_source, ollama, cli):
    """Field report 24. tests/test_server.py has the third entry point."""
    options = {"search_api": "mcp", "cycles": 1, "no_experiment": True}
    assert FACT in graph.invoke({"research_topic": TOPIC}, context=options)["running_summary"]
    assert FACT in cli("run", TOPIC, "--source", "mcp", "--cycles", 1, "--no-experiment").out


def test_a_server_that_does_not_start_is_named():
    settings = config.load({"mcp_servers": {"mine": {"command": ["no-such-command"]}}}).settings
    with pytest.raises(SourceError, match="MCP server mine failed"):
        Mcp(settings).search("dropout", 5)


def test_results_given_as_text():
    (paper,) = _results("Found 1 result:\n\n1. On dropout\n   URL: http://127.0.0.1/a\n   Summary: It helps.")
    assert (paper.title, paper.url, paper.summary) == ("On dropout", "http://127.0.0.1/a", "It helps.")
