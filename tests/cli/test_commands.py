import csv
import io
import subprocess
from pathlib import Path

import pytest

from paperloop import tools
from support.models import Capable
from support.papers import CO_ADAPTING, THINNED, TOPIC
from support.runs import ROOT, Run, command, only_run, research


def test_the_three_commands_print_what_the_three_tools_return(arxiv, folder, script, cli):
    found = cli("search", "dropout overfitting", "--json").json
    assert found == tools.search_literature("dropout overfitting")
    assert found[0]["id"] == THINNED.id

    passages = cli("read", "co-adapting units", folder, "--top-k", 2, "--json").json
    assert passages == tools.read_paper(folder, "co-adapting units", 2)
    assert (passages[0]["source"], passages[0]["page"]) == ("thinned.pdf", 1)
    assert CO_ADAPTING in passages[0]["text"]

    trial = cli("experiment", script, "--json").json
    assert trial["metrics"] == tools.run_experiment(script)["metrics"]
    assert (trial["returncode"], trial["error"]) == (0, None)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["run"], "topic is empty"),
        (["run", TOPIC, "--cycles", 0], "cycles"),
        (["run", TOPIC, "--cycles", 51], "50"),
        (["run", TOPIC, "--max-papers", 1000], "50"),
        (["run", TOPIC, "--source", "arxve"], "arxiv"),
        (["run", TOPIC, "--papers", "absent"], "absent"),
        (["run", TOPIC, "--experiment", "absent.py"], "does not exist"),
        (["run", TOPIC, "--metric", "loss"], "NAME:min"),
        (["run", TOPIC, "--config", "absent.toml"], "absent.toml"),
        (["resume", "."], "not a run folder"),
        (["verify", "absent"], "not a run folder"),
        (["search", "?"], "empty"),
        (["experiment", "absent.py"], "does not exist"),
        (["bench-model", "--skill", "juggling"], "Choose from"),
    ],
)
def test_bad_usage_exits_2_with_its_cause(cli, words, cause):
    ended = cli(*words, "--json")
    assert ended.code == 2
    assert cause in ended.err and cause in ended.json["error"]
    assert not Path("outputs").exists()


def test_runs_and_compare(ollama, folder, script, cli):
    first, second = (research(papers=[folder], experiment=script) for _ in range(2))

    listed = cli("runs", "--json").json
    assert {(run["name"], run["status"], run["experiments"]) for run in listed} == {
        (run.path.name, "done", 1) for run in (first, second)
    }
    rows = cli("compare", first.path, second.path, "--json", "--plot", "both.png").json
    assert [row["variant"] for row in rows] == [run.experiments[0]["variant"]["mean"] for run in (first, second)]
    assert Path("both.png").read_bytes().startswith(b"\x89PNG")
    (row,) = csv.DictReader(io.StringIO(cli("compare", first.path, "--csv").out))
    assert (float(row["baseline"]), row["verdict"]) == (rows[0]["baseline"], "supported")
    assert "supported" in cli("compare", first.path).out


def test_doctor_shows_origins_hides_keys_and_fails_with_the_model(ollama, cli):
    Path(".env").write_text("TAVILY_API_KEY=sk-hidden\nPAPERLOOP_CYCLES=2")
    ended = cli("doctor", "--json")
    assert ended.code == 0
    assert ended.json["settings"]["cycles"] == {"value": 2, "origin": ".env"}
    assert "sk-hidden" not in ended.out

    ollama.stop()
    ended = cli("doctor")
    assert ended.code == 1
    assert f"cannot be reached at {ollama.url}" in ended.out


def test_bench_model_tells_a_capable_model_from_a_useless_one(ollama, cli):
    skills = [word for name in ("queries", "relevance", "evidence", "judge") for word in ("--skill", name)]
    useless = cli("bench-model", *skills, "--json").json
    ollama.brain = Capable()
    capable = cli("bench-model", *skills, "--json").json

    assert [(score["passed"], score["trials"]) for score in useless] == [(False, 3)] * 4
    assert [(score["passed"], score["trials"]) for score in capable] == [(True, 12)] * 4


@pytest.mark.parametrize("words", [["--help"], ["runs"], ["search", "dropout"]])
def test_the_quick_commands_do_not_import_torch(arxiv, words):
    done = command(*words, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "typer" in imported and not {"torch", "langgraph"} & imported


def test_the_offline_quick_start_needs_no_network(library, tmp_path):
    """In a network namespace with nothing in it, not even loopback."""
    import transformers

    alone, model = ["unshare", "--user", "--map-root-user", "--net"], "HuggingFaceTB/SmolLM2-135M-Instruct"
    if subprocess.run(["sh", "-c", " ".join([*alone, "true"])], capture_output=True).returncode:
        pytest.skip("no network namespace can be made here")
    for loader in (transformers.AutoTokenizer, transformers.AutoModelForCausalLM):
        loader.from_pretrained(model)
    library.encoders.embed(["cached"])
    library.encoders.rerank("cached", ["cached"])
    library.encoders.entailment([("cached", "cached")])

    given = ["--papers", ROOT / "examples/notes", "--experiment", ROOT / "examples/experiment.py", "--cycles", 1]
    done = command("run", "What reduces overfitting?", *given, before=alone, LLM_PROVIDER="embedded", LOCAL_LLM=model)

    assert done.returncode == 0, done.stderr
    assert "Downloading" not in done.stderr
    run = Run(only_run())
    assert len(run.cited) >= 2 and run.experiments[0]["verdict"] and run.failures == []
    assert run.report["usage"]["llm_calls"] > 0
