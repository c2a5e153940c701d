"""`predict` against Operon and NumPy: one thread, no termination, conversion not counted."""

from functools import partial

import pytest

import fastgp
from fastgp.speed import peers
from fastgp.speed.comparison import checked_predictions
from fastgp.speed.workloads import FUNCTION_SETS, evolved_trees, random_trees, table
from fastgp_kernels.primitives import PRIMITIVES

SEED = 1  # the kernels were tuned on seed 0


@pytest.mark.parametrize("rows", [256, 10_000, 100_000])
@pytest.mark.parametrize("functions", FUNCTION_SETS)
@pytest.mark.parametrize("trees", [random_trees, evolved_trees])
@pytest.mark.parametrize("size", [50, 10, 500])
def test_predict(side_by_side, report, size, trees, functions, rows):
    population = trees(FUNCTION_SETS[functions], size, 500 if size < 500 else 50, SEED)
    population = population[:: 5 if rows == 100_000 else 1]
    calls = checked_predictions(population, table(rows, SEED)[0])
    seconds = side_by_side(calls, rounds=31 if rows == 256 else 5)
    single, double = seconds["fastgp float32"], seconds["fastgp float64"]
    report(
        {
            "nodes": round(population.sizes.mean()),
            "trees": trees.__name__.removesuffix("_trees"),
            "functions": functions,
            "rows": f"{rows:,}",
            "float32, G/s": population.sizes.sum() * rows / single / 1e9,
            "float32 / Operon": seconds["Operon float32"] / single,
            "float64 / Operon": seconds["Operon float32"] / double,
            "float32 / NumPy": seconds["NumPy float32"] / single,
            "float64 / NumPy": seconds["NumPy float64"] / double,
        }
    )


@pytest.mark.parametrize("entry", PRIMITIVES, ids=lambda entry: entry.name)
def test_each_primitive(side_by_side, report, entry):
    """One call a program, on 10,000 rows, so writing the result is much of the time."""
    formula = f"{entry.name}({', '.join(f'x{i}' for i in range(entry.arity))})"
    calls = checked_predictions(fastgp.Population([formula] * 50), table(10_000)[0], operon=False)
    seconds = side_by_side(calls, rounds=15)
    report(
        {"primitive": entry.name}
        | {
            f"{dtype} / NumPy": seconds[f"NumPy {dtype}"] / seconds[f"fastgp {dtype}"]
            for dtype in ("float32", "float64")
        }
    )


def test_conversion(side_by_side, report):
    """What the figures above leave out, for 500 trees of 50 nodes and 100,000 rows."""
    population, (X, _) = random_trees(FUNCTION_SETS["transcendental"], 50, 500), table(100_000)
    calls = {
        "fastgp: parse formulas": partial(fastgp.Population, list(map(str, population))),
        "fastgp: pack a list of programs": partial(fastgp.Population, list(population)),
        "fastgp: lay out the data": partial(fastgp.Evaluator, X),
        "Operon: build trees and data set": partial(peers.operon_predictor, population, X),
        "NumPy: compile expressions, copy columns": partial(peers.numpy_predictor, population, X),
    }
    for step, seconds in side_by_side(calls, rounds=7).items():
        report({"step": step, "ms": 1e3 * seconds})
