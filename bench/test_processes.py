"""What a whole process costs: compiling, starting, memory, and `fastgp fit`."""

import json
import os
import subprocess
import sys
from itertools import count

from tests.real_tables import DATA, TABLES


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


def test_memory_of_a_race(report):
    code = """
import resource, numpy as np
X, y = np.random.default_rng(0).random((10**7, 10)), np.random.default_rng(1).random(10**7)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
import fastgp
fastgp.evolve(fastgp.Regression(X, y), termination="race", generations=5, random_state=0)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
"""
    report({"MB beyond one copy": round(int(python("-c", code)) * 1024 / 1e6) - 880})


def test_memory_over_10000_generations(report):
    code = """
import resource, fastgp
from fastgp.speed.workloads import table
def note(record):
    if record.generation in (999, 9999):
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
problem = fastgp.Regression(*table(200))
fastgp.evolve(problem, population_size=200, generations=10_000, callback=note, random_state=0)
"""
    early, late = map(int, python("-c", code).split())
    report({"MB after 1,000": early * 1024 / 1e6, "after 10,000": late * 1024 / 1e6})
