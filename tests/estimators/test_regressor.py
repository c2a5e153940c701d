import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sympy
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import fastgp
from fastgp.formulas.nursery import Nursery
from tests import reference

RNG = np.random.default_rng(0)
X = RNG.uniform(1, 5, (200, 3))
NOISY = X[:, 0] * np.sin(X[:, 1]) + 3 / X[:, 2] + RNG.normal(0, 0.1, 200)


def fitted(X, y, weights=None, **options):
    options = {"max_evaluations": 8000, "random_state": 0} | options
    return fastgp.SymbolicRegressor(**options).fit(X, y, weights)


@parametrize_with_checks([fastgp.SymbolicRegressor(max_evaluations=1500, random_state=0)])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def test_pipelines_and_grid_search():
    model = make_pipeline(StandardScaler(), fastgp.SymbolicRegressor(max_evaluations=3000))
    grid = {"symbolicregressor__max_size": [1, 30], "symbolicregressor__random_state": [0]}
    assert GridSearchCV(model, grid, cv=2).fit(X, NOISY).best_index_ == 1


@pytest.mark.parametrize(
    ("loss", "error"), [("mse", np.square), ("mae", abs), ("square(square(p - y))", lambda r: r**4)]
)
def test_every_entry_s_formula_and_loss_are_those_of_predict(loss, error):
    weights = RNG.integers(3, size=200)
    model = fitted(X, NOISY, weights, loss=loss)
    losses = [entry.loss for entry in model.front_]
    assert (np.diff(losses) < 0).all() and (np.diff([e.size for e in model.front_]) > 0).all()
    assert model.score(X, NOISY) > 0.99
    for index, entry in enumerate(model.front_):
        predictions, printed = model.predict(X, index), fastgp.parse(entry.formula)
        assert entry.loss == pytest.approx(np.average(error(predictions - NOISY), weights=weights))
        np.testing.assert_allclose(reference.predict(printed, X), predictions, 1e-6, 1e-9)
        assert printed.size == entry.size


def test_an_exact_fit_ends_the_search_with_simple_constants():
    model = fitted(X, X[:, 0] * X[:, 1] / (2 * X[:, 2] ** 2), max_evaluations=10**7)
    assert (model.formula_, model.stop_reason_) == ("0.5*x0*x1/square(x2)", "exact_fit")


def test_constants_far_from_1_are_found_on_wide_data():
    wide = RNG.uniform(1, 5, (150, 1000))
    model = fitted(wide, 12345 * wide[:, 777] * wide[:, 5] - 6789, max_evaluations=40_000)
    assert model.formula_ == "12345*x5*x777 - 6789"


def test_many_columns_are_not_fitted_to_noise():
    wide = RNG.normal(size=(60, 501))
    model = fitted(wide[:, :500], 2 * wide[:, 7] + wide[:, 500] / 2)
    unseen = RNG.normal(size=(500, 500))
    assert model.score(unseen, 2 * unseen[:, 7]) > 0.9


@pytest.mark.parametrize(("scale", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e7)])
@pytest.mark.parametrize("y_scale", [1e-30, 1, 1e30])
def test_any_units(scale, offset, y_scale):
    table = np.column_stack([X * scale + offset, np.full(200, 0.1)])
    y = (3 * X[:, 0] + np.square(X[:, 1])) * y_scale
    np.testing.assert_allclose(fitted(table, y).predict(table), y, rtol=1e-5)


@pytest.mark.parametrize(
    ("table", "y", "formula"),
    [
        (X, np.full(200, 0.7), "0.7"),
        (X, np.zeros(200), "0"),
        (np.ones((4, 2)), [1, 2, 3, 4], "2.5"),
        (X[:, [0, 0]], 2 * X[:, 0], "2*x0"),
        ([[1], [2], [3], [4]], [2.1, 3.9, 6.2, 7.9], "1.97*x0 + 0.1"),
        ([[0, 0], [0, 1], [1, 0], [1, 1]] * 50, [0, 0, 0, 3] * 50, "3*x0*x1"),
        ([[1], [2]], [5, 8], "3*x0 + 2"),
    ],
)
def test_degenerate_tables(table, y, formula):
    assert fitted(table, y).formula_ == formula


@pytest.mark.parametrize("outlier", [999, 1e6, -1e12])
def test_absolute_loss_sees_past_outliers(outlier):
    truth = 2 * X[:, 0] * X[:, 1] + X[:, 2]
    y = np.where(np.arange(200) < 3, outlier, truth + np.random.default_rng(1).normal(0, 0.1, 200))
    assert np.abs(fitted(X, y, loss="mae").predict(X) - truth).mean() < 0.1


def test_a_logarithmic_loss_on_a_skewed_target():
    y = np.exp(2 * X[:, 0])
    assert fitted(X, y, loss="square(log(p/y))").predict(X) == pytest.approx(y, rel=1e-3)


def test_rows_without_weight_play_no_part():
    y, weights = np.where(X[:, 2] > 3, 1e6, 2 * X[:, 0]), X[:, 2] <= 3
    model = fitted(X, y, weights)
    assert (model.formula_, model.loss_) == ("2*x0", 0)


