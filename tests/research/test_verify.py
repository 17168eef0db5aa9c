import json
import shutil

import pytest

from support.papers import NOISY, typeset
from support.runs import research


@pytest.fixture
def run(ollama, folder, script):
    done = research(papers=[folder], experiment=script)
    ollama.stop()
    return done


def test_a_moved_run_verifies_alone(run, folder, tmp_path, cli):
    shutil.rmtree(folder)
    ended = cli("verify", shutil.move(run.path, tmp_path / "moved"), "--json")
    assert (ended.code, ended.json["trials"], ended.json["quotes"]) == (0, 10, len(run.claims))


def test_each_kind_of_tampering_is_named(run, cli, tmp_path):
    def in_json(change):
        def tamper(path):
            report = json.loads((path / "report.json").read_text())
            change(report)
            (path / "report.json").write_text(json.dumps(report))

        return tamper

    def in_markdown(old, new):
        return lambda path: (path / "report.md").write_text(run.markdown.replace(old, new))

    experiment = run.experiments[0]
    trial, mean = experiment["run_ids"][0], f"{experiment['variant']['mean']:.4g}"
    thinned = next(source["path"] for source in run.report["sources"] if source["id"] == "thinned.pdf")
    tamperings = [
        (in_json(lambda r: r["claims"][0]["evidence"][0].update(page=7)), "does not stand in page 7"),
        (in_json(lambda r: r["claims"][0]["evidence"][0].update(quote="It never fails.")), "It never fails."),
        (in_json(lambda r: r["claims"][0].update(text="It gains 99.5%.")), "number 99.5%"),
        (in_json(lambda r: r["experiments"][0]["variant"].update(mean=0.1)), "not the mean of its trials"),
        (in_json(lambda r: r["experiments"][0].update(verdict="refuted")), "give “supported”"),
        (in_json(lambda r: r["sources"][0].update(path="../elsewhere.pdf")), "leads out of the run folder"),
        (in_markdown("7.1%", "1.7%"), "differs between report.json and report.md"),
        (in_markdown(mean, "0.1234"), "differ between report.json and report.md"),
        (lambda path: (path / f"artifacts/{trial}/metrics.json").write_text('{"test_loss": 5}'), trial),
        (lambda path: (path / f"artifacts/{trial}/metrics.json").unlink(), trial),
        (lambda path: (path / thinned).write_bytes(typeset(NOISY)), "of thinned.pdf"),
        (lambda path: (path / thinned).unlink(), "thinned.pdf is missing"),
    ]
    for number, (tamper, named) in enumerate(tamperings):
        tamper(copy := shutil.copytree(run.path, tmp_path / str(number)))
        ended = cli("verify", copy)
        assert (ended.code, named in ended.out) == (1, True), (named, ended.out)
