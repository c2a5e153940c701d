import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import fastgp
from fastgp.rules.colony import expected_errors
from fastgp.rules.pheromone import Pheromone


@parametrize_with_checks([fastgp.AntMinerClassifier(max_iter=10, min_cases=3)])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def test_c45_s_upper_bound():
    found = [expected_errors(*case) for case in [(0, 0), (10, 0), (20, 3), (100, 40)]]
    assert found == pytest.approx([0, 1.2945, 4.8250, 43.9369], abs=1e-4)


def test_pheromone_bounds_for_four_features():
    pheromone = Pheromone(5, 0.9)
    pheromone.set_bounds(0.8)
    assert (pheromone.highest, pheromone.lowest) == pytest.approx((1.6, 0.547 * 1.6), rel=1e-3)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"discretisation": "c4.5", "pruning": "greedy"},
        {"rule_quality": "laplace", "list_quality": "accuracy"},
        {"rule_quality": "m-estimate"},
    ],
)
def test_iris(options):
    model = fastgp.AntMinerClassifier(random_state=0, **options)
    assert cross_val_score(model, *load_iris(return_X_y=True)).mean() > 0.9


def test_an_interval_is_cut_at_midpoints():
    x = np.arange(100.0)
    model = fastgp.AntMinerClassifier(random_state=0).fit(x[:, None], (x >= 20) & (x < 80))
    assert str(model.rules_) == "IF 19.5 < x0 <= 79.5 THEN True;\nIF <empty> THEN False;"


def test_nominal_and_missing_values_through_a_file(tmp_path):
    rng = np.random.default_rng(0)
    colours = rng.choice(np.array(["dark red", "AND", None], object), 400)
    X = pd.DataFrame({"the colour": colours, "size": rng.choice([1, 2, 3, np.nan], 400)})
    y = np.where((X["the colour"] == "dark red") & (X["size"] > 1.5), "eat it", "no")
    model = fastgp.AntMinerClassifier(random_state=0).fit(X, y)
    model.rules_.save(tmp_path / "list.rules")
    assert fastgp.RuleList.read(tmp_path / "list.rules") == model.rules_
    assert model.predict(X).tolist() == model.rules_.predict(X).tolist() == y.tolist()


def test_the_first_rule_that_matches_decides():
    rules = fastgp.RuleList.parse(
        """IF a <= 0.01 AND b > -4.5 THEN no;
        if 0.03 < a <= 0.08
            THEN maybe
        IF b >= 12 THEN no;
        IF <empty> THEN yes"""
    )
    rows = [[0.01, 0], [0.03, 0], [0.08, 12], [1, 12], [np.nan, 0]]
    assert rules.predict(rows, ["a", "b"]).tolist() == ["no", "yes", "maybe", "no", "yes"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("IF a < 1 THEN no;\nIF c < 1 THEN no;", "line 2: unknown feature 'c'"),
        ("\nIF a < 1 THEN no;", "line 2: the last rule must be the default"),
        ("IF a < b THEN no;", "expected a number"),
        ("", "expected IF"),
    ],
)
def test_bad_rules(text, message):
    with pytest.raises(ValueError, match=message):
        fastgp.RuleList.parse(text, ["a", "b"])
