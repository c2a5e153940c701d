"""Evaluating the trees of real DEAP runs, against DEAP on NumPy. Conversion is included."""

import math
import operator
import random
from functools import cache, partial

import numpy as np
import pytest
from deap import algorithms, base, creator, gp, tools

import bench.deap_runs  # noqa: F401 (it makes creator.Tree)
import fastgp.deap
from fastgp.speed.workloads import COLUMNS, table
from tests.translation.test_translate import masked_division, try_division

DIVISIONS = {
    "np.where": lambda a, b: np.where(b == 0, 1.0, np.divide(a, b)),
    "try": try_division,
    "if": lambda a, b: 1.0 if abs(b) < 1e-6 else a / b,
    "np.where, threshold": lambda a, b: np.where(np.abs(b) > 0.001, np.divide(a, b), 1.0),
    "isinf and isnan": masked_division,
}


def primitive_set(functions, division="np.where", module=np):
    pset = gp.PrimitiveSet("main", COLUMNS)
    for function in (operator.add, operator.sub, operator.mul):
        pset.addPrimitive(function, 2)
    if functions == "all":
        pset.addPrimitive(DIVISIONS[division], 2, name="pdiv")
        pset.addPrimitive(module.sin, 1)
        pset.addPrimitive(module.cos, 1)
    pset.addEphemeralConstant("R", partial(random.uniform, -1, 1))
    return pset


def on_numpy(pset, X, y):
    columns = list(np.ascontiguousarray(X.T))

    @np.errstate(all="ignore")
    def evaluate(tree):
        loss = np.mean(np.square(gp.compile(tree, pset)(*columns) - y))
        return (loss if loss < math.inf else math.inf,)

    return evaluate


def run(pset, toolbox, seed):
    """As DEAP's own regression example, but for Koza's initial depths and crossover."""
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", gp.cxOnePointLeafBiased, termpb=0.1)
    toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genFull, min_=0, max_=2), pset=pset)
    for name in ("mate", "mutate"):
        toolbox.decorate(name, gp.staticLimit(operator.attrgetter("height"), 17))
    random.seed(seed)
    population = [creator.Tree(gp.genHalfAndHalf(pset, 2, 6)) for _ in range(300)]
    algorithms.eaSimple(population, toolbox, 0.9, 0.1, 40, verbose=False)


@cache
def batches(functions):
    """What three runs asked to have evaluated, in every tenth generation."""
    pset, toolbox, seen = primitive_set(functions), base.Toolbox(), []
    toolbox.register("evaluate", on_numpy(pset, *table(200)))
    toolbox.register("map", lambda f, trees: seen.append(trees) or map(f, trees))
    for seed in range(3):
        run(pset, toolbox, seed)
    return [batch for index, batch in enumerate(seen) if index % 41 in (10, 20, 30, 40)]


def registered(pset, X, y, **options):
    toolbox = base.Toolbox()
    fastgp.deap.register(toolbox, pset, X, y, **options)
    return toolbox


def unused(count, pset, *data, **options):
    """Toolboxes that have translated the functions, but remember none of the timed trees."""
    toolboxes = [registered(pset, *data, **options) for _ in range(count)]
    for toolbox in toolboxes:
        toolbox.map(toolbox.evaluate, [creator.Tree(gp.genFull(pset, 3, 3)) for _ in range(50)])
    return iter(toolboxes)


def in_batches(toolbox, chosen):
    return [loss for batch in chosen for loss in toolbox.map(toolbox.evaluate, batch)]


@pytest.mark.parametrize("rows", [200, 10_000, 1_000_000])
@pytest.mark.parametrize("functions", ["all", "+ - *"])
def test_evaluation(side_by_side, report, functions, rows):
    pset, data = primitive_set(functions), table(rows, 1)
    chosen = batches(functions)[6:7] if rows > 10_000 else batches(functions)
    chosen = [batch[:100] for batch in chosen] if rows > 10_000 else chosen
    trees = [tree for batch in chosen for tree in batch]
    rounds = 1 if rows > 10_000 else 3
    toolboxes, theirs = unused(2 * rounds + 1, pset, *data, inputs="arrays"), on_numpy(pset, *data)
    calls = {
        "batch": lambda: in_batches(next(toolboxes), chosen),
        "DEAP": lambda: list(map(theirs, trees)),
    }
    if rows <= 10_000:
        calls["one by one"] = lambda: list(map(next(toolboxes).evaluate, trees))
    assert np.isclose(calls["batch"](), calls["DEAP"](), rtol=1e-6).mean() > 0.95
    seconds = side_by_side(calls, rounds)
    ratios = {name: seconds["DEAP"] / seconds[name] for name in calls if name != "DEAP"}
    nodes = round(np.mean(list(map(len, trees))))
    report({"functions": functions, "rows": f"{rows:,}", "nodes": nodes, **ratios})


@pytest.mark.parametrize("rows", [200, 10_000])
def test_hand_written_functions(side_by_side, report, rows):
    """Against pdiv, sin and cos themselves, which is what the first set is translated to."""
    sets = {name: primitive_set("all", name) for name in DIVISIONS}
    sets["try, and math.sin and math.cos"] = primitive_set("all", "try", math)
    toolboxes = {name: unused(6, pset, *table(rows, 1)) for name, pset in sets.items()}
    calls = {
        name: lambda name=name: in_batches(next(toolboxes[name]), batches("all")) for name in sets
    }
    losses = [call() for call in calls.values()]
    assert (np.isclose(losses, losses[0], rtol=1e-6).mean(axis=1) > 0.5).all()
    seconds = side_by_side(calls, rounds=5)
    report({"rows": f"{rows:,}"} | {name: seconds[name] / seconds["np.where"] for name in sets})


@pytest.mark.parametrize("rows", [200, 10_000])
def test_whole_deap_run(side_by_side, report, rows):
    pset, data, theirs = primitive_set("all"), table(rows, 1), base.Toolbox()
    theirs.register("evaluate", on_numpy(pset, *data))
    calls = {
        "fastgp": lambda: run(pset, registered(pset, *data, inputs="arrays"), 0),
        "DEAP": lambda: run(pset, theirs, 0),
    }
    seconds = side_by_side(calls, rounds=1)
    report({"rows": f"{rows:,}", "ratio": seconds["DEAP"] / seconds["fastgp"]})
