"""The trees and tables that are timed."""

import itertools
from functools import cache

import numpy as np

from fastgp.evaluation.matching import Interface
from fastgp.grammars.languages import TreeLanguage
from fastgp.problems.regression import Regression
from fastgp.programs.program import Population
from fastgp.programs.registry import registry
from fastgp.search.breeding import TreeBreeder
from fastgp.search.evolution import evolve
from fastgp.search.settings import Settings
from fastgp_kernels.bytecode import Floats, Packed

COLUMNS = 5
FUNCTION_SETS = {
    "arithmetic": ("add", "sub", "mul", "div"),
    "transcendental": ("add", "sub", "mul", "div", "sin", "cos", "exp", "log"),
}
_RUNS = 10  # the members of one evolved population are much alike


def table(rows: int, seed: int = 0) -> tuple[Floats, Floats]:
    rng = np.random.default_rng(seed)
    X = rng.uniform(-3, 3, (rows, COLUMNS))
    a, b, c, d, e = X.T
    return X, a * b + 2 * np.sin(c) + d**2 / (1 + e**2) + rng.normal(0, 0.1, rows)


@cache
def random_trees(functions: tuple[str, ...], size: int, count: int, seed: int = 0) -> Population:
    """Trees of `size` nodes or just under. Every function is as likely, and every split."""
    rng = np.random.default_rng(seed)
    choices = [registry[name].arity for name in functions]

    def shape(nodes: int) -> list[int]:
        fitting = [arity for arity in choices if arity < nodes]
        if not fitting:
            return [0]
        arity = fitting[rng.integers(len(fitting))]
        arities: list[int] = []
        for later in range(arity - 1, -1, -1):
            room = nodes - 1 - len(arities) - later
            arities += shape(int(rng.integers(1, room + 1)) if later else room)
        return [*arities, arity]

    shapes = [shape(size) for _ in range(count)]
    breeder = TreeBreeder(TreeLanguage(Interface(COLUMNS, None), functions, True), Settings(), rng)
    with_arity = {arity: node for node, arity in enumerate(breeder.random.rules.arities)}
    nodes = np.array([with_arity[arity] for tree in shapes for arity in tree], np.int32)
    offsets = np.cumsum([0, *map(len, shapes)])
    return breeder.language.express(Packed(*breeder.random.redrawn(nodes), offsets))


@cache
def evolved_trees(functions: tuple[str, ...], size: int, count: int, seed: int = 0) -> Population:
    """Members of several runs, each taken once its mean size has grown to `size`."""
    trees, seeds = Population(), itertools.count(1000 * seed)
    while len(trees) < count:
        result = evolve(
            Regression(*table(200, seed)),
            function_set=functions,
            population_size=max(200, count),
            init_depth=(1, 2),
            generations=50 + size,
            max_size=2 * size,
            max_depth=40,
            p_hoist_mutation=0,
            termination="none",
            callback=lambda record: record.generation >= 10 and record.mean_size >= size,
            random_state=next(seeds),
        )
        if result.stop_reason == "interrupted":
            raise KeyboardInterrupt
        if result.stop_reason == "callback":  # some runs settle on a small tree
            nearest = np.abs(result.population.sizes - size).argsort(kind="stable")
            trees += result.population[nearest[: -(-count // _RUNS)]]
    return trees[:count]
