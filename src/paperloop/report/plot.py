"""Plots, as PNG bytes."""

import io
from typing import Any

from paperloop.records import Experiment


def experiment(result: Experiment) -> bytes:
    return side_by_side([("", result)])


def side_by_side(results: list[tuple[str, Experiment]]) -> bytes:
    """A panel for each: one grey line for each seed, and the means."""
    from matplotlib.figure import Figure

    columns = min(3, len(results))
    rows = -(-len(results) // columns)
    figure = Figure(figsize=(3.8 * columns, 2.5 * rows), layout="constrained")
    for place, (title, result) in enumerate(results, 1):
        _panel(figure.add_subplot(rows, columns, place), title, result)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130, metadata={"Software": None})
    return image.getvalue()


def _panel(axes: Any, title: str, result: Experiment) -> None:
    for at, pair in enumerate(zip(result.baseline.values, result.variant.values, strict=True)):
        axes.plot([0, 1], pair, "o-", color="#9aa5b1", markersize=3, linewidth=1, label=None if at else "one seed")
    axes.plot([0, 1], [result.baseline.mean, result.variant.mean], "o-", color="#0b5cad", linewidth=2.5, label="mean")
    better = {"min": " (lower is better)", "max": " (higher is better)", None: ""}[result.direction]
    axes.set_xticks([0, 1], ["baseline", "variant"])
    axes.set_xlim(-0.25, 1.25)
    axes.set_ylabel(f"{result.metric}{better}", fontsize=8, parse_math=False)
    axes.set_title(title, fontsize=8, parse_math=False)
    axes.tick_params(labelsize=8)
    axes.legend(fontsize=7, frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
