"""Threads, forks and processes that start together."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import fastgp
from fastgp.speed.workloads import FUNCTION_SETS, evolved_trees, table


def test_threads_share_an_evaluator_and_fit_side_by_side():
    evaluator, (X, y) = fastgp.Evaluator(*table(20_000)), table(100)
    programs = evolved_trees(FUNCTION_SETS["arithmetic"], 30, 200)

    def work(seed):
        model = fastgp.SymbolicRegressor(max_evaluations=2000, random_state=seed).fit(X, y)
        return evaluator.score(programs[seed:]).loss.tolist(), model.formula_

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(work, range(4)))
    evaluator = fastgp.Evaluator(*table(20_000), reuse=False)
    assert together == list(map(work, range(4)))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_worker_processes(new_process, method):
    code = """
import multiprocessing, sys, fastgp
from fastgp.speed.workloads import table
evaluator, programs = fastgp.Evaluator(*table(100_000), n_jobs=2), ["sin(x0)*x1 + x2"] * 100
here = evaluator.score(programs).loss
with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
    print((pool.apply(evaluator.score, (programs,)).loss == here).all())
"""
    assert new_process(code, method) == "True"


def test_two_processes_compile_at_once(tmp_path):
    code = "import fastgp; print(fastgp.Evaluator([[3]], [1]).score('x0 + 2').loss[0])"
    options = {"env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, "text": True}
    with ThreadPoolExecutor(2) as pool:  # the third starts from what they left
        runs = pool.map(
            lambda _: subprocess.check_output([sys.executable, "-c", code], **options), "abc"
        )
    assert list(runs) == ["4.0\n"] * 3


def test_a_missing_extra_names_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sympy", None)
    with pytest.raises(ModuleNotFoundError, match="pip install sympy"):
        fastgp.Model(fastgp.parse("x0")).latex()
