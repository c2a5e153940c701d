"""Baselines that hold runs against each other or against a schedule, replayed on whole runs."""

from bisect import insort
from statistics import median

import numpy as np

from fastgp.prediction.policies import CHECKPOINT
from fastgp.prediction.traces import RunSet
from fastgp_kernels.bytecode import Indices

_FEWEST_EARLIER_RUNS, _BRACKET = 5, 16


def median_stopping(runs: RunSet, target: float) -> Indices:
    """Every ten generations, stop a run that is behind the median of the earlier ones there."""
    stops = np.full(len(runs), runs.last_generation)
    for at in range(CHECKPOINT, runs.last_generation, CHECKPOINT):
        earlier: list[float] = []
        for run in np.flatnonzero((stops > at) & (runs.best_losses[:, at] > target)):
            loss = runs.best_losses[run, at]
            if len(earlier) >= _FEWEST_EARLIER_RUNS and loss > median(earlier):
                stops[run] = at
            insort(earlier, loss)
    return stops


def successive_halving(runs: RunSet, target: float) -> Indices:
    """Of each 16 runs, keep the better half at generations 10, 20, 40 and 80."""
    stops = np.full(len(runs), runs.last_generation)
    for first in range(0, len(runs), _BRACKET):
        left, at = np.arange(first, min(first + _BRACKET, len(runs))), CHECKPOINT
        while len(left) > 1 and at < runs.last_generation:
            left = left[runs.best_losses[left, at].argsort(kind="stable")]
            left, dropped = np.array_split(left, 2)
            stops[dropped], at = at, 2 * at
    return stops


def luby_restarts(runs: RunSet, target: float) -> Indices:
    """Runs get ten generations times 1, 1, 2, 1, 1, 2, 4 and so on."""
    lengths = [1]
    while len(lengths) < len(runs):
        lengths += [*lengths, 2 * lengths[-1]]
    return np.array([min(CHECKPOINT * n, runs.last_generation) for n in lengths[: len(runs)]])


SCHEDULES = {
    "median stopping": median_stopping,
    "successive halving": successive_halving,
    "Luby restarts": luby_restarts,
}
