import json
import statistics

import pytest

from support.papers import TOPIC, Made, typeset
from support.runs import Run, only_run, research


@pytest.fixture
def run(ollama, folder, script):
    return lambda **flags: research(papers=[folder], experiment=script, **flags)


def test_a_verdict_rests_on_five_shared_seeds_and_their_files(run):
    done = run()
    (experiment,) = done.experiments

    assert (experiment["metric"], experiment["direction"]) == ("test_loss", "min")
    assert (experiment["variant"]["knobs"], experiment["verdict"]) == ({"dropout": 0.1}, "supported")
    assert -0.3 < experiment["interval"][0] < experiment["difference"] < experiment["interval"][1] < -0.1
    assert "ropout" in experiment["evidence"][0]["quote"]
    for arm in (experiment["baseline"], experiment["variant"]):
        trials = [json.loads((done.path / f"artifacts/{i}/trial.json").read_text()) for i in arm["run_ids"]]
        assert [trial["arguments"][-1] for trial in trials] == list("01234")
        assert arm["mean"] == statistics.fmean(trial["metrics"]["test_loss"] for trial in trials)
    assert "neither confirms nor refutes a paper" in done.markdown
    assert (done.path / "plots/experiment-1.png").read_bytes().startswith(b"\x89PNG")


def test_the_metric_flag_settles_the_direction(run):
    assert run(metric="test_loss:max").experiments[0]["verdict"] == "refuted"


def test_the_next_cycle_builds_on_the_winner_and_repeats_no_trial(run):
    done = run(cycles=2)
    first, second = done.experiments
    assert second["baseline"]["run_ids"] == first["variant"]["run_ids"]
    assert len(list((done.path / "artifacts").iterdir())) == 15
    assert first["confidence"] == 0.975


def test_the_winner_is_chosen_on_validation_data(run, script):
    script.write_text(script.read_text().replace("loss + noise", "(loss if 'test' in name else -loss) + noise"))
    first, second = run(cycles=2).experiments
    assert first["verdict"] == "supported"
    assert "dropout" not in second["baseline"]["knobs"]


def test_a_script_with_only_out_is_reported_without_a_verdict(run, script):
    script.write_text("import sys; open(sys.argv[2], 'w').write('{\"wobble\": 0.625}')")
    done = run()
    assert [done.experiments[0][key] for key in ("status", "verdict", "measured")] == ["ok", None, {"wobble": 0.625}]
    assert "[0.625](artifacts/" in done.markdown
    assert done.failures == []


def test_a_script_that_ignores_its_seed_gets_no_verdict(run, script):
    script.write_text(script.read_text().replace("{args.seed} ", ""))
    assert run().experiments[0]["verdict"] is None


def test_a_failed_experiment_does_not_block_the_report(ollama, folder, script, cli):
    """Field report 22."""
    script.write_text("raise SystemExit(1)")
    ended = cli("run", TOPIC, "--papers", folder, "--experiment", script, "--cycles", 1, "--json")
    assert ended.code == 0
    assert ended.json["claims"]
    assert ended.json["experiments"][0]["status"] == "failed"


def test_a_topic_that_no_bench_fits_gets_no_experiment(ollama, tmp_path):
    """Field report 22."""
    sentence = "Peer review in computer science moved from journals to conferences, where acceptance rates fell."
    (tmp_path / "a.pdf").write_bytes(typeset(Made("", "The History of Peer Review", (), sentence, sentence)))
    done = research("history of peer review in computer science", papers=[tmp_path / "a.pdf"], no_experiment=False)
    assert done.claims
    assert [experiment["status"] for experiment in done.experiments] == ["skipped"]
    assert "No built-in bench can test" in done.markdown


def test_out_of_memory_halves_the_batch_of_both_arms(run, script):
    script.write_text(script.read_text() + "if args.dropout and args.batch_size > 32: raise MemoryError")
    done = run()
    (experiment,) = done.experiments
    assert experiment["verdict"] == "supported"
    assert [experiment[arm]["knobs"]["batch_size"] for arm in ("baseline", "variant")] == [32, 32]
    assert "half the batch size" in done.markdown


def test_trials_are_planned_to_fit_the_lab_minutes(run, script):
    script.write_text(script.read_text() + "import time; time.sleep(1)")
    (experiment,) = run(lab_minutes=0.1).experiments
    assert (experiment["status"], experiment["verdict"]) == ("ok", None)
    assert len(experiment["seeds"]) < 5
    assert "Not every seed fitted" in experiment["notes"][0]


def test_with_no_sandbox_the_users_script_runs_and_the_report_says_so(run):
    done = run(sandbox="none")
    assert done.experiments[0]["status"] == "ok"
    assert "no sandbox" in done.warnings


def test_a_script_edited_after_it_was_shown_does_not_run(ollama, folder, script, cli, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda: script.write_text(script.read_text() + "# edited") and "yes")
    cli("run", TOPIC, "--papers", folder, "--experiment", script, "--cycles", 1, "--approve")
    assert "The script changed" in Run(only_run()).markdown
    assert not (only_run() / "artifacts").exists()
