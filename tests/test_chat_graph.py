from pathlib import Path

from support.models import Capable
from support.papers import TOPIC
from support.runs import Run, all_bytes, only_run, research


def test_a_weak_model_searches_and_answers_in_quotes_with_footnotes(arxiv, ollama, cli):
    ended = cli("chat", "--json", typed=f"{TOPIC}\n\nWhat is the capital of Peru?\nexit\nnever read\n")

    known, unknown = (turn["reply"] for turn in ended.json)
    assert "co-adapting" in known and "[^1]" in known and "p. 1" in known
    assert "[^1]" not in unknown
    assert Run(only_run()).failures == []


def test_a_capable_model_chooses_its_tools_and_cannot_invent(arxiv, ollama, script, cli):
    ollama.brain = Capable(paraphrase={"sentence": "Dropout reduces overfitting in neural networks by 97%."})
    typed = f"Find papers: {TOPIC}\nRun an experiment on it.\n"
    ended = cli("chat", "--json", "--experiment", script, typed=typed)

    answer, result = (turn["reply"] for turn in ended.json)
    assert "[^1]" in answer and "97" not in answer
    assert "supported" in result.lower()
    assert ended.err.count("[search]") == ended.err.count("[experiment]") == 1


def test_a_model_that_would_search_for_ever_is_stopped(arxiv, ollama, cli):
    ollama.brain = Capable(tool=lambda prompt: {"tool": "search"} if TOPIC in prompt else Capable().tool(prompt))
    ended = cli("chat", typed=f"{TOPIC}\n{TOPIC}\n")

    assert ended.err.count("[search]") == 1
    assert ended.out.count("[^1]:") == 2


def test_fifty_turns_on_a_finished_run_stay_small_offline_and_leave_it_alone(arxiv, ollama, folder, cli):
    ollama.brain = Capable()
    run = research(papers=[folder])
    before, ollama.chats = all_bytes(run.path), []
    typed = "".join(f"Does it reduce overfitting in setting number {n}?\n" for n in range(50))
    ended = cli("chat", run.path, "--json", typed=typed)

    assert len(ended.json) == 50
    sizes = [len(prompt) for prompt in ollama.prompts("stand_alone")]
    assert len(sizes) == 50 and max(sizes) < 900
    assert max(map(len, ollama.prompts())) < 2000
    assert ollama.prompts("summarize")
    assert arxiv.requests == []
    assert all_bytes(run.path) == before
    assert len(list(Path("outputs").iterdir())) == 2
