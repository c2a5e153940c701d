"""pyoperon's regressor on one thread, and the splits that both sides are tested on."""

import time
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
from joblib import Memory
from pyoperon.sklearn import SymbolicRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split

from fastgp.tables.selection import select
from fastgp.tables.table import Table
from tests.real_tables import DATA, TABLES

SYMBOLS = "add,sub,mul,div,exp,log,sin,sqrt,square,constant,variable"
# Its sixty fits take an hour, and their accuracy does not depend on when they are made.
kept = Memory(Path(__file__).parent / ".cache" / version("pyoperon"), verbose=0).cache


@cache
def split(name, seed):
    """X and X to test on, then y and y to test on."""
    target, exclude = TABLES[name]
    rows = select(Table(DATA / name), target, (), exclude).complete
    return train_test_split(rows[:, :-1], rows[:, -1], test_size=0.25, random_state=seed)


def operon(seed, max_evaluations=500_000, **options):
    return SymbolicRegressor(
        allowed_symbols=SYMBOLS,
        max_evaluations=max_evaluations,
        optimizer_iterations=5,
        random_state=seed,
        **options,
    )


def operon_fit(name, seed):
    """Its test R2, its size as printed, and its seconds."""
    X, X_test, y, y_test = split(name, seed)
    started, model = time.perf_counter(), operon(seed).fit(X, y)
    seconds, predictions = time.perf_counter() - started, model.predict(X_test)
    r2 = r2_score(y_test, predictions) if np.isfinite(predictions).all() else -np.inf
    return r2, model.stats_["model_complexity"], seconds


kept_operon_fit = kept(operon_fit)
