"""Runs inside the sandbox: starts a script, and prints its options at the moment it would parse them."""

import argparse
import json
import os
import runpy
import sys
from typing import Any


def describe(action: argparse.Action) -> "dict[str, Any]":
    flags = [flag for flag in action.option_strings if flag.startswith("--")] or list(action.option_strings)
    switch, single = action.nargs == 0, action.nargs in (None, "?")
    name = getattr(action.type, "__name__", "")
    kind = name if single and name in ("int", "float") else "str"
    plain = isinstance(action.default, (int, float, str))
    if kind != "str" and isinstance(action.default, str):
        action.default = int(action.default) if kind == "int" else float(action.default)
    choices = [c for c in list(action.choices or [])[:50] if single and isinstance(c, (int, float, str))]
    return {
        "flag": flags[-1 if switch and action.default is True else 0],  # --no-x, for an x that is on
        "kind": "switch" if switch else kind,
        "default": False if switch else action.default if plain else None,
        "choices": choices or None,
        "help": action.help or "",
        "required": action.required,
    }


def report(parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
    options = [describe(action) for action in parser._actions if action.option_strings]
    print("\n" + json.dumps(options), flush=True)
    os._exit(0)


if __name__ == "__main__":
    argparse.ArgumentParser.parse_known_args = report  # type: ignore[assignment,method-assign]
    argparse.ArgumentParser.parse_args = report  # type: ignore[assignment,method-assign]
    sys.argv = [sys.argv[-1], *sys.argv[1:3]]
    runpy.run_path(sys.argv[0], run_name="__main__")
