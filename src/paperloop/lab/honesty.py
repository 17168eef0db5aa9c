"""Refuse model-written code whose result is not a measurement."""

import ast

from paperloop.lab.knobs import declared

_PLUMBING = {
    *("float", "int", "round", "abs", "min", "max", "str", "dict", "list", "range", "len", "sum", "get", "item"),
    *("parse_args", "ArgumentParser", "add_argument", "mean", "clip", "append", "array"),
    *("random", "Random", "uniform", "gauss", "normal", "rand", "randn", "default_rng", "RandomState", "seed"),
}


def objection(source: str, metric: str) -> tuple[str, str] | None:
    """A diagnosis and its explanation, from reading the code alone."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError) as error:
        return "syntax", str(error)
    if missing := {"out", "seed", "variant"} - declared(source).keys():
        return (
            "contract",
            f"the script must declare {', '.join('--' + name for name in sorted(missing))} with argparse",
        )
    values = _metric_values(tree, metric)
    if values and not any(_computed(value, tree, set()) for value in values):
        return ("literal", f"{metric} is a number written in the source, or that plus noise; it must be measured")
    return None


def _metric_values(tree: ast.AST, metric: str) -> list[ast.expr]:
    def names_it(node: ast.AST | None) -> bool:
        return isinstance(node, ast.Constant) and node.value == metric

    found = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Dict):
            found += [value for key, value in zip(node.keys, node.values, strict=True) if names_it(key)]
        elif (isinstance(node, ast.keyword) and node.arg == metric) or (
            isinstance(node, ast.Assign) and any(names_it(getattr(t, "slice", None)) for t in node.targets)
        ):
            found.append(node.value)
    return found


def _computed(expression: ast.AST, tree: ast.AST, visited: set[str]) -> bool:
    """Whether anything but constants, options and noise flows into an expression."""
    functions = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    for node in ast.walk(expression):
        if isinstance(node, ast.Compare | ast.comprehension) and not _mentions_variant(node):
            return True
        if isinstance(node, ast.Call):
            called = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
            if called not in _PLUMBING | functions:
                return True
        if isinstance(node, ast.Name) and node.id not in visited:
            visited.add(node.id)
            if any(_computed(source, tree, visited) for source in _sources(node.id, tree)):
                return True
    return False


def _mentions_variant(node: ast.AST) -> bool:
    return any(isinstance(part, ast.Constant) and part.value in ("baseline", "variant") for part in ast.walk(node))


def _sources(name: str, tree: ast.AST) -> list[ast.AST]:
    """Whatever may give `name` its value. One that changes in a loop counts as computed."""
    looped = ast.Compare(ast.Constant(0), [], [])
    found: list[ast.AST] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.For | ast.While) and name in _changed(node):
            found.append(looped)
        elif isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign) and node.value and name in _changed(node):
            found.append(node.value)
        elif isinstance(node, ast.FunctionDef) and node.name == name:
            found += [part.value for part in ast.walk(node) if isinstance(part, ast.Return) and part.value]
        elif isinstance(node, ast.FunctionDef) and name in [a.arg for a in node.args.args]:
            calls = [c for c in ast.walk(tree) if isinstance(c, ast.Call) and getattr(c.func, "id", "") == node.name]
            found += [argument for call in calls for argument in [*call.args, *call.keywords]]
    return found


def _changed(node: ast.AST) -> set[str]:
    names = set()
    for part in ast.walk(node):
        if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
            names.add(part.id)
        elif isinstance(part, ast.Subscript | ast.Attribute) and isinstance(part.value, ast.Name):
            mutates = isinstance(part.ctx, ast.Store) or getattr(part, "attr", "") in ("append", "extend")
            names |= {part.value.id} if mutates else set()
    return names
