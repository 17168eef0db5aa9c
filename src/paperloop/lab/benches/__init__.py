"""The built-in benches: every other file in this folder is one.

A bench is a script under the experiment contract with a literal `BENCH`, which is read without running it.
"""

import ast
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from paperloop.lab.knobs import Knob, Value, declared


@dataclass
class Change:
    """A change of one knob that papers make claims about."""

    label: str
    mention: str  # a pattern for sentences that make such a claim
    knob: str
    value: Value
    against: Value | None = None  # the baseline's value, where it must be a particular one


@dataclass
class Bench:
    name: str
    source: bytes
    knobs: dict[str, Knob]
    scale: str
    metric: str
    direction: Literal["min", "max"]
    topics: str  # a pattern for the questions that it can speak to
    field: str  # a pattern for the abstracts of papers in its field
    needs: Literal["text", "vectors"] | None
    changes: list[Change]


@cache
def benches() -> dict[str, Bench]:
    found = {}
    for path in sorted(Path(__file__).parent.glob("[!_]*.py")):
        source = path.read_bytes()
        assignments = (node for node in ast.parse(source).body if isinstance(node, ast.Assign))
        card = next(ast.literal_eval(n.value) for n in assignments if ast.unparse(n.targets[0]) == "BENCH")
        card["changes"] = [Change(*change) for change in card["changes"]]
        found[path.stem] = Bench(path.stem, source, declared(source), **card)
    return found
