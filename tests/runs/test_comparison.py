import numpy as np
import pytest

import fastgp
from fastgp.runs.comparison import verdict
from fastgp.runs.statistics import estimate, signed_rank

BASE = np.linspace(1, 2, 10)
MIXED = BASE * np.tile([0.9, 1.1], 5)


@pytest.mark.parametrize(
    ("seconds", "errors", "advice"),
    [
        (BASE / 2, MIXED, "use it"),
        (MIXED, BASE / 2, "use it"),
        (BASE / 2, BASE * 2, "a trade-off"),
        (BASE * 2, MIXED, "use full evaluation"),
        (MIXED, MIXED, "no difference shown"),
    ],
)
def test_verdicts(seconds, errors, advice):
    assert verdict([seconds, BASE, errors], [BASE, BASE, BASE]).startswith(advice + ".")


def test_the_signed_rank_test():
    assert signed_rank(BASE, 2 * BASE) == (2 / 2**10, True)
    assert signed_rank([np.inf] * 10, BASE)[1] is False
    assert signed_rank(BASE, BASE * (1 + 1e-14))[0] == 1


def test_an_interval_is_about_two_standard_errors_wide_on_each_side():
    sample = np.random.default_rng(0).normal(size=400)
    value, low, high = estimate(np.mean, sample)
    assert [value - low, high - value] == pytest.approx([1.96 * sample.std() / 20] * 2, rel=0.05)


def test_errors_are_on_unseen_rows_and_do_not_depend_on_the_workers():
    fastgp.primitive("cubed", "a*a*a")
    X = np.random.default_rng(0).normal(size=(100, 2))
    problem = fastgp.Regression(X, np.exp(X[:, 0]))
    settings = {"runs": 6, "generations": 4, "function_set": ["add", "mul", "cubed"]}
    one, two = (fastgp.compare(problem, n_jobs=n_jobs, **settings) for n_jobs in (1, 2))
    assert [rule.error for rule in one.rules.values()] == [r.error for r in two.rules.values()]
    assert one.rules["best-so-far"].work.value < one.rules["none"].work.value
    record, (searched, unseen) = one.records["none"][3], problem.split(3)
    assert (len(searched.y), len(np.intersect1d(searched.y, unseen.y))) == (80, 0)
    assert record["held_out_loss"] == unseen.score(record["formula"]).loss[0]


def test_a_truth_table_has_nothing_to_hold_out():
    assert "no cases to hold out" in str(fastgp.compare("E3P", runs=6, generations=2))
