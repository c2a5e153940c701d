"""Times `predict` beside the peers, after checking that their outputs agree."""

import statistics
import timeit
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgp.evaluation.evaluator import Evaluator
from fastgp.programs.program import Population
from fastgp.speed.peers import Predictor, has_operon, numpy_predictor, operon_predictor
from fastgp.speed.workloads import FUNCTION_SETS, random_trees, table
from fastgp_kernels.bytecode import Floats

METHOD = (
    "Billions of nodes x rows a second, predicting with random 50-node trees on one thread.\n"
    "Compilation, and converting the trees and the data, are not counted on any side."
)
# Trees such as sin(exp(exp(x))) amplify rounding without limit, so some outputs always differ.
LEAST_AGREEMENT = 0.9


def agreement(ours: NDArray[Any], theirs: NDArray[Any]) -> float:
    """The share of outputs that are the same to three digits."""
    with np.errstate(all="ignore"):
        pairs = zip(ours, theirs, strict=True)
        return statistics.fmean(
            np.isclose(a, b, 1e-3, 1e-6, equal_nan=True).mean() for a, b in pairs
        )


def median_seconds(calls: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """The calls take turns, so that a drift in the machine's speed affects them alike."""
    times = [[timeit.timeit(call, number=1) for call in calls.values()] for _ in range(rounds)]
    return dict(zip(calls, np.median(times, axis=0).tolist(), strict=True))


def checked_predictions(
    population: Population, X: Floats, operon: bool = True
) -> dict[str, Callable[[], object]]:
    """Calls that each evaluate the population on one thread, into an array made beforehand."""
    calls: dict[str, Callable[[], object]] = {}
    for dtype in ("float32", "float64"):
        data, evaluator = X.astype(dtype), Evaluator(X, dtype=dtype)
        peers: dict[str, Predictor] = {"NumPy": numpy_predictor(population, data)}
        if dtype == "float32" and operon and has_operon():
            peers["Operon"] = operon_predictor(population, data)
        ours = evaluator.predict(population)
        out = np.empty_like(ours)
        calls[f"fastgp {dtype}"] = partial(evaluator.predict, population, out)
        for name, predict in peers.items():
            out.fill(0)
            predict(out)
            if (share := agreement(ours, out)) < LEAST_AGREEMENT:
                raise RuntimeError(f"only {share:.0%} of {name}'s {dtype} outputs agree with ours")
            calls[f"{name} {dtype}"] = partial(predict, out)
    return calls


def speeds(functions: str, rows: int) -> dict[str, float]:
    """A quick measurement of every evaluator, by `METHOD`."""
    if rows < 1:
        raise ValueError(f"a table needs at least one row, not {rows}")
    population = random_trees(FUNCTION_SETS[functions], 50, 500)[: max(1, 2_000_000 // rows)]
    seconds = median_seconds(checked_predictions(population, table(rows)[0]), rounds=3)
    work = int(population.sizes.sum()) * rows / 1e9
    return {name: work / time for name, time in seconds.items()}
