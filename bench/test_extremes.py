"""Sizes that nothing was tuned to, and the work around the search."""

import timeit
from functools import partial

import duckdb
import numpy as np
import pandas as pd
import pytest
import sympy

import fastgp
from fastgp.evaluation.losses import LOSSES
from fastgp.formulas.algebra import simplified
from fastgp.programs.registry import registry
from fastgp.speed.comparison import agreement
from fastgp.speed.peers import numpy_predictor, operon_predictor
from fastgp.speed.workloads import FUNCTION_SETS, random_trees, table
from fastgp.tables.selection import select
from fastgp.tables.table import Table
from fastgp_kernels.bytecode import VARIABLE

ARITHMETIC = FUNCTION_SETS["arithmetic"]


def trees(nodes, count, columns=5):
    some = random_trees(ARITHMETIC, nodes, min(count, 500), 2)
    opcodes, operands, offsets = some[np.arange(count) % len(some)].packed
    drawn = np.random.default_rng(0).integers(columns, size=len(opcodes))
    return fastgp.Population.from_bytecode(
        opcodes, np.where(opcodes == VARIABLE, drawn, operands), offsets
    )


@pytest.mark.parametrize(
    ("rows", "nodes", "columns", "count"),
    [
        (10, 51, 5, 500),
        (10**7, 51, 5, 2),
        (1000, 3, 5, 500),
        (1000, 10_001, 5, 10),
        (1000, 51, 1, 500),
        (1000, 51, 1000, 500),
        (1000, 51, 5, 1),
        (10, 3, 5, 1),
        (100, 25, 5, 100_000),
    ],
)
def test_predict_at_the_extremes(side_by_side, report, rows, nodes, columns, count):
    """In float32. Small calls are repeated, so that the clock can see them."""
    X = np.random.default_rng(0).uniform(1, 3, (rows, columns)).astype(np.float32)
    population, evaluator = trees(nodes, count, columns), fastgp.Evaluator(X, dtype="float32")
    ours = evaluator.predict(population)
    out = np.empty_like(ours)
    calls = {"fastgp": partial(evaluator.predict, population, out)}
    for name, make in ("NumPy", numpy_predictor), ("Operon", operon_predictor):
        calls[name] = partial(make(population, X), out)
        calls[name]()
        assert agreement(ours[:500], out[:500]) > 0.7
    calls["copy"] = partial(np.copyto, out, ours)
    repeats = 200 if count == 1 else 1
    seconds = side_by_side(
        {k: partial(timeit.timeit, c, number=repeats) for k, c in calls.items()}, 5
    )
    ratios = {name: seconds[name] / seconds["fastgp"] for name in ("NumPy", "Operon", "copy")}
    shape = {
        "rows": f"{rows:,}",
        "nodes": f"{nodes:,}",
        "columns": columns,
        "programs": f"{count:,}",
    }
    report(shape | {"fastgp, ms": 1e3 * seconds["fastgp"] / repeats} | ratios)


@pytest.mark.parametrize("name", LOSSES)
def test_each_loss(side_by_side, report, name):
    (X, y), population, loss = table(10_000), trees(25, 200), LOSSES[name]
    y, out = (y > 0).astype(float), np.empty((1, len(y)))
    evaluator = fastgp.Evaluator(X, y, name, reuse=False)
    predictors = [numpy_predictor(population[[index]], X) for index in range(len(population))]
    calls = {
        "fastgp": lambda: evaluator.score(population).loss,
        "NumPy": lambda: [p(out) or loss.from_errors(loss.errors(out[0], y)) for p in predictors],
    }
    assert np.isclose(calls["fastgp"](), calls["NumPy"]()).mean() > 0.95
    seconds = side_by_side(calls, rounds=7)
    report({"loss": name, "times NumPy's speed": seconds["NumPy"] / seconds["fastgp"]})


def _table_file(folder, rows, columns):
    values = np.random.default_rng(0).random((rows, columns)).round(6)
    frame = pd.DataFrame(values).add_prefix("c")  # noqa: F841 (DuckDB finds it by name)
    duckdb.sql("FROM frame").write_csv(str(path := folder / f"{rows}x{columns}.csv"))
    return lambda: select(Table(path), "c0", (), ()), lambda: pd.read_csv(path).to_numpy()


def _parsing(_, size):
    texts = list(map(str, trees(51, size)))
    return lambda: fastgp.Population(texts), lambda: [compile(t, "", "eval") for t in texts]


def _printing(_, size):
    (program,) = trees(size, 1)
    return lambda: str(program), None


def _simplifying(_, size):
    (program,) = trees(size, 1)
    return lambda: simplified(program, registry.by_opcode), None


def _exporting(_, size):
    model = fastgp.Model(trees(size, 1)[0])

    def uncached(call, *arguments):
        sympy.core.cache.clear_cache()
        return call(*arguments)

    return partial(uncached, model.sympy), partial(uncached, sympy.sympify, model.formula_)


def _saving(folder, size):
    model = fastgp.Model(trees(size, 1)[0])
    return lambda: (model.save(folder / "m.json"), fastgp.load(folder / "m.json")), None


def _searching(_, size):
    problem = fastgp.Regression(*table(100))
    return lambda: fastgp.evolve(problem, population_size=size, generations=5, random_state=0), None


def _regressing(_, size):
    X = np.random.default_rng(0).random((500, size))
    model = fastgp.SymbolicRegressor(max_evaluations=10_000, random_state=0)
    return lambda: model.fit(X, X[:, 0] * X[:, 1] + np.sin(999 * X.sum(axis=1)) / 9), None


JOBS = {
    "reading a CSV of 10 columns; rows; pandas": (lambda f, n: _table_file(f, n, 10), 10**6),
    "reading a CSV of 1,000 rows; columns; pandas": (lambda f, n: _table_file(f, 1000, n), 1000),
    "parsing formulas of 51 nodes; formulas; Python's compile": (_parsing, 10_000),
    "printing; nodes; none": (_printing, 10_000),
    "simplifying; nodes; none": (_simplifying, 500),
    "export to SymPy; nodes; sympify": (_exporting, 500),
    "saving and loading; nodes; none": (_saving, 10_000),
    "5 generations; population; none": (_searching, 100_000),
    "the regressor; columns; none": (_regressing, 1000),
}


@pytest.mark.parametrize("label", JOBS)
def test_around_the_search(side_by_side, report, label, tmp_path):
    (job, size), (name, unit, baseline) = JOBS[label], label.split("; ")
    (ours, theirs), (tenth, _) = job(tmp_path, size), job(tmp_path, size // 10)
    tenth()
    seconds = side_by_side(
        {"ours": ours, "tenth": tenth} | ({"theirs": theirs} if theirs else {}), 3
    )
    row = {"job": name, "size": f"{size:,} {unit}", "ms": 1e3 * seconds["ours"]}
    row["times a tenth of the size"] = seconds["ours"] / seconds["tenth"]
    report(
        row
        | (
            {"baseline": baseline, "times its speed": seconds["theirs"] / seconds["ours"]}
            if theirs
            else {}
        )
    )
