"""The route on which a capable model writes the experiment."""

from itertools import count

import pytest

from support.models import Capable, fenced
from support.papers import TOPIC
from support.runs import Run, only_run, research
from support.scripts import MODEL_WRITTEN

HEAD = MODEL_WRITTEN.partition("size =")[0]


@pytest.fixture
def run(bubblewrap, ollama, folder):
    def with_drafts(*drafts, replaced=(), **flags):
        waiting = list(drafts)
        ollama.brain = Capable(code=lambda _: fenced(waiting.pop(0)), **dict(replaced))
        return research(papers=[folder], **{"no_experiment": False} | flags)

    return with_drafts


def test_its_code_runs_and_is_labelled(run):
    done = run(MODEL_WRITTEN)
    (experiment,) = done.experiments
    assert (experiment["route"], experiment["verdict"], len(experiment["run_ids"])) == ("code", "supported", 10)
    assert "model-written code; synthetic data" in done.markdown
    assert done.failures == []


@pytest.mark.parametrize(
    ("draft", "told"),
    [
        ("def f(:\n", "syntax"),
        (MODEL_WRITTEN.replace("import argparse", "import no_such_package, argparse"), "missing package"),
        (MODEL_WRITTEN.replace("args.out", "'scores.json'"), "wrote no metrics.json"),
        (MODEL_WRITTEN.replace("/ 200}", "* float('nan')}"), "NaN"),
        (HEAD + "json.dump({'test_error': 0.123456}, open(args.out, 'w'))\n", "literal"),
        (MODEL_WRITTEN.replace("size = 50", "size = 1"), "--variant must change it"),
        (MODEL_WRITTEN.replace("seed(args.seed)", "seed(0)"), "--seed must change"),
    ],
    ids=["syntax", "package", "file name", "NaN", "literal", "ignores the variant", "ignores the seed"],
)
def test_a_bad_draft_is_diagnosed_kept_and_repaired(run, ollama, draft, told):
    done = run(draft, MODEL_WRITTEN)
    (experiment,) = done.experiments
    assert experiment["verdict"] == "supported"
    assert told in ollama.prompts("code")[-1]
    assert [(done.path / f"code/{name}.py.txt").read_text() for name in experiment["drafts"]] == [draft, MODEL_WRITTEN]
    assert done.failures == []


def test_it_patches_the_users_script_and_after_three_failures_falls_back_to_knobs(run, ollama, script):
    def patching(prompt):
        return Capable().plan_code(prompt) | {"start_from": "train.py"}

    drafts = [f"{HEAD}raise SystemExit({number})\n" for number in (1, 2, 3)]
    done = run(*drafts, replaced={"plan_code": patching}, experiment=script, cycles=2)
    outcomes = [(e["cycle"], e["route"], e["status"]) for e in done.experiments]
    assert outcomes == [(1, "script", "ok"), (2, "code", "failed"), (2, "script", "ok")]
    assert any("--batch-size" in prompt for prompt in ollama.prompts("code"))


def test_with_no_sandbox_it_is_not_asked_for_code(run, ollama):
    assert "Install bubblewrap" in run(sandbox="none", lab_minutes=0.001).warnings
    assert ollama.prompts("code") == []


def test_exactly_what_was_approved_runs_once(bubblewrap, ollama, folder, cli):
    """Field report 25. Each command starts with a new graph and checkpointer."""
    numbers = count()

    def plan(prompt):
        return Capable().plan_code(prompt) | {"change": "dropout" + " again" * next(numbers)}

    ollama.brain = Capable(plan_code=plan, code=lambda _: fenced(f"{MODEL_WRITTEN}# version {next(numbers)}\n"))
    unanswered = cli("run", TOPIC, "--papers", folder, "--cycles", 2, "--approve")
    assert unanswered.code == 1 and "# version 1" in unanswered.err
    declined = cli("resume", only_run(), typed="no\n")
    assert "# version 1" in declined.err and "# version 3" in declined.err
    approved = cli("resume", only_run(), typed="yes\n")
    assert approved.code == 0 and "# version 3" in approved.err

    assert [experiment["status"] for experiment in Run(only_run()).experiments] == ["skipped", "ok"]
    ran = [path.read_text() for path in only_run().glob("artifacts/*/script.py.txt")]
    assert ran == [f"{MODEL_WRITTEN}# version 3\n"] * 10
