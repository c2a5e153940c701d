import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np

import fastgp
from fastgp_kernels.jit import on_first_compilation
from tests.reference import random_programs


def test_importing_and_help_do_not_even_load_numba(new_process):
    code = """
import contextlib, sys, fastgp, fastgp.cli
with contextlib.suppress(SystemExit):
    fastgp.cli.main(["--help"])
print("numba" in sys.modules)
"""
    assert new_process(code).endswith("False")


def test_new_trees_primitives_and_kinds_of_array_compile_nothing():
    """Need: a new tree needs no compilation."""
    X = np.ones((10, 3))
    fastgp.Evaluator(X, X[:, 0]).score("x0")
    programs, compiled = random_programs(200), []
    with on_first_compilation(lambda: compiled.append(True)):
        fastgp.primitive("uncompiled", "a*a + b")
        for data in (np.asfortranarray(X), X.astype(int), np.broadcast_to(X[0], X.shape)):
            evaluator = fastgp.Evaluator(data, data[:, 0], "rmse", data[:, 1])
            evaluator.score(programs, fastgp.BestSoFar())
            evaluator.score(["uncompiled(x0, 2)"], fastgp.Bound([1]))
    assert not compiled


def test_compilation_is_announced_once_and_then_cached(new_process, tmp_path):
    code = """
import fastgp
from fastgp_kernels.jit import on_first_compilation
with on_first_compilation(lambda: print("compiling")):
    print(fastgp.Evaluator([[3.0]], [1.0]).score("sin(x0 - 3) + 5").loss[0])
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert new_process(code, env=environment).split() == ["compiling", "4.0"]
    assert new_process(code, env=environment).split() == ["4.0"]


def test_a_cpu_without_wide_vectors_or_fma(tmp_path, new_process):
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    tests = Path(__file__).with_name("test_primitives.py")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", tests]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout

    X = np.arange(300.0).reshape(100, 3)
    pickled = pickle.dumps(fastgp.Evaluator(X, X[:, 1], sample_weight=X[:, 0])).hex()
    code = "import pickle, sys; print(pickle.loads(bytes.fromhex(sys.argv[1])).score('x2').loss[0])"
    assert new_process(code, pickled, env=environment) == "1.0"
