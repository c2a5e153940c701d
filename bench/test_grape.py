"""Evaluating the distinct phenotypes of real GRAPE runs, one a call. Parsing is included."""

import math
import random
from functools import cache
from itertools import product, repeat
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from deap import base, creator, tools
from grape import algorithms, functions, grape

import fastgp.grape
from fastgp.speed.workloads import table
from tests.adapters.test_grape import grammar_from, member

pytestmark = pytest.mark.filterwarnings("ignore:Warning. There are valid", "ignore:non-integer")

# The functions of GRAPE's own regression grammars.
GRAMMAR = """
<e> ::= <e>+<e> | <e>-<e> | <e>*<e> | pdiv(<e>,<e>) | psqrt(<e>) | np.sin(<e>) | np.tanh(<e>)
      | plog(<e>) | x[0] | x[1] | x[2] | x[3] | x[4] | <c><c>.<c><c>
<c> ::= 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9
"""
NAMES = dict(vars(functions))


@np.errstate(all="ignore")
def on_numpy(individual, points):
    if individual.invalid:
        return (math.nan,)
    loss = np.mean(np.square(points[1] - eval(individual.phenotype, NAMES, {"x": points[0]})))
    return (loss if loss < math.inf else math.nan,)


def points_of(rows, seed):
    X, y = table(rows, seed)
    return [np.ascontiguousarray(X.T), y]


def run(evaluate, points, seed, generations=50):
    """The settings of GRAPE's own regression example, but for the number of generations."""
    with TemporaryDirectory() as folder:
        grammar = grammar_from(GRAMMAR, Path(folder))
    toolbox = base.Toolbox()
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", tools.selTournament, tournsize=7)
    toolbox.register("mate", grape.crossover_onepoint)
    toolbox.register("mutate", grape.mutation_int_flip_per_codon)
    random.seed(seed)
    first = grape.sensible_initialisation(
        creator.GrapeMember, 200, grammar, 3, 7, 255, "lazy", "list"
    )
    algorithms.ge_eaSimpleWithElitism(
        first, toolbox, 0.8, 0.01, generations, 1, grammar, 255, 35, points_train=points,
        codon_consumption="lazy", report_items=[], halloffame=tools.HallOfFame(1),
    )  # fmt: skip


@cache
def phenotypes():
    seen = {}

    def evaluate(individual, points):
        seen.update({} if individual.invalid else {individual.phenotype: None})
        return on_numpy(individual, points)

    for seed in range(3):
        run(evaluate, points_of(200, 0), seed)
    return [member(phenotype) for phenotype in list(seen)[::5]]


@pytest.mark.parametrize("rows", [200, 10_000])
def test_phenotypes(side_by_side, report, rows):
    members, points = phenotypes(), points_of(rows, 1)
    # Each round has its own, which has translated the functions but remembers no phenotype.
    unused = [fastgp.grape.Fitness() for _ in range(6)]
    for fitness, one in product(unused, members[::4]):
        fitness(member(f"({one.phenotype})+1"), points)
    calls = {
        "fastgp": lambda: list(map(unused.pop(), members, repeat(points))),
        "GRAPE": lambda: [on_numpy(one, points) for one in members],
    }
    assert np.isclose(calls["fastgp"](), calls["GRAPE"](), equal_nan=True).mean() > 0.95
    seconds = side_by_side(calls, rounds=5)
    report(
        {
            "rows": f"{rows:,}",
            "characters": round(np.mean([len(one.phenotype) for one in members])),
            "fastgp, µs": 1e6 * seconds["fastgp"] / len(members),
            "ratio": seconds["GRAPE"] / seconds["fastgp"],
        }
    )


@pytest.mark.parametrize("rows", [200, 10_000])
def test_whole_grape_run(side_by_side, report, rows):
    points = points_of(rows, 1)
    calls = {
        "fastgp": lambda: run(fastgp.grape.Fitness(), points, 0, 10),
        "GRAPE": lambda: run(on_numpy, points, 0, 10),
    }
    seconds = side_by_side(calls, rounds=3)
    report({"rows": f"{rows:,}", "ratio": seconds["GRAPE"] / seconds["fastgp"]})
