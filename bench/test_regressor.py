"""The symbolic regressor against pyoperon's, each on one thread. Compilation is left out."""

import time

import numpy as np
import pytest
import sympy
from joblib import Parallel, delayed
from sklearn.linear_model import LinearRegression

import fastgp
from bench.operon_regressor import kept_operon_fit, operon, operon_fit, split
from bench.physics import FORMULAS, is_recovered, physics_table
from fastgp.speed.workloads import table
from tests.real_tables import TABLES

on_each_core = Parallel(-1)


def our_fit(name, seed, **options):
    X, X_test, y, y_test = split(name, seed)
    started, model = time.perf_counter(), fastgp.SymbolicRegressor(random_state=seed, **options)
    model.fit(X, y)
    return model.score(X_test, y_test), model.size_, time.perf_counter() - started


@pytest.mark.parametrize("name", TABLES)
def test_accuracy(report, name):
    """Ten splits. Nothing here is timed."""
    ours, theirs = (
        np.array(on_each_core(delayed(fit)(name, seed) for seed in range(10)))
        for fit in (our_fit, kept_operon_fit)
    )
    splits = (split(name, seed) for seed in range(10))
    linear = np.array([LinearRegression().fit(*s[::2]).score(*s[1::2]) for s in splits])
    medians = {"R2": ours[:, 0], "Operon's R2": theirs[:, 0], "linear": linear}
    medians |= {"size": ours[:, 1], "Operon's size": theirs[:, 1]}
    row = {label: f"{np.median(values):.4g}" for label, values in medians.items()}
    report({"table": name, **row, "worst against linear": f"{min(ours[:, 0] - linear):+.3f}"})


@pytest.mark.parametrize("name", TABLES)
def test_time(report, name):
    """The first split."""
    our_fit(name, 0, max_evaluations=1000)
    ours, theirs = our_fit(name, 0)[2], operon_fit(name, 0)[2]
    report({"table": name, "fastgp, s": ours, "Operon, s": theirs, "ratio": theirs / ours})


@pytest.mark.parametrize("name", TABLES)
def test_given_operon_s_time(report, name):
    """Four splits. We get at most 30 s, even where Operon took longer."""
    theirs = np.array([kept_operon_fit(name, seed) for seed in range(4)])
    limits = np.minimum(theirs[:, 2], 30)
    ours = on_each_core(delayed(our_fit)(name, seed, max_time=t) for seed, t in enumerate(limits))
    unexplained = [1 - np.median(np.array(side)[:, 0]) for side in (ours, theirs)]
    report(
        {
            "table": name,
            "1 - R2": unexplained[0],
            "Operon's": unexplained[1],
            "ratio": unexplained[0] / unexplained[1],
        }
    )


def recovers(name, noise, is_ours):
    truth, X, y = physics_table(name, noise)
    if is_ours:
        found = fastgp.SymbolicRegressor(max_time=10, random_state=0).fit(X, y).sympy()
    else:
        model = operon(0, max_evaluations=10**9, generations=10**6, max_time=10).fit(X, y)
        names = [f"x{column}" for column in range(X.shape[1])]
        found = sympy.sympify(model.get_model_string(model.model_, 12, names))
    return is_recovered(found, truth, X)


@pytest.mark.parametrize(("noise", "side"), [(0, "fastgp"), (0.01, "fastgp"), (0, "Operon")])
def test_recovery(report, noise, side):
    found = on_each_core(delayed(recovers)(name, noise, side == "fastgp") for name in FORMULAS)
    missed = [name for name, is_found in zip(FORMULAS, found, strict=True) if not is_found]
    counts = {"of 20 tuned on": sum(found[::2]), "of 20 kept aside": sum(found[1::2])}
    report({"side": side, "noise": noise, **counts, "missed": ", ".join(missed)})


def test_a_million_rows(side_by_side, report):
    tables, models = {rows: table(rows) for rows in (10**6, 10**4)}, {10**6: [], 10**4: []}

    def fit(rows):
        models[rows].append(
            fastgp.SymbolicRegressor(random_state=len(models[rows])).fit(*tables[rows])
        )

    fastgp.SymbolicRegressor(max_evaluations=1000).fit(*table(100))
    seconds = side_by_side({rows: lambda rows=rows: fit(rows) for rows in tables}, rounds=3)
    for rows, fits in models.items():
        error = np.median([1 - model.score(*table(10**5, 1)) for model in fits])
        report({"rows": f"{rows:,}", "s": seconds[rows], "held-out 1 - R2": f"{error:.6f}"})
