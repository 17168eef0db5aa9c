"""The package, installed away from the checkout, with this environment's dependencies."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.papers import TOPIC
from support.runs import ROOT, Run, command, only_run


def call(*words):
    subprocess.run(list(map(str, words)), check=True)


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job(route, ollama, folder, script, tmp_path):
    pytest.importorskip("hatchling")
    source, site, pip = tmp_path / "source", tmp_path / "site", [sys.executable, "-m", "pip", "--quiet"]
    shutil.copytree(ROOT / "src", source / "src")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    alone = ["--no-deps", "--no-index", "--no-build-isolation"]
    if route == "wheel":
        call(*pip, "wheel", *alone, source)
        (target,) = Path().glob("*.whl")
    else:
        git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@localhost"]
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
            call(*git, *words)
        target = f"git+{source.as_uri()}"
    call(*pip, "install", *alone, "--target", site, target)
    shutil.rmtree(source)

    given = ["--papers", folder, "--experiment", script, "--cycles", 1]
    done = command("run", TOPIC, *given, PYTHONPATH=str(site), PYTHONVERBOSE="1")
    assert done.returncode == 0, done.stderr[-2000:]
    assert str(site / "paperloop/graph.py") in done.stderr
    assert (site / "bin/paperloop").exists()
    assert len(list(site.glob("paperloop/lab/benches/[a-z]*.py"))) >= 3
    assert Run(only_run()).failures == []
