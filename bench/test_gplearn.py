"""A whole `fit` with gplearn's defaults, on one thread. Compilation is not included."""

from collections import defaultdict
from functools import partial

import gplearn.genetic
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import fastgp.gplearn
from fastgp.speed.workloads import table


@pytest.mark.parametrize(("rows", "generations", "seeds"), [(200, 20, 3), (100_000, 5, 1)])
@pytest.mark.parametrize("name", ["Regressor", "Classifier", "Transformer"])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_fit_against_gplearn(side_by_side, report, name, rows, generations, seeds):
    (X, y), best = table(rows, 1), defaultdict(list)
    y = y > np.median(y) if name == "Classifier" else y

    def fit(module):
        cls = getattr(module, f"Symbolic{name}")
        details = (
            cls(generations=generations, random_state=len(best[module])).fit(X, y).run_details_
        )
        assert len(details["generation"]) == generations
        best[module].append(details["best_fitness"][-1])

    getattr(fastgp.gplearn, f"Symbolic{name}")().fit(X[:100], y[:100])
    calls = {"fastgp": partial(fit, fastgp.gplearn), "gplearn": partial(fit, gplearn.genetic)}
    with threadpool_limits(1):
        seconds = side_by_side(calls, rounds=seeds)
    ours, theirs = np.median(best[fastgp.gplearn]), np.median(best[gplearn.genetic])
    assert 1 / 3 < ours / theirs < 3  # the runs are random
    report(
        {
            "estimator": name,
            "rows": f"{rows:,}",
            "gplearn, s": seconds["gplearn"],
            "ratio": seconds["gplearn"] / seconds["fastgp"],
            "fitness": ours,
            "gplearn's": theirs,
        }
    )
