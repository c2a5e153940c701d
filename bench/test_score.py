"""What early termination and threads gain in `score`."""

from functools import partial

import numpy as np
import pytest

import fastgp
from fastgp.speed.workloads import FUNCTION_SETS, evolved_trees, table

each_set = pytest.mark.parametrize("functions", FUNCTION_SETS)
each_dtype = pytest.mark.parametrize("dtype", ["float64", "float32"])


def with_and_without_the_rule(side_by_side, evaluator, population):
    calls = {
        "rule": lambda: evaluator.score(population, fastgp.BestSoFar()),
        "full": lambda: evaluator.score(population),
    }
    scores = calls["rule"]()
    assert scores.loss.min() == calls["full"]().loss.min()
    seconds = side_by_side(calls, rounds=21)
    return scores, seconds["rule"] / seconds["full"]


def finite_trees(functions, evaluator):
    """Failed programs stop early even without a rule, which would not count as work done."""
    population = evolved_trees(FUNCTION_SETS[functions], 50, 500, 1)
    return population[np.isfinite(evaluator.score(population).loss)]


@each_set
@each_dtype
def test_best_so_far_saves_time(side_by_side, report, functions, dtype):
    evaluator = fastgp.Evaluator(*table(10_000), dtype=dtype, reuse=False)
    population = finite_trees(functions, evaluator)
    scores, time_left = with_and_without_the_rule(side_by_side, evaluator, population)
    work_left = population.sizes @ scores.cases / (population.sizes.sum() * evaluator.rows)
    report(
        {
            "functions": functions,
            "dtype": dtype,
            "work saved": f"{1 - work_left:.0%}",
            "time saved": f"{1 - time_left:.0%}",
            "share": f"{(1 - time_left) / (1 - work_left):.0%}",
        }
    )


@each_set
@pytest.mark.parametrize("rows", [256, 10_000, 100_000])
def test_best_so_far_where_nothing_stops(side_by_side, report, functions, rows):
    evaluator = fastgp.Evaluator(*table(rows), reuse=False)
    population = finite_trees(functions, evaluator)
    worst_first = population[np.argsort(-evaluator.score(population).loss)]
    scores, time_left = with_and_without_the_rule(side_by_side, evaluator, worst_first)
    assert scores.exact.all()
    report({"functions": functions, "rows": f"{rows:,}", "extra time": f"{time_left - 1:+.1%}"})


@each_set
@pytest.mark.parametrize("rule", [type(None), fastgp.BestSoFar])
def test_two_threads(side_by_side, report, functions, rule):
    one, two = (fastgp.Evaluator(*table(100_000), n_jobs=n_jobs, reuse=False) for n_jobs in (1, 2))
    population = finite_trees(functions, one)

    def score(evaluator):
        return evaluator.score(population, rule()).loss

    np.testing.assert_array_equal(score(one), score(two))
    seconds = side_by_side({"two": partial(score, two), "one": partial(score, one)}, rounds=11)
    speedup = seconds["one"] / seconds["two"]
    report({"functions": functions, "rule": type(rule()).__name__, "speed-up": speedup})
