"""Runs with faults injected at random. SOAK_RUNS sets how many."""

import os
import random

import pytest

from paperloop.sources import arxiv_http
from support.models import Capable
from support.papers import PAPERS, TOPIC, pdf, typeset
from support.runs import Run, only_run
from support.server import RESET, Response

INVENTED = "Zorblat et al. (2031) proved a gain of 97.3% in QuuxNet."
MODEL_FAULTS = ["", "null", "<think>hm", '{"sentence": 7}', RESET, Response({"error": "boom"}, 500), Response("<html>")]
ARXIV_FAULTS = [
    RESET,
    Response("Rate exceeded.", 429),
    Response("", 503),
    Response("<html>Down</html>"),
    Response("", 403),
]
SCRIPT_FAULTS = [
    "raise SystemExit(1)",
    "import not_installed",
    "open(args.out, 'w').write('{\"test_loss\": NaN}')",
    "import os; os.remove(args.out)",
    "import os; os.remove(args.out); os.mkfifo(args.out)",
    "import os; os.kill(os.getpid(), 9)",
    "raise MemoryError",
]


def damaged(content, dice):
    flipped = bytes(dice.randrange(256) if dice.random() < 0.01 else byte for byte in content)
    cut = content[: dice.randrange(1, len(content))]
    return dice.choice([flipped, cut, b"<html>Sign in</html>", pdf([]), Response(status=404)])


@pytest.mark.parametrize("seed", range(int(os.environ.get("SOAK_RUNS", "6"))))
def test_a_run_ends_in_a_sound_report_or_in_an_error_that_resumes(seed, arxiv, ollama, script, cli, monkeypatch):
    dice, capable, healthy = random.Random(seed), Capable(), arxiv.answer
    model_rate, arxiv_rate = dice.choice([0.05, 0.3, 0.8]), dice.choice([0.1, 0.3, 0.9])
    monkeypatch.setattr(arxiv_http, "GIVE_UP_S", 1.5)

    def brain(prompt):
        if dice.random() < 0.01:
            ollama.faults = [RESET] * 2  # long enough to count as an outage
            return RESET
        lie = dict.fromkeys(("sentence", "conclusion", "hypothesis", "question"), INVENTED) | {"notes": [1, 2]}
        return dice.choice([*MODEL_FAULTS, lie, lie]) if dice.random() < model_rate else capable(prompt)

    ollama.brain = brain
    arxiv.answer = lambda request: dice.choice(ARXIV_FAULTS) if dice.random() < arxiv_rate else healthy(request)
    arxiv.files = {paper.id: damaged(typeset(paper), dice) for paper in PAPERS if dice.random() < 0.4}
    script.write_text(f"{script.read_text()}if args.seed == {dice.randrange(10)}:\n    {dice.choice(SCRIPT_FAULTS)}\n")

    ended = cli("run", TOPIC, "--cycles", 2, "--experiment", script)
    if ended.code:
        assert ended.code == 1
        assert "paperloop resume" in ended.err
        ollama.brain, ollama.faults, arxiv.answer = capable, [], healthy
        assert cli("resume", only_run()).code == 0

    run = Run(only_run())
    assert run.claims
    assert run.failures == []
    assert "Zorblat" not in run.markdown and "97.3" not in run.markdown
    print(f"first ending: exit {ended.code}")
