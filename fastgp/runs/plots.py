"""Held-out error against time, for each termination rule."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from fastgp.runs.store import Record


def plot_errors(records: dict[str, list[Record]], held_out: bool, path: str | Path) -> None:
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes, field = figure.subplots(), "held_out_losses" if held_out else "best_losses"
    for rule, runs in records.items():
        first, last = (max(run["times"][end] for run in runs) for end in (0, -1))
        times = np.geomspace(first, last, 200)
        curves = [np.take(r[field], np.searchsorted(r["times"], times, "right") - 1) for r in runs]
        low, median, high = np.quantile(curves, [0.25, 0.5, 0.75], axis=0, method="nearest")
        axes.plot(times, median, label=rule)
        axes.fill_between(times, low, high, alpha=0.2)
    error = "held-out error" if held_out else "error"
    axes.set(xlabel="seconds", xscale="log", ylabel=f"{error}: median and quartiles")
    axes.legend()
    figure.savefig(path, dpi=100)
