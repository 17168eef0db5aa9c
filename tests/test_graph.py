import asyncio
import json
from pathlib import Path

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from paperloop.errors import PaperloopError, UsageError
from paperloop.graph import build_graph, graph
from paperloop.settings import Settings
from support.models import Capable
from support.papers import CO_ADAPTING, MASKS, NOISY, SCHOOL, THINNED, TOPIC
from support.runs import Run, all_bytes, research

QUICK = {"cycles": 1, "no_experiment": True}


def test_two_cycles_search_read_experiment_and_report(arxiv, ollama, script):
    run = research(cycles=2, experiment=script)

    assert run.report["cycles"] == 2
    assert run.cited == {THINNED.id, NOISY.id, MASKS.id}, "MASKS is reached through THINNED's references"
    assert {claim["kind"] for claim in run.claims} == {"quote"}
    assert {"source": THINNED.id, "page": 1, "quote": CO_ADAPTING, "section": "Abstract"} in [
        claim["evidence"][0] for claim in run.claims
    ]
    assert [e["status"] for e in run.experiments] == ["ok", "ok"]
    assert len(set(arxiv.queries)) == len(arxiv.queries)
    assert len(set(arxiv.downloads)) == len(arxiv.downloads)
    assert "gave no usable reply" in run.warnings
    assert run.failures == []
    index = [json.loads(line) for line in (run.path / "papers/index.jsonl").read_text().splitlines()]
    assert {"id", "title", "summary", "published", "pdf"} <= index[0].keys()
    assert "## Cycle 2" in (run.path / "notebook.md").read_text()
    assert set(run.report["usage"]["by_node"]) >= {"search", "read_papers", "run_experiment", "write_report"}
    assert not list(run.path.rglob("*.py")), "one would restart langgraph dev"


def test_a_paper_that_only_shares_a_word_stays_out(arxiv, ollama):
    run = research(papers=[SCHOOL.id, THINNED.id])

    assert run.cited == {THINNED.id}
    assert [paper["id"] for paper in run.report["unused"]] == [SCHOOL.id]
    assert arxiv.queries == []


@pytest.mark.parametrize(
    "call",
    [
        lambda given: graph.invoke(given, {"configurable": QUICK}),
        lambda given: graph.invoke(given, context=QUICK),
        lambda given: graph.invoke(given, {"configurable": {"max_web_research_loops": 1, "no_experiment": True}}),
        lambda given: asyncio.run(graph.ainvoke(given, context=QUICK)),
        lambda given: list(graph.stream(given, context=QUICK))[-1]["write_report"],
    ],
    ids=["configurable", "context", "local-deep-researcher's key", "ainvoke", "stream"],
)
def test_every_way_of_calling_it(arxiv, ollama, call):
    result = call({"research_topic": TOPIC})

    run = Run(result["run_dir"])
    assert result["running_summary"] == run.markdown
    assert (run.report["cycles"], run.experiments) == (1, [])


def test_a_second_topic_on_one_thread_inherits_nothing(arxiv, ollama):
    threaded, thread = build_graph(checkpointer=InMemorySaver()), {"configurable": {"thread_id": "1", **QUICK}}
    first = threaded.invoke({"research_topic": TOPIC}, thread)
    second = threaded.invoke({"research_topic": "zorblat annealing"}, thread)

    assert first["run_dir"] != second["run_dir"]
    assert threaded.get_state(thread).values["findings"] == []
    assert "Dropout" not in second["running_summary"]


def test_no_evidence_gives_no_findings_however_eager_the_model(arxiv, ollama, cli):
    """Field report 9."""
    ollama.brain = Capable(conclude={"notes": [1, 2], "conclusion": "Quux and Zorb (2020) proved it."})
    arxiv.papers = []
    ended = cli("run", "zorblat annealing for quux networks", "--json")
    assert ended.code == 1
    report = ended.json
    assert report["claims"] == report["sources"] == []
    assert report["queries"] == arxiv.queries
    assert "No evidence was found" in Run(report["run_dir"]).markdown
    assert ollama.prompts("conclude") == []


def test_useless_reflection_repeats_no_query_and_stops_early(arxiv, ollama):
    """Field report 2."""
    run = research(cycles=6)

    assert len(set(arxiv.queries)) == len(arxiv.queries)
    assert run.report["cycles"] < 6
    assert "stopped early" in run.markdown


def test_a_second_run_downloads_parses_and_embeds_nothing(arxiv, ollama, monkeypatch):
    first, requests = research(), len(arxiv.requests)
    monkeypatch.setattr("paperloop.library.library.parse", None)
    monkeypatch.setattr("paperloop.library.encoders.Encoders.embed", None)

    assert research().claims == first.claims
    assert len(arxiv.requests) == requests


