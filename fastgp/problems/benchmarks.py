"""The regression problems of Park, Kim and McKay's study of early termination."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastgp.messages import unknown
from fastgp.problems.regression import Regression

# The paper's Table III, completed where it is silent as docs/search.md describes.
PAPER_SETTINGS = {
    "population_size": 500,
    "generations": 51,
    "tournament_size": 3,
    "elites": 2,
    "function_set": ("add", "sub", "mul", "pdiv", "exp", "plog", "sin", "cos"),
    "const_range": None,
    "init_depth": (2, 6),
    "max_depth": 17,
    "max_size": None,
    "p_crossover": 0.9,
    "p_subtree_mutation": 0.1,
    "p_hoist_mutation": 0.0,
    "p_point_mutation": 0.0,
}


class _Benchmark(NamedTuple):
    target: Callable[..., Any]
    inputs: int
    low: float
    high: float
    cases: int


BENCHMARKS = {
    "Qrt": _Benchmark(lambda x: x**4 + x**3 + x**2 + x, 1, -1, 1, 200),
    "Root": _Benchmark(np.sqrt, 1, 0, 4, 200),
    "2vFrac": _Benchmark(lambda x, y: 1 / (1 + x**-4) + 1 / (1 + y**-4), 2, -5, 5, 400),
    "2vQrt": _Benchmark(lambda x, y: x**4 - x**3 + y**2 / 2 - y, 2, -3, 3, 400),
    "Trg1": _Benchmark(lambda x: np.cos(3 * x), 1, 0, 2, 200),
    "Trg2": _Benchmark(lambda x: np.sin(x**2) * np.cos(x), 1, -2, 2, 200),
    "2vTrg1": _Benchmark(lambda x, y: x * y + np.sin((x - 1) * (y - 1)), 2, -3, 3, 400),
    "2vTrg2": _Benchmark(lambda x, y: 6 * np.sin(x) * np.cos(y), 2, -5, 5, 400),
}


def problem(name: str, random_state: int | np.random.Generator | None = None) -> Regression:
    """A named problem, with points drawn from `random_state` and its paper's settings."""
    if name not in BENCHMARKS:
        raise ValueError(unknown("problem", name, BENCHMARKS))
    target, inputs, low, high, cases = BENCHMARKS[name]
    # A stream of its own, so that a search with the same seed does not reuse these numbers.
    (rng,) = np.random.default_rng(random_state).spawn(1)
    X = rng.uniform(low, high, (cases, inputs))
    return Regression(X, target(*X.T), loss="sae", settings=PAPER_SETTINGS)
