"""Finding a function y(x) that solves a first-order differential equation."""

import math
import operator
import re
from collections.abc import Mapping
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from fastgp.evaluation.differential import VARIABLES, DifferentialScorer
from fastgp.evaluation.evaluator import Evaluator
from fastgp.evaluation.scheduling import thread_count
from fastgp.evaluation.scoring import Scorer
from fastgp.problems.problem import Problem, require_float64
from fastgp.programs.program import Population, Program, parse
from fastgp.programs.registry import registry
from fastgp_kernels.bytecode import Floats
from fastgp_kernels.primitives import Precedence

_FUNCTIONS = ("add", "sub", "mul", "pdiv", "exp", "plog", "sin", "cos")
_HINT = "It is one formula in x, y and y' (or dy), of first order; write a = b as a - (b)."
_PROBES = (-1e6, -1.7, 0.3, 2.9, 1e6)


class DifferentialEquation(Problem):
    """`residual` is a formula in x, y and y' that is 0 for a solution. `condition` is (x0, y(x0)).

    Each of `cases` evenly spaced points carries a share `condition_weight` of the condition's
    absolute error, and the rest of its own absolute residual. The loss is their sum.
    """

    loss = "sae"
    why_in_order = "the slope at each point of an equation comes from its neighbours"

    def __init__(
        self,
        residual: str,
        x_range: tuple[float, float],
        condition: tuple[float, float],
        cases: int = 400,
        condition_weight: float = 0.25,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.residual = _parse_residual(residual)
        low, high = _finite_pair(x_range, "x_range must be (lowest x, highest x)")
        self.condition = _finite_pair(condition, "condition must be (x0, y0), for y(x0) = y0")
        if operator.index(cases) < 2:
            raise ValueError(f"a slope needs at least 2 cases, not {cases}")
        self.x = np.linspace(low, high, cases)
        if not (np.diff(self.x) > 0).all():
            raise ValueError(f"x_range must go from a lower x to a higher one, not {x_range}")
        if not low <= self.condition[0] <= high:
            raise ValueError(f"the condition is at x = {condition[0]}, outside x_range {x_range}")
        if not 0 <= condition_weight <= 1:
            raise ValueError(f"condition_weight must be from 0 to 1, not {condition_weight}")
        self.condition_weight = float(condition_weight)
        _check_no_pole(self.residual, self.x)
        self.settings = {"function_set": _FUNCTIONS, **(settings or {})}

    def scorer(
        self, rng: np.random.Generator | None, dtype: DTypeLike = "float64", n_jobs: int | None = 1
    ) -> Scorer:
        require_float64(dtype, "a differential equation")
        (x0, y0), weight = self.condition, self.condition_weight
        error = f"{1 - weight}*abs({self.residual}) + {weight}*abs(`{VARIABLES[-1]}` - {y0})"
        return DifferentialScorer(parse(error, VARIABLES), self.x, x0, thread_count(n_jobs))

    def split(self, seed: int) -> tuple[Self, Self]:
        """The test has as many points, which lie between those of the search."""
        test, margin = copy(self), (self.x[1] - self.x[0]) / 3
        test.x = np.linspace(self.x[0] + margin, self.x[-1] - margin, len(self.x))
        return self, test


def _parse_residual(text: str) -> Program:
    if not isinstance(text, str):
        raise TypeError('the residual is a formula as text, such as "y\' - 2*x*y"')
    # A stand-in of the same length, so that an error points at the right place.
    try:
        parsed = Population(
            [re.sub(r"\by['\N{RIGHT SINGLE QUOTATION MARK}\N{PRIME}]", "dy", text)],
            ("x", "y", "dy"),
        )
    except ValueError as error:
        raise ValueError(f"cannot read the residual, {error}\n{_HINT}") from None
    root = registry.by_opcode.get(parsed.packed.opcodes[-1])
    if root and root.precedence == Precedence.COMPARISON:
        raise ValueError(f"the residual is a comparison, which is only ever 0 or 1.\n{_HINT}")
    if parsed.needs.outputs > 1:
        raise ValueError("the residual must be one formula, with no semicolon")
    return Program(parsed.packed.opcodes, parsed.packed.operands, VARIABLES)


def _check_no_pole(residual: Program, x: Floats) -> None:
    """One point where no y has a finite residual would give every program the worst loss."""
    rows = np.stack(np.meshgrid(x, _PROBES, _PROBES, 0, indexing="ij"), axis=-1).reshape(-1, 4)
    finite = np.isfinite(Evaluator(rows).predict(residual)).reshape(len(x), -1).any(axis=1)
    if 0 < (~finite).sum() <= 2 < len(x):
        raise ValueError(
            f"the residual is not finite at x = {x[finite.argmin()]:g}; multiply it by what it "
            "divides by there, or leave that x out of x_range"
        )


def _finite_pair(pair: Any, expected: str) -> tuple[float, float]:
    if np.shape(pair) != (2,) or not all(map(math.isfinite, pair)):
        raise ValueError(f"{expected}, not {pair!r}")
    return float(pair[0]), float(pair[1])
