"""A script's argparse options, and the values that they may be given."""

import ast
import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paperloop.lab.runner import Job, Runner
from paperloop.lab.sandbox import Limits

Value = bool | int | float | str

CONTRACT = {"out", "seed", "data", "inputs"}
_PLUMBING = re.compile(
    r"(^|_)(device|gpus?|cuda|workers|threads|verbose|quiet|debug|log|logging|save|resume|port|rank_id|local_rank|"
    r"wandb|seeds?|dry|help|version|print)(_|$)"
)
_LISTER = Path(__file__).with_name("list_options.py")


@dataclass
class Knob:
    flag: str
    kind: str  # "int", "float", "str" or "switch"
    default: Any
    choices: list[Any] | None = None
    help: str = ""
    required: bool = False

    @property
    def name(self) -> str:
        return self.flag.lstrip("-").replace("-", "_")

    def accepts(self, value: Value) -> bool:
        """Free text is never accepted, since it could be a path or a command."""
        if self.name in CONTRACT or _PLUMBING.search(self.name):
            return False
        if self.kind == "switch" or isinstance(value, bool):
            return self.kind == "switch" and isinstance(value, bool)
        if self.choices:
            return value in self.choices
        wanted = {"int": (int,), "float": (int, float)}.get(self.kind, ())
        if not isinstance(value, int | float) or not isinstance(value, wanted) or not math.isfinite(value):
            return False
        return 0 <= value * (-1 if (self.default or 0) < 0 else 1) <= 1000 * max(1, abs(self.default or 0))

    def alternatives(self, current: Any) -> list[Value]:
        options: list[Value] = []
        if self.kind == "switch":
            options = [not current]
        elif self.choices:
            options = list(self.choices)
        elif self.kind == "int" and isinstance(current, int):
            options = [max(1, current * 2), max(1, current // 2)]
        elif self.kind == "float" and isinstance(current, int | float):
            options = [float(f"{x:.3g}") for x in (current * 3, current / 3)] if current else [0.1]
            options = [x for x in options if not (isinstance(x, float) and x >= 1 > current >= 0.3)]  # a share
        return [value for value in dict.fromkeys(options) if value != current and self.accepts(value)]


def arguments(knobs: dict[str, Knob], values: dict[str, Value]) -> list[str]:
    """Validated once more here, since a plan may have been tampered with since it was made."""
    words = []
    for name, value in sorted(values.items()):
        if name not in knobs or not knobs[name].accepts(value):
            raise ValueError(f"{name}={value!r} is not a value that the script declares")
        knob = knobs[name]
        if knob.kind == "switch":
            words += [knob.flag] if value else []
        elif value != knob.default or knob.required:
            words += [f"{knob.flag}={value}"] if str(value).startswith("-") else [knob.flag, str(value)]
    return words


def discover(script: Path, runner: Runner) -> dict[str, Knob]:
    """Ask argparse itself, in the sandbox. Without one, only read the source and its neighbours."""
    if runner.sandbox.isolates:
        ended = runner.probe(Job(_LISTER.read_bytes(), [str(script)], untrusted=True, limits=Limits(seconds=120)))
        with suppress(ValueError, TypeError, IndexError):
            knobs = [Knob(**option) for option in json.loads(ended.stdout.splitlines()[-1])]
            return {knob.name: knob for knob in knobs}
    source = script.read_bytes()
    imported = [
        path
        for path in sorted(script.parent.glob("*.py"))
        if re.search(rb"(?:import|from) [\w, ]*\b" + re.escape(path.stem.encode()) + rb"\b", source)
    ]
    return {
        name: knob for text in [*(p.read_bytes() for p in imported), source] for name, knob in declared(text).items()
    }


def declared(source: str | bytes) -> dict[str, Knob]:
    """The options whose declarations are literal."""
    try:
        calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    except (SyntaxError, ValueError):
        return {}
    knobs = {}
    for call in calls:
        flags = [a.value for a in call.args if isinstance(a, ast.Constant) and str(a.value).startswith("--")]
        if not flags or getattr(call.func, "attr", "") != "add_argument":
            continue
        given: dict[Any, Any] = {}
        for keyword in call.keywords:
            with suppress(ValueError, TypeError):
                given[keyword.arg] = (
                    ast.unparse(keyword.value) if keyword.arg == "type" else ast.literal_eval(keyword.value)
                )
        switch = given.get("action") in ("store_true", "store_false")
        kind = "switch" if switch else given["type"] if given.get("type") in ("int", "float") else "str"
        if "nargs" in given:
            kind, given["choices"] = "str", None
        choices = list(given["choices"]) if given.get("choices") else None
        default = False if switch else given.get("default")
        knob = Knob(str(flags[0]), kind, default, choices, given.get("help", ""), given.get("required", False))
        knobs[knob.name] = knob
    return knobs
