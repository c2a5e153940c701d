import math

import numpy as np
import pytest

import fastgp
from tests import reference
from tests.reference import LOSSES, random_programs


def assert_scores(scores, loss, cases, exact):
    np.testing.assert_array_equal(scores.cases, cases)
    np.testing.assert_array_equal(scores.exact, exact)
    np.testing.assert_allclose(scores.loss, loss, rtol=1e-12)


def problem(rows, weighted):
    rng = np.random.default_rng(rows)
    X = rng.uniform(-2, 2, (rows, 3))
    weights = rng.integers(0, 4, rows) * rng.random(rows)
    weights[-3:] = 0
    return X, X[:, 0] * X[:, 1] + rng.normal(size=rows), weights if weighted else None


def test_the_rule_worked_out_by_hand(dtype):
    errors = [[1, 1, 1, 1], [3, 2, 0, 0], [4, 0, 0, 0], [0, 1, 0, 1], [1, 1, 1, 0], [0, 0, 0, 5]]
    evaluator = fastgp.Evaluator(np.transpose(errors), np.zeros(4), "sae", dtype=dtype)
    scores = evaluator.score([f"x{i}" for i in range(6)], rule := fastgp.BestSoFar())
    assert_scores(scores, [4, 10, 4, 2, 4, 5], [4, 2, 4, 4, 3, 4], [1, 0, 1, 1, 0, 1])
    assert rule.bound == 2


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("weighted", [False, True])
def test_best_so_far_equals_a_plain_loop(loss, weighted, dtype):
    X, y, weights = problem(333, weighted)
    evaluator, programs = fastgp.Evaluator(X, y, loss, weights, dtype), random_programs(300)
    scores = evaluator.score(programs, fastgp.BestSoFar())
    assert_scores(
        scores, *reference.score_best_so_far(evaluator.predict(programs), y, loss, weights)
    )
    assert not scores.exact.all()
    assert scores.loss.min() == evaluator.score(programs).loss.min()
    assert scores.loss[~scores.exact].min() > scores.loss.min()


@pytest.mark.parametrize("n_jobs", [1, 2, 5])
def test_best_so_far_on_a_tiled_table_with_threads(n_jobs):
    X, y, _ = problem(50_001, weighted=False)
    # The bound keeps falling, so programs often begin under one that is out of date.
    factors = np.linspace(9, 1, 60) + np.random.default_rng(0).normal(size=60)
    programs = [f"{factor}*x0*x1" + " + 0*x2" * 10 for factor in factors] + ["sqrt(x2 + 1.999)"]
    evaluator = fastgp.Evaluator(X, y, n_jobs=n_jobs)
    expected = reference.score_best_so_far(evaluator.predict(programs), y, "mae")
    assert_scores(evaluator.score(programs, fastgp.BestSoFar()), *expected)


@pytest.mark.parametrize("loss", LOSSES)
def test_best_so_far_lasts_from_call_to_call(loss):
    X, y, _ = problem(200, weighted=False)
    evaluator, programs, rule = (
        fastgp.Evaluator(X, y, loss),
        random_programs(100),
        fastgp.BestSoFar(),
    )
    whole = evaluator.score(programs, fastgp.BestSoFar())
    assert [evaluator.score(program, rule).cases[0] for program in programs] == whole.cases.tolist()


@pytest.mark.parametrize("weighted", [False, True])
def test_bounds_equal_a_plain_loop(weighted, dtype):
    X, y, weights = problem(200, weighted)
    evaluator, programs = fastgp.Evaluator(X, y, "rmse", weights, dtype), random_programs(300)
    total_weight = weights.sum() if weighted else 200
    for bound in (0, 2.5, math.inf, np.linspace(0, 5, 300)):
        bounds = np.broadcast_to(bound, 300) ** 2 * total_weight
        pairs = zip(evaluator.predict(programs), bounds, strict=True)
        rows = [reference.score(outputs, y, "rmse", weights, b)[:3] for outputs, b in pairs]
        assert_scores(evaluator.score(programs, fastgp.Bound(bound)), *zip(*rows, strict=True))


@pytest.mark.parametrize("loss", LOSSES)
def test_a_loss_equal_to_its_bound_is_exact(loss):
    X = np.zeros((97, 200))
    X[0] = np.random.default_rng(0).random(200)
    evaluator, programs = fastgp.Evaluator(X, np.zeros(97), loss), [f"x{i}" for i in range(200)]
    assert evaluator.score(programs, fastgp.Bound(evaluator.score(programs).loss)).exact.all()


@pytest.mark.parametrize("bound", [-1, math.nan, [[1]], [1, 2]])
def test_bad_bounds(bound):
    with pytest.raises(ValueError, match="bound"):
        fastgp.Evaluator([[1]], [1]).score("x0", fastgp.Bound(bound))
