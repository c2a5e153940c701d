import copy
import math
import pickle

import numpy as np
import pandas as pd
import pytest

import fastgp
from tests import reference
from tests.reference import EXACT_FUNCTIONS, LOSSES, random_programs


def table(rows):
    rng = np.random.default_rng(rows)
    return rng.uniform(-3, 3, (rows, 3)).round(1), rng.normal(size=rows)


@pytest.mark.parametrize("rows", [1, 15, 32, 64, 129, 100_001])
def test_predict_equals_numpy(rows, dtype):
    X = table(rows)[0].astype(dtype)
    programs = random_programs(500 if rows < 1000 else 40, EXACT_FUNCTIONS, seed=rows)
    guarded = np.full((len(programs) + 1, rows), 7, dtype)
    outputs = fastgp.Evaluator(X, dtype=dtype).predict(programs, out=guarded[:-1])
    np.testing.assert_array_equal(outputs, [reference.predict(p, X) for p in programs])
    assert (guarded[-1] == 7).all()


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("weighted", [False, True])
def test_loss_follows_from_predict(loss, weighted, dtype):
    """Need: a reported loss can be recomputed from `predict`, to float64 rounding."""
    X, y = table(150)
    weights = np.random.default_rng(0).integers(0, 3, 150) / 2 if weighted else None
    evaluator, programs = fastgp.Evaluator(X, y, loss, weights, dtype), random_programs(300)
    scores = evaluator.score(programs)
    expected = [reference.score(row, y, loss, weights)[0] for row in evaluator.predict(programs)]
    np.testing.assert_allclose(scores.loss, expected, rtol=1e-13)
    assert scores.exact.all() and (scores.cases == 150).all()


def test_losses_worked_out_by_hand():
    X, y, weights = [[1], [2], [0]], [0, 5, 0], [3, 1, 0]
    losses = [fastgp.Evaluator(X, y, loss, weights).score("x0*x0/x0").loss[0] for loss in LOSSES]
    assert losses == [6, 1.5, 3, math.sqrt(3)]


def test_float32_sums_stay_accurate():
    X = np.full((3_000_000, 1), 0.1, np.float32)
    loss = fastgp.Evaluator(X, np.zeros(len(X)), dtype="float32").score("x0").loss[0]
    assert loss == pytest.approx(float(X[0, 0]), rel=1e-12)


def test_errors_are_per_case():
    errors = fastgp.Evaluator([[1], [-1]], [3, 3], "mse").errors(["x0", "sqrt(x0)"])
    assert errors.tolist() == [[4, 16], [4, math.inf]]


@pytest.mark.parametrize("rule", [lambda: None, fastgp.BestSoFar, lambda: fastgp.Bound(9)])
def test_failing_and_oversized_programs_do_not_spoil_the_rest(rule, dtype):
    """Needs: overflow and NaN get the worst loss, silently; a huge program aborts nothing."""
    programs = ["exp(exp(x0*9))", "log(-x0)", "x0" + " + 0" * 500_000, "x0 - 1"]
    scores = fastgp.Evaluator([[1], [2]], [0, 1], dtype=dtype).score(programs, rule())
    assert scores.loss.tolist() == [math.inf, math.inf, 1, 0]
    assert scores.exact.all()


def test_loss_does_not_depend_on_the_batch_or_threads(dtype):
    X, y = table(100_001)
    programs = random_programs(100)
    one, many = (fastgp.Evaluator(X, y, dtype=dtype, n_jobs=n) for n in (1, 3))
    assert [one.score(program).loss[0] for program in programs] == many.score(
        programs
    ).loss.tolist()
    np.testing.assert_array_equal(one.predict(programs), many.predict(programs))


def test_threads_start_only_for_large_jobs(monkeypatch):
    """Need: extra jobs help on large problems, and cost nothing on small ones."""
    from fastgp.evaluation import scheduling

    pools, real = [], scheduling.ThreadPoolExecutor
    monkeypatch.setattr(scheduling, "ThreadPoolExecutor", lambda n: pools.append(n) or real(n))
    for rows, expected in ((200, []), (100_000, [3])):
        fastgp.Evaluator(*table(rows), n_jobs=4).score(random_programs(500))
        assert pools == expected


