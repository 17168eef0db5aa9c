import errno
import signal
from pathlib import Path

import pytest

from paperloop import files
from paperloop.research.folder import RunFolder
from support import models
from support.killing import killed_at
from support.papers import NOISY, THINNED, TOPIC
from support.runs import Run, only_run
from support.server import RESET


@pytest.fixture
def one_cycle(arxiv, ollama, script, monkeypatch):
    monkeypatch.setenv("PAPERLOOP_CYCLES", "1")
    monkeypatch.setenv("PAPERLOOP_EXPERIMENT", str(script))


def trials(run_dir):
    return {path: path.stat().st_mtime_ns for path in run_dir.glob("artifacts/*/trial.json")}


def assert_whole(run_dir):
    run = Run(run_dir)
    assert run.cited == {THINNED.id, NOISY.id}
    assert [e["verdict"] for e in run.experiments] == ["supported"]
    assert len(trials(run_dir)) == 10
    assert run.failures == []


@pytest.mark.parametrize(
    ("step", "line", "count"),
    [
        ("generate_queries", "Model ", 1),
        ("generate_queries", "pursuing", 1),
        ("search", "arxiv:", 1),
        ("read_papers", "relevant:", 1),
        ("reflect", "[reflect]", 1),
        ("propose_experiment", "hypothesis", 1),
        ("run_experiment", "trial", 4),
        ("write_report", "[write_report]", 1),
    ],
)
def test_a_run_killed_in_any_node_resumes_and_repeats_nothing(one_cycle, arxiv, cli, monkeypatch, step, line, count):
    assert killed_at(line, signal.SIGKILL, count=count) == -signal.SIGKILL
    run_dir = only_run()
    notebook, finished, downloads = RunFolder(run_dir).load(), trials(run_dir), len(arxiv.downloads)
    assert notebook.step == step
    monkeypatch.setenv("PAPERLOOP_HOME", "another-home")  # so that no cache hides a repeat
    monkeypatch.delenv("PAPERLOOP_EXPERIMENT")

    assert cli("resume", run_dir).code == 0
    assert_whole(run_dir)
    assert len(set(arxiv.queries)) == len(arxiv.queries)
    assert not [r.paper.id for r in notebook.readings if r.paper.id in str(arxiv.downloads[downloads:])]
    assert finished.items() <= trials(run_dir).items()


def test_a_run_killed_while_it_asks_for_approval_asks_again(one_cycle, cli):
    assert killed_at("hypothesis", signal.SIGKILL, ["run", TOPIC, "--approve"]) == -signal.SIGKILL
    assert cli("resume", only_run()).code == 1, "nobody answered"
    assert not trials(only_run())

    assert cli("resume", only_run(), typed="yes\n").code == 0
    assert_whole(only_run())


def test_ctrl_c_says_how_to_go_on(one_cycle, cli):
    assert killed_at("trial", signal.SIGINT, ["run", TOPIC], count=3) == 130
    said = Path("stderr.log").read_text()
    assert f"paperloop resume {only_run()}" in said
    assert "Traceback" not in said

    assert cli("resume", only_run()).code == 0
    assert_whole(only_run())


def test_a_dead_model_server_stops_the_run_until_it_is_back(one_cycle, ollama, serve, cli):
    def die_at_reflection(prompt):
        if models.kind(prompt) == "reflect" and TOPIC.rstrip("?") in prompt:
            ollama.stop()
            return RESET
        return models.useless(prompt)

    ollama.brain = die_at_reflection
    ended = cli("run", TOPIC)
    assert ended.code == 1
    assert "cannot be reached" in ended.err and "paperloop resume" in ended.err

    serve(models.Ollama(port=ollama.server_port))
    assert cli("resume", only_run()).code == 0
    assert_whole(only_run())


@pytest.mark.parametrize("name", ["notebook.md", "trial.json", "report.html"])
def test_a_full_disk_is_named_and_loses_nothing(one_cycle, cli, monkeypatch, name):
    def write(path, content, really=files.write):
        if path.name == name:
            raise OSError(errno.ENOSPC, "No space left on device", str(path))
        really(path, content)

    with monkeypatch.context() as patched:
        patched.setattr(files, "write", write)
        ended = cli("run", TOPIC)
    assert ended.code == 1
    assert "The disk is full" in ended.err and "paperloop resume" in ended.err

    assert cli("resume", only_run()).code == 0
    assert_whole(only_run())
