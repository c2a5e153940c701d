"""What a whole process costs: compiling, starting, memory, and `fastgp fit`."""

import json
import os
import subprocess
import sys
from itertools import count

import numpy as np
import pytest

from fastgp.problems.regression import hold_out
from fastgp.tables.table import Table
from tests.real_tables import DATA, TABLES, linear_r2


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)
    return done.stdout


def fit(name, *options, **environment):
    target, exclude = TABLES[name]
    options += ("--exclude", *exclude) if exclude else ()
    arguments = ("fit", DATA / name, "--target", target, "--json", *options)
    return json.loads(python("-m", "fastgp", *arguments, **environment))


def test_start_up(side_by_side, report, tmp_path):
    folders, name = (str(tmp_path / str(i)) for i in count()), "airfoil_self_noise.csv"
    first_score = "import fastgp; fastgp.Evaluator([[1]], [2]).score(fastgp.parse('sin(x0)'))"
    fit(name)
    calls = {
        "first ever fit": lambda: fit(name, NUMBA_CACHE_DIR=next(folders)),
        "later fit": lambda: fit(name),
        "start to first score": lambda: python("-c", first_score),
        "fastgp --help": lambda: python("-m", "fastgp", "--help"),
        "import numba": lambda: python("-c", "import numba"),
    }
    for process, seconds in side_by_side(calls, rounds=3).items():
        report({"process": process, "s": seconds})


def test_memory(report):
    """The peak beyond the caller's arrays, everything that fastgp imports included."""
    code = """
import resource, numpy as np
rng = np.random.default_rng(0)
X, y, weights = rng.random((10**7, 10)), rng.random(10**7), rng.random(10**7)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
import fastgp
fastgp.Evaluator(X, y, sample_weight={}).score(["sin(x0*x9) + x5"] * 100, fastgp.BestSoFar())
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
"""
    for weights, data in (("None", 880), ("weights", 960)):
        megabytes = round(int(python("-c", code.format(weights))) * 1024 / 1e6)
        report({"sample_weight": weights, "data, MB": data, "beyond one copy": megabytes - data})


@pytest.mark.parametrize("name", TABLES)
def test_fit(side_by_side, report, name):
    fits = []
    seconds = side_by_side({"fit": lambda: fits.append(fit(name, "--seed", 100 + len(fits)))}, 10)
    rows = Table(DATA / name).numbers([*fits[0]["columns"], fits[0]["target"]])
    ours = np.array([found["held_out_r2"] for found in fits])
    linear = np.array([linear_r2(rows, hold_out(rows, 0.2, found["seed"])) for found in fits])
    report(
        {
            "table": name,
            "s": seconds["fit"],
            "median R2": np.median(ours),
            "linear": np.median(linear),
            "worst difference": f"{min(ours - linear):+.3f}",
            "median size": round(np.median([found["size"] for found in fits])),
        }
    )