def test_no_hidden_poles_unless_they_are_allowed():
    x = np.r_[RNG.uniform(0, 0.9, 100), RNG.uniform(1.1, 2, 100)][:, None]
    y, between = 1 / (x[:, 0] - 1), np.linspace(x.min(), x.max(), 100_001)[:, None]
    assert np.abs(fitted(x, y).predict(between)).max() < 1000
    assert fitted(x, y, allow_poles=True).loss_ < 1e-20


def test_threads_do_not_change_the_result():
    large = RNG.uniform(1, 5, (5000, 3))
    y = large[:, 0] ** large[:, 1] + RNG.normal(size=5000)
    assert fitted(large, y, n_jobs=2).front_ == fitted(large, y).front_


def test_own_functions_in_fit_pickle_and_save(tmp_path, new_process):
    ramp = fastgp.primitive("soft_ramp", "a/(1 + abs(a))")
    model = fitted(X, 2 * (X[:, 0] - X[:, 1]) / (1 + abs(X[:, 0] - X[:, 1])), function_set=[ramp])
    assert "soft_ramp" in model.formula_ and model.loss_ < 1e-20
    model.save(tmp_path / "model.json")
    (tmp_path / "model.pickle").write_bytes(pickle.dumps(model))
    for loading in ("fastgp.load('model.json')", "pickle.load(open('model.pickle', 'rb'))"):
        code = f"import fastgp, pickle; print({loading}.predict([[1.5, 2, 3]]).item())"
        assert float(new_process(code, cwd=tmp_path)) == model.predict([[1.5, 2, 3]])
    assert fastgp.load(tmp_path / "model.json").front_ == model.front_


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_column_names_stay_names(frame):
    names = ["N", "E", 'a "b" <i>$']
    table = frame(dict(zip(names, X.T, strict=True)))
    model = fitted(table, X.prod(axis=1))
    assert model.sympy() == sympy.Mul(*map(sympy.Symbol, names))
    assert model.predict(table) == pytest.approx(X.prod(axis=1))
    assert r"\text{a \"b\" <i>\$}".replace('\\"', '"') in model.latex()
    assert r'[label="a \"b\" <i>$"]' in model.graphviz()
    assert "<i>" not in model.front_._repr_html_()
    with pytest.raises(ValueError, match=r"(?s)unseen at fit time:\n- M.*now missing:\n- N"):
        model.predict(frame(dict(zip(["M", *names[1:]], X.T, strict=True))))


def test_limits_on_size_and_nesting():
    model = fitted(X, np.exp(np.sin(X[:, 0])) * NOISY, max_size=15, max_nesting=1)
    for index, entry in enumerate(model.front_):
        calls = model.sympy(index).atoms(sympy.Function)
        assert entry.size <= 15 and all(call.atoms(sympy.Function) == {call} for call in calls)


def test_starting_formulas_and_warm_start():
    y = np.sin(7 * X[:, 0] * X[:, 1] + X[:, 2])
    model = fitted(X, y, initial_formulas=["sin(7.01*x0*x1 + x2)"], max_evaluations=1)
    assert model.formula_ == "sin(7*x0*x1 + x2)"
    assert model.set_params(warm_start=True, initial_formulas=()).fit(X, y).loss_ < 1e-20


def test_a_target_loss_and_early_stopping():
    model = fitted(X, NOISY, stopping_criteria=0.2, max_evaluations=10**7)
    assert (model.stop_reason_, model.loss_ <= 0.2) == ("stopping_criteria", True)
    assert (
        fitted(X, NOISY, early_stopping=5, max_evaluations=10**7).stop_reason_ == "early_stopping"
    )


def test_ctrl_c_keeps_the_best_so_far(monkeypatch):
    blind, calls = Nursery.blind, []

    def interrupted(*arguments):
        calls.append(1)
        if len(calls) == 9:
            raise KeyboardInterrupt
        return blind(*arguments)

    monkeypatch.setattr(Nursery, "blind", interrupted)
    model = fitted(X, NOISY)
    assert (model.stop_reason_, model.score(X, NOISY) > 0.9) == ("interrupted", True)
    assert fitted(X, NOISY).stop_reason_ == "max_evaluations"


def test_a_long_search_leaves_a_small_model():
    assert len(pickle.dumps(fitted(X, NOISY, max_evaluations=60_000))) < 10_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"function_set": [np.sin]}, "Python function cannot be used"),
        ({"function_set": ["sine"]}, "did you mean 'sin'"),
        ({"loss": "huber"}, "must be one of"),
        ({"loss": "p - y"}, "0 where p = y"),
        ({"loss": "square(p - y) + y"}, "0 where p = y"),
        ({"loss": "square(log(p/y))"}, "not finite at"),
        ({"max_size": 10**6}, "max_size must be"),
        ({"initial_formulas": ["1/(x0 - 2)"]}, "allow_poles"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fitted(X, NOISY, **options)


def test_values_that_are_too_large():
    with pytest.raises(ValueError, match="column 0 has values of size"):
        fitted(X * 1e200, NOISY)