def test_a_programs_settings_need_no_environment(ollama, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("LOCAL_LLM", "not-pulled:1b")
    settings = Settings(ollama_base_url=ollama.url, papers=[folder], home=tmp_path, output_dir=tmp_path / "mine")
    result = build_graph(settings).invoke({"research_topic": TOPIC}, context=QUICK)

    assert Path(result["run_dir"]).parent == tmp_path / "mine"
    assert Run(result["run_dir"]).cited == {"thinned.pdf", "noisy.pdf"}


@pytest.mark.parametrize("name", ["../elsewhere", "/tmp", "", None, ["a"]])
def test_forged_state_reaches_no_other_folder(name, ollama):
    threaded, thread = build_graph(checkpointer=InMemorySaver()), {"configurable": {"thread_id": "1"}}
    threaded.invoke({"research_topic": TOPIC}, thread, interrupt_after=["start_run"])
    forged = Command(update={"run_name": name, "step": "run_experiment"}, goto="run_experiment")
    with pytest.raises(UsageError, match="names no run"):
        threaded.invoke(forged, thread)


def test_jumping_past_approval_runs_nothing(ollama, folder, script, monkeypatch):
    monkeypatch.setenv("PAPERLOOP_EXPERIMENT", str(script))
    monkeypatch.setenv("PAPERLOOP_PAPERS", str(folder))
    monkeypatch.setenv("PAPERLOOP_APPROVE", "true")
    threaded, thread = build_graph(checkpointer=InMemorySaver()), {"configurable": {"thread_id": "1"}}
    threaded.invoke({"research_topic": TOPIC}, thread)
    result = threaded.invoke(Command(update={"step": "run_experiment"}, goto="run_experiment"), thread)

    assert result["__interrupt__"]
    assert not (Path(result["run_dir"]) / "artifacts").exists()


def test_keys_reach_no_file_log_or_checkpoint(ollama, folder, script, monkeypatch, caplog, tmp_path):
    for name in ("LLM_API_KEY", "TAVILY_API_KEY", "PERPLEXITY_API_KEY"):
        monkeypatch.setenv(name, "sk-hidden")
    monkeypatch.setenv("OLLAMA_BASE_URL", ollama.url.replace("//", "//me:sk-hidden@"))
    monkeypatch.setenv("PAPERLOOP_PAPERS", str(folder))
    monkeypatch.setenv("PAPERLOOP_EXPERIMENT", str(script))
    script.write_text(script.read_text() + "import os; print(os.environ)")
    saver = InMemorySaver()
    build_graph(checkpointer=saver).invoke({"research_topic": TOPIC}, {"configurable": {"thread_id": "1", "cycles": 1}})

    assert b"PYTHONUNBUFFERED" in all_bytes(tmp_path), "the script's environment was logged"
    assert b"sk-hidden" not in all_bytes(tmp_path)
    assert "sk-hidden" not in caplog.text + str(list(saver.list(None))) + str(graph.get_context_jsonschema())


@pytest.mark.parametrize(
    "topic",
    [
        "为什么丢弃法能减少过拟合？",
        "لماذا يقلل الإسقاط من فرط التخصيص؟",
        'Is "dropout) AND (ti:x" ../../etc \\frac{1}{$p$} <b>useful</b>?',
        "I keep seeing\nnetworks memorize.\r\n" * 40 + TOPIC,
        "dropout \ud835 \x00 overfitting 🙂",
    ],
    ids=["Chinese", "Arabic", "syntax", "pasted", "broken"],
)
def test_any_topic_gives_sound_queries_paths_and_reports(arxiv, ollama, topic):
    run = research(topic)

    assert run.path.parent.name == "outputs"
    assert run.path.name.replace("-", "").isalnum()
    assert arxiv.queries
    assert all(query.count('"') % 2 == 0 and "(" not in query and "ti:" not in query for query in arxiv.queries)
    assert "<b>useful" not in run.markdown + (run.path / "report.html").read_text()
    assert run.failures == []


@pytest.mark.parametrize(
    ("topic", "cause"), [("", "empty"), (" ?! ", "empty"), (None, "empty"), ("a " * 6000, "limit")]
)
def test_a_bad_topic_is_refused_before_anything_starts(topic, cause):
    with pytest.raises(PaperloopError, match=cause):
        graph.invoke({"research_topic": topic})
    assert not Path("outputs").exists()
