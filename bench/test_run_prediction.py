"""The labelled runs, and cAnt-MinerPB against the published results of its reference, Myra."""

import numpy as np
import pytest
from sklearn import datasets
from sklearn.model_selection import StratifiedKFold, cross_validate

import fastgp
from fastgp.runs.batch import run_all
from fastgp.runs.store import Store
from fastgp.studies.run_prediction.experiment import keys_of, run_one
from fastgp.studies.run_prediction.paper import PAPER

# Accuracy and seconds a fit. These are from another machine, a two-core Xeon.
MYRA = {"iris": (92.7, 1.1), "wine": (94.4, 2.6), "breast_cancer": (94.6, 11.6)}


def test_the_4000_labelled_runs(benchmark, report, tmp_path):
    keys = [key for name in PAPER for key in keys_of(name, "training", 1000)]
    run_one(keys[0])
    store = Store(tmp_path / "runs.sqlite", "bench", {})
    assert len(benchmark.pedantic(run_all, (run_one, keys, 2, store))) == 4000
    report({"seconds on two cores": benchmark.stats.stats.mean})


@pytest.mark.parametrize("name", MYRA)
def test_ant_miner(report, name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    fastgp.AntMinerClassifier(max_iter=1).fit(X, y)
    found = [
        cross_validate(
            fastgp.AntMinerClassifier(random_state=seed),
            X,
            y,
            cv=StratifiedKFold(10, shuffle=True, random_state=seed),
        )
        for seed in range(5)
    ]
    accuracy, seconds = (np.mean([one[key] for one in found]) for key in ("test_score", "fit_time"))
    report(
        {
            "table": name,
            "accuracy": 100 * accuracy,
            "Myra's": MYRA[name][0],
            "seconds a fit": seconds,
            "times faster": MYRA[name][1] / seconds,
        }
    )
