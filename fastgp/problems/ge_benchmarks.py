"""The four problems of Chennupati, Azad and Ryan's study of run prediction."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastgp.grammars.grammar import Grammar
from fastgp.problems.regression import Regression
from fastgp.programs.composites import primitive

# The paper's, completed with libGE's defaults and our choices as docs/problems.md describes.
GE_SETTINGS = {
    "genome": "codons",
    "population_size": 200,
    "generations": 121,
    "init_method": "random codons",
    "selection": "roulette",
    "replacement": "steady state",
    "p_crossover": 0.9,
    "max_depth": None,
    "max_size": None,
}
# The paper gives no grammar. The divisions of this one are guarded.
_GRAMMAR = """
<expr> ::= (<expr><op><expr>) | <leaf>
<op>   ::= + | - | * | /
<leaf> ::= {} | 1.0
"""
# Each one's target, its range, and its number of points.
GE_PROBLEMS: dict[str, tuple[Callable[..., Any], float, float, int]] = {
    "f1": (lambda x: (1 + x) ** 3, -1, 0, 50),
    "f2": (lambda x, y: x**4 - x**3 - y**2 - y, -3, 3, 20),
    "f3": (lambda x, y: x**3 - y**3 - y - x, -3, 3, 20),
    "f4": (lambda x, y: x**y, 0, 1, 100),
}


def ge_problem(name: str) -> Regression:
    """Its points are the same for every run."""
    target, low, high, cases = GE_PROBLEMS[name]
    X = np.linspace(low, high, cases)[:, None]
    if name != "f1":
        X = np.random.default_rng(int(name[1:])).uniform(low, high, (cases, 2))
    names = ("x", "y")[: X.shape[1]]
    division = primitive("guarded_div", "where(abs(b) < 1e-9, 1, a/b)")
    grammar = Grammar(_GRAMMAR.format(" | ".join(names)), "libge", {"div": division.name})
    return Regression(X, target(*X.T), names=names, settings=GE_SETTINGS | {"grammar": grammar})
