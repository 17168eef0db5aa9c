"""With stand-ins for the cards' readings. `paperloop.lab.selfcheck` is the test for a real one."""

import pytest

from paperloop.lab import gpu
from support.runs import research


@pytest.fixture
def card(ollama, monkeypatch):
    """12 GB, of which each model loaded in Ollama takes 11."""
    monkeypatch.setattr(gpu, "WAIT_S", 0.1)
    monkeypatch.setattr(gpu, "cards", lambda: [gpu.Card("GPU-a", "A", 1000 if ollama.loaded else 12_000, 12_000)])


def test_the_chat_model_gives_up_the_card(card, ollama, folder, script):
    """Field report 20."""
    ollama.loaded = ["tiny:1b"]
    assert research(papers=[folder], experiment=script).experiments[0]["status"] == "ok"
    assert ollama.loaded == []


def test_a_card_that_stays_full_is_explained(card, ollama, folder, script):
    ollama.loaded = ["tiny:1b", "other:70b"]
    (experiment,) = research(papers=[folder], experiment=script).experiments
    assert (experiment["status"], experiment["run_ids"]) == ("failed", [])
    assert "1000 MB free" in experiment["notes"][0] and "other:70b" in experiment["notes"][0]


def test_memory_that_is_not_released_is_reported(card, ollama, folder, script, monkeypatch):
    monkeypatch.setattr(gpu.Watch, "sample", lambda _: setattr(ollama, "loaded", ["leak"]))
    assert "was not released" in research(papers=[folder], experiment=script).warnings


def test_trials_spread_over_the_cards(ollama, folder, script, monkeypatch):
    monkeypatch.setattr(gpu, "cards", lambda: [gpu.Card(f"GPU-{n}", "A", 9000, 9000) for n in range(2)])
    script.write_text(script.read_text() + "import os; print(os.environ['CUDA_VISIBLE_DEVICES'])")
    run = research(papers=[folder], experiment=script)
    assert {log.read_text() for log in run.path.glob("artifacts/*/stdout.log")} == {"GPU-0\n", "GPU-1\n"}


def test_cards_are_read_from_nvidia_smi(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho '0, GPU-a, A, 10, 20'; echo '1, GPU-b, B, 30, 40'")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert gpu.cards() == [gpu.Card("GPU-b", "B", 30, 40)]
