"""The exact savings change no bit of any result."""

from functools import cache

import numpy as np
import pytest

import fastgp
from fastgp.evaluation import memory, scoring, sharing
from fastgp.programs.composites import define
from fastgp.speed.workloads import FUNCTION_SETS, evolved_trees, random_trees, table

ROWS = 9001
define("fails_high", "_fail_if_true(a > 2.999); sin(a)", ("a",), steps=True)
AWKWARD = [
    "log(x0) - log(x0)",
    "exp(exp(exp(x1)))*0",
    "x0/(1 - 1) + (x2 - x2)",
    "max(x0, log(-1)) > 0",
    "x3*(-0*1) + sin(exp(3)*1e6)",
    "1/3 + tan(2)",
    "x4",
    *(f"(cos(fails_high(x0*x1/3 + x2/9)) > 0.{i}) + x{i}" for i in range(5)),
    "(fails_high(4) > 0) + x0",
]


@pytest.fixture(autouse=True)
def savings_always_on(monkeypatch):
    monkeypatch.setattr(scoring, "FEWEST_BLOCKS", 0)
    monkeypatch.setattr(scoring, "_LEAST_WORK", 0)
    for module in (scoring, sharing):
        monkeypatch.setattr(module, "SURE_BLOCKS", 0)
    monkeypatch.setattr(sharing, "_WORTHWHILE_SHARE", np.inf)


@cache
def mixed():
    functions = FUNCTION_SETS["transcendental"]
    return evolved_trees(functions, 30, 200) + AWKWARD * 2 + random_trees(functions, 20, 50)


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "rule", [type(None), fastgp.BestSoFar, lambda: fastgp.Bound(np.resize([1, 2, 9, 2], 200))]
)
def test_scores_are_the_same_from_call_to_call(dtype, rule, weighted, n_jobs):
    rng, rules = np.random.default_rng(0), (rule(), rule())
    weights = rng.integers(3, size=ROWS) if weighted else None
    evaluators = [
        fastgp.Evaluator(*table(ROWS), "mae", weights, dtype, n_jobs, reuse=reuse)
        for reuse in (True, False)
    ]
    for _ in range(4):
        population = mixed()[rng.integers(len(mixed()), size=200)]
        ours, plain = (e.score(population, r) for e, r in zip(evaluators, rules, strict=True))
        for field in ("loss", "cases", "exact"):
            assert getattr(ours, field).tobytes() == getattr(plain, field).tobytes()


def test_programs_that_compete_for_a_place_in_memory(monkeypatch):
    monkeypatch.setattr(memory, "ENTRIES", 8)
    evaluator = fastgp.Evaluator(*table(300))
    expected = fastgp.Evaluator(*table(300), reuse=False).score(mixed()).loss
    for _ in range(2):
        np.testing.assert_array_equal(evaluator.score(mixed()).loss, expected)


def test_what_is_saved(monkeypatch):
    plans = []
    monkeypatch.setattr(scoring, "plan", lambda *a: plans.append(sharing.plan(*a)) or plans[-1])
    evaluator = fastgp.Evaluator(*table(300))
    for _ in range(2):
        evaluator.score(["sin(x0*x1) + 2*3", "sin(x0*x1)*x0", "sin(x0*x1) + 2*3"])
    (plan,) = plans
    assert [plan.programs.sizes.tolist(), plan.parts.sizes.tolist()] == [[3, 3], [1, 1, 4]]


@pytest.mark.parametrize("name", ["Qrt", "E5P", "DE1", "Lake"])
def test_a_search_is_the_same(name):
    ours, plain = (
        fastgp.evolve(fastgp.problem(name, 0), generations=4, random_state=0, reuse=reuse)
        for reuse in (True, False)
    )
    assert (list(ours.population), ours.work) == (list(plain.population), plain.work)
