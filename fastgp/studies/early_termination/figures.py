"""The study's plots. Problems in one class of the paper's Table V share a line style."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib import colormaps
from matplotlib.figure import Figure

from fastgp.studies.early_termination.paper import TABLE_IV, effect
from fastgp.studies.reports import Rows

_STYLES = {
    "faster, better": "solid",
    "faster, similar": "dashed",
    "faster, worse": "dashdot",
    "not faster, similar": "dotted",
}
_CLASSES = {name: effect(row.fitness_ratio, row.time_ratio) for name, row in TABLE_IV.items()}


def plot(path: Path, title: str, curves: Rows, panels: Sequence[Sequence[tuple[str, str]]]) -> None:
    """`panels` is a grid of (measure, axis)."""
    rows, columns = len(panels), len(panels[0])
    figure = Figure(figsize=(4 + 4.5 * columns, 1.5 + 3.5 * rows), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False)
    for axes, (measure, axis) in zip(
        grid.flat, (panel for row in panels for panel in row), strict=True
    ):
        for label, style in _STYLES.items():
            members = [name for name in _CLASSES if _CLASSES[name] == label]
            for index, name in enumerate(members):
                wanted = (name, measure, axis)
                points = [
                    (p["x"], p["y"])
                    for p in curves
                    if (p["problem"], p["measure"], p["axis"]) == wanted
                ]
                if points:
                    look = {"linestyle": style, "color": colormaps["tab10"](index)}
                    axes.plot(*zip(*points, strict=True), **look, label=f"{name} ({label})")
        axes.set(xlabel=axis, ylabel=measure, xscale="linear" if axis == "generation" else "log")
        axes.set_ylim(bottom=0)
        axes.grid(alpha=0.3)
    handles, labels = grid[0, 0].get_legend_handles_labels()
    figure.legend(
        handles, labels, loc="outside right center", title="Class in the paper", handlelength=3
    )
    figure.suptitle(title)
    figure.savefig(path, dpi=100)
