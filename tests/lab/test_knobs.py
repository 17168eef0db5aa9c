import pytest

from paperloop.lab import knobs, sandbox
from paperloop.lab.runner import Runner
from paperloop.lab.view import view_for

OPTIONS = """
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--out")
parser.add_argument("-l", "--learning-rate", type=float, default=0.1)
parser.add_argument("--optimizer", choices=["sgd", "adam"], default="sgd")
parser.add_argument("--augment", action="store_true")
parser.add_argument("--name", default="run")
parser.add_argument("--num-workers", type=int, default=2)
"""


@pytest.mark.parametrize("confined", [True, False])
def test_discovery_never_runs_the_script_outside_the_sandbox(bubblewrap, script, tmp_path, confined):
    (script.parent / "options.py").write_text(OPTIONS)
    script.write_text(
        f"import os, options\nos.system('touch {tmp_path}/ran')\nfor name in ['depth']:\n"
        "    options.parser.add_argument('--' + name, type=int, default=4)\noptions.parser.parse_args()"
    )
    found = knobs.discover(script, Runner(bubblewrap if confined else sandbox.Plain(), view_for(None, script.parent)))
    offered = {name: values for name, knob in found.items() if (values := knob.alternatives(knob.default))}

    assert offered.pop("depth", None) == ([8, 2] if confined else None)
    assert offered == {"learning_rate": [0.3, 0.0333], "optimizer": ["adam"], "augment": [True]}
    assert not (tmp_path / "ran").exists()


def test_values_become_arguments():
    values = {"augment": True, "learning_rate": 0.3, "optimizer": "sgd"}
    assert knobs.arguments(knobs.declared(OPTIONS), values) == ["--augment", "--learning-rate", "0.3"]


@pytest.mark.parametrize(
    "values",
    [
        {"name": "$(id)"},
        {"out": "x"},
        {"optimizer": "x"},
        {"learning_rate": float("inf")},
        {"other": 1},
        {"augment": 1},
    ],
)
def test_an_undeclared_value_is_refused(values):
    with pytest.raises(ValueError, match="not a value that the script declares"):
        knobs.arguments(knobs.declared(OPTIONS), values)