def test_named_columns_are_matched_by_name():
    program = fastgp.parse("a - b", names=["a", "b", "unused"])
    assert fastgp.Evaluator(pd.DataFrame({"b": [1], "a": [5]})).predict(program).item() == 4
    assert fastgp.Evaluator([[1, 5]]).predict(program).item() == -4
    with pytest.raises(ValueError, match="unknown column 'a'; did you mean 'A'"):
        fastgp.Evaluator([[1, 5]], names=["b", "A"]).predict(program)


def test_numbered_variables_are_refused_where_columns_are_numbered_otherwise():
    evaluator = fastgp.Evaluator([[1, 5]], names=["x1", "x2"])
    assert evaluator.predict("x1").item() == 1
    with pytest.raises(ValueError, match="stand for positions"):
        evaluator.predict(fastgp.parse("x1"))


def test_keeps_its_own_copy_of_the_data():
    X, y = np.ones((40, 1)), np.zeros(40)
    evaluator = fastgp.Evaluator(X, y)
    X[:], y[:] = 5, 9
    for clone in (evaluator, copy.deepcopy(evaluator), pickle.loads(pickle.dumps(evaluator))):
        assert clone.score("x0").loss[0] == 1


def test_no_programs():
    evaluator = fastgp.Evaluator(*table(5))
    assert evaluator.predict([]).shape == (0, 5)
    assert evaluator.score([], fastgp.BestSoFar()).loss.shape == (0,)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [1, 2, 3]}, r"2 rows, but the shape of y is \(3,\)"),
        ({"X": [1, 2]}, "reshape"),
        ({"X": np.empty((0, 2))}, "no rows"),
        ({"X": [[1, 2], [3, np.nan]]}, "NaN at row 1, column 1"),
        ({"X": pd.DataFrame({"a": [1, "n"]})}, "'n' at row 1, column 'a'"),
        ({"X": np.ma.masked_equal([[1, 2], [3, -9]], -9)}, "NaN at row 1, column 1"),
        ({"X": [[1j], [2]]}, "real numbers"),
        ({"X": [[1e300], [2]], "dtype": "float32"}, "too large for float32"),
        ({"y": [np.nan, 1]}, "y has NaN at row 0"),
        ({"y": [1, np.inf]}, "infinite at row 1"),
        ({"sample_weight": [1, -1]}, "negative at row 1"),
        ({"sample_weight": [0, 0]}, "zero for every row"),
        ({"loss": "MSE"}, "did you mean 'mse'"),
        ({"dtype": "int32"}, "float64 or float32"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"X": [[1], [2]]}, "uses x1"),
        ({"y": None}, "no y"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(ValueError, match=message):
        fastgp.Evaluator(**{"X": [[1, 2], [3, 4]], "y": [1, 2]} | change).score("x1")


@pytest.mark.parametrize(
    "out", [np.empty((1, 3)), np.empty((1, 2), "f4"), np.empty((1, 4))[:, ::2]]
)
def test_unsuitable_out_is_refused(out):
    with pytest.raises(ValueError, match="out must be"):
        fastgp.Evaluator([[1], [2]]).predict("x0", out)


@pytest.mark.parametrize(
    ("loss", "errors"),
    [
        ("sse", [1, 4, 0, 2401]),
        ("mismatches", [1, 1, 0, 1]),
        ("error rate", [1, 1, 0, 0]),
        ("log loss", [np.log(2), np.log1p(np.exp(2)), np.log1p(np.exp(-1)), 1e-15]),
    ],
)
def test_other_losses_by_hand(loss, errors, dtype):
    evaluator = fastgp.Evaluator([[0], [2], [1], [50]], [1, 0, 1, 1], loss, dtype=dtype)
    assert evaluator.errors("x0")[0] == pytest.approx(errors)
    total = np.mean(errors) if " " in loss else sum(errors)
    assert evaluator.score("x0").loss[0] == pytest.approx(total)


def test_a_loss_for_labels_refuses_other_targets():
    with pytest.raises(ValueError, match="labels of 0 and 1, but has -1 in row 1"):
        fastgp.Evaluator([[0], [2]], [1, -1], "log loss")
