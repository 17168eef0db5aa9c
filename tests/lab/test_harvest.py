import json

import pytest

from paperloop.lab.harvest import read_metrics


@pytest.mark.parametrize(
    ("code", "diagnosis"),
    [
        ("open('scores.json', 'w').write('{\"acc\": 0.9}')", "no metrics"),
        ("open('real', 'w').write('{\"acc\": 0.9}'); os.symlink(os.path.abspath('real'), out)", "no metrics"),
        ("os.mkfifo(out)", "no metrics"),
        ("open(out, 'w').write('{\"acc\": 1}' + ' ' * (2 << 20))", "no metrics"),
        ("json.dump({'acc': '0.9'}, open(out, 'w'))", "no metrics"),
        ("json.dump([0.9], open(out, 'w'))", "no metrics"),
        ("json.dump({'acc': float('nan')}, open(out, 'w'))", "NaN"),
        ("json.dump({'acc': 1}, open(out, 'w')); sys.exit(3)", "crash"),
        ("import no_such_package", "missing package"),
        ("def f(:", "syntax"),
        ("raise RuntimeError('CUDA out of memory.')", "out of memory"),
    ],
)
def test_a_failure_is_diagnosed_and_no_earlier_result_is_picked_up(trial, tmp_path, code, diagnosis):
    """Field report 19, and its kind."""
    assert trial("json.dump({'acc': 0.5}, open(out, 'w'))").metrics == {"acc": 0.5}
    ended = trial(code)
    assert (ended.status, ended.diagnosis, ended.metrics) == ("failed", diagnosis, {})
    assert all(path.is_file() and not path.is_symlink() for path in (tmp_path / "trial").iterdir())


def test_the_record_reproduces_the_trial_and_cannot_be_forged(trial, tmp_path):
    code = "json.dump({'a': 1}, open(out, 'w'))\nfor name in ('trial.json', 'x.py'): open(out[:-12] + name, 'w')"
    trial(code, "--seed", 3)
    record = json.loads((tmp_path / "trial/trial.json").read_text())
    assert (record["arguments"], record["not_kept"]) == (["--seed", "3"], ["trial.json"])
    assert record["device"] and {"python", "torch"} <= record["versions"].keys()
    assert (tmp_path / "trial/script.py.txt").read_text().endswith(code)
    assert (tmp_path / "trial/x.py.txt").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_metrics_in_any_usual_encoding(tmp_path, encoding):
    (tmp_path / "metrics.json").write_text('{\r\n\t"précision": 9e-1\r\n}\r\n', encoding)
    assert read_metrics(tmp_path / "metrics.json") == {"précision": 0.9}
