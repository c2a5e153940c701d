"""The named problems: mostly those of Park, Kim and McKay's study of early termination."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastgp.messages import unknown
from fastgp.problems.boolean import even_parity, multiplexer
from fastgp.problems.differential import DifferentialEquation
from fastgp.problems.ge_benchmarks import GE_PROBLEMS, ge_problem
from fastgp.problems.lake import lake
from fastgp.problems.problem import Problem
from fastgp.problems.regression import Regression

# The paper's Table III, completed where it is silent as docs/problems.md describes.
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


REGRESSIONS = {
    "Qrt": _Benchmark(lambda x: x**4 + x**3 + x**2 + x, 1, -1, 1, 200),
    "Root": _Benchmark(np.sqrt, 1, 0, 4, 200),
    "2vFrac": _Benchmark(lambda x, y: 1 / (1 + x**-4) + 1 / (1 + y**-4), 2, -5, 5, 400),
    "2vQrt": _Benchmark(lambda x, y: x**4 - x**3 + y**2 / 2 - y, 2, -3, 3, 400),
    "Trg1": _Benchmark(lambda x: np.cos(3 * x), 1, 0, 2, 200),
    "Trg2": _Benchmark(lambda x: np.sin(x**2) * np.cos(x), 1, -2, 2, 200),
    "2vTrg1": _Benchmark(lambda x, y: x * y + np.sin((x - 1) * (y - 1)), 2, -3, 3, 400),
    "2vTrg2": _Benchmark(lambda x, y: 6 * np.sin(x) * np.cos(y), 2, -5, 5, 400),
}


# Each one's residual, and its condition.
EQUATIONS = {
    "DE1": ("y' + y*cos(x) - 2*cos(x)", (0, 3)),
    "DE2": ("y' - 4*x*x*x - 3*x*x - 2*x - 1", (0.4, 0.6496)),
}
PAPER_PROBLEMS = (*REGRESSIONS, *EQUATIONS, "E5P", "E6P", "E7P", "Lake")


def problem(name: str, random_state: int | np.random.Generator | None = None) -> Problem:
    """A named problem, with any random data drawn from `random_state`, and the paper's settings."""
    # A stream of its own, so that a search with the same seed does not reuse these numbers.
    (rng,) = np.random.default_rng(random_state).spawn(1)
    if name in GE_PROBLEMS:
        return ge_problem(name)
    made = _make(name, rng)
    made.settings = PAPER_SETTINGS | made.settings
    return made


def _make(name: str, rng: np.random.Generator) -> Problem:
    if name in REGRESSIONS:
        target, inputs, low, high, cases = REGRESSIONS[name]
        X = rng.uniform(low, high, (cases, inputs))
        return Regression(X, target(*X.T), loss="sae")
    if name in EQUATIONS:
        residual, condition = EQUATIONS[name]
        return DifferentialEquation(residual, (-2, 2), condition)
    if name == "Lake":
        return lake(rng)
    if match := re.fullmatch(r"E(\d+)P", name):
        return even_parity(int(match[1]))
    if match := re.fullmatch(r"Mux(\d+)", name):
        return multiplexer(int(match[1]))
    raise ValueError(
        unknown("problem", name, [*PAPER_PROBLEMS, *GE_PROBLEMS, "Mux6", "Mux11", "Mux20"])
    )


def search_and_test(given: Problem | str, seed: int) -> tuple[Problem, Problem | None]:
    """A problem to search on and one to test on. A named one with random data is drawn again."""
    if not isinstance(given, str):
        return given.split(seed)
    if given in REGRESSIONS or given == "Lake":
        rng = np.random.default_rng(seed)  # each call spawns the next stream
        return problem(given, rng), problem(given, rng)
    if given in GE_PROBLEMS:  # their few points are all part of the problem
        return problem(given), None
    return problem(given, seed).split(seed)
