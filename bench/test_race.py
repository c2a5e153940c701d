"""Whole searches of 500 x 30 on large tables. Laying out the data is included."""

import time
from collections import defaultdict
from functools import partial

import numpy as np
import pytest

import fastgp
from bench.large_problems import KEPT_ASIDE, TUNED_ON, large_problem
from bench.operon_runs import UnscaledOperon
from bench.rivals import RIVALS
from fastgp.search.evolution import Search
from fastgp.speed.workloads import FUNCTION_SETS, random_trees, table

SETTINGS, SEEDS = {"generations": 30}, 10
RULES = {
    "race": {"termination": "race"},
    "full": {"termination": "none", "reuse": False},
    "full, with savings": {"termination": "none"},
    "best-so-far": {"termination": "best-so-far"},
}


def searches(problem, labels):
    def with_rule(label, seed):
        return fastgp.evolve(problem, random_state=seed, **RULES[label], **SETTINGS)

    def with_rival(label, seed):
        return RIVALS[label](problem, seed, **SETTINGS).run()

    return {label: partial(with_rule if label in RULES else with_rival, label) for label in labels}


def compared(side_by_side, name, rows, labels):
    (problem, test), found = large_problem(name, rows), defaultdict(list)
    for run in searches(problem.rows(slice(20_000)), labels).values():
        run(0)
    runs = searches(problem, labels)
    calls = {k: lambda k=k: found[k].append(runs[k](100 + len(found[k])).best) for k in runs}
    seconds = side_by_side(calls, rounds=SEEDS)
    errors = {label: test.score(found[label]).loss for label in runs}
    full = np.median(errors["full"])
    row = {"problem": name, "rows": f"{rows:,}", "full, s": seconds["full"], "its error": full}
    row["its quartiles"] = "{:+.1%} to {:+.1%}".format(
        *np.quantile(errors["full"], [0.25, 0.75]) / full - 1
    )
    for label in labels:
        if label != "full":
            change = np.median(errors[label]) / full - 1
            row[label] = f"{seconds['full'] / seconds[label]:.3g}x, {change:+.1%}"
    return row


@pytest.mark.parametrize("name", [*TUNED_ON, *KEPT_ASIDE])
def test_race(side_by_side, report, name):
    report(compared(side_by_side, name, 100_000, [*RULES, *RIVALS]))


@pytest.mark.parametrize("name", ["heavy tails", "weighted"])
def test_race_on_a_million_rows(side_by_side, report, name):
    report(compared(side_by_side, name, 10**6, ["race", "full", "full, with savings"]))


@pytest.mark.parametrize("name", ["smooth", "air time"])
def test_time_to_operon_s_error(report, name):
    """Our searches get 300 generations at most. One that never gets there counts as for ever."""
    (problem, test), theirs, ours = large_problem(name, 100_000), [], []
    for seed in range(5):
        started, peer = time.perf_counter(), UnscaledOperon.fitted(problem, seed, **SETTINGS)
        seconds = time.perf_counter() - started
        theirs.append((seconds, np.sqrt(np.mean((peer.predict(test.X) - test.y) ** 2))))
    seconds, error = np.median(theirs, axis=0)
    for seed in range(SEEDS + 1):
        started = time.perf_counter()
        result = fastgp.evolve(
            problem, termination="race", generations=300, dtype="float32", random_state=seed
        )
        set_up = time.perf_counter() - started - result.history[-1].seconds
        errors = test.score([record.best for record in result.history]).loss
        times = np.where(errors <= error, [record.seconds for record in result.history], np.inf)
        ours.append(set_up + times.min())
    median = np.median(ours[1:])
    report(
        {
            "problem": name,
            "Operon, s": seconds,
            "its error": error,
            "fastgp, s": median,
            "ratio": seconds / median,
        }
    )


@pytest.mark.parametrize("rule", [type(None), fastgp.BestSoFar])
@pytest.mark.parametrize("functions", FUNCTION_SETS)
@pytest.mark.parametrize(
    ("trees", "rows"), [("evolved", 10_000), ("random", 10_000), ("evolved", 200), ("random", 200)]
)
def test_exact_savings(side_by_side, report, trees, rows, functions, rule):
    """Each round scores the same generations in order, on an evaluator that has seen none."""
    X, y = table(rows)
    if trees == "random":
        generations = [random_trees(FUNCTION_SETS[functions], 50, 500, seed) for seed in range(20)]
    else:
        search = Search(fastgp.Regression(X, y), "none", 0, function_set=FUNCTION_SETS[functions])
        generations = [search.population() for _ in search][10:30]

    def scored(reuse):
        evaluator, bound = fastgp.Evaluator(X, y, reuse=reuse), rule()
        return [evaluator.score(population, bound).loss for population in generations]

    np.testing.assert_array_equal(scored(True), scored(False))
    seconds = side_by_side({reuse: partial(scored, reuse) for reuse in (True, False)}, rounds=9)
    cell = {"trees": trees, "rows": rows, "functions": functions, "rule": type(rule()).__name__}
    report(cell | {"speed-up": seconds[False] / seconds[True]})
