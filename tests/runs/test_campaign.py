import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import pytest

import fastgp
from fastgp.runs import batch
from fastgp.runs.store import RunKey

SMALL = {"population_size": 50, "generations": 30}
ARGUMENTS = ["runs", "f1", "--population-size", 50, "--generations", 30, "--json"]
ARGUMENTS += ["--max-evaluations", 130_000]


def untimed(runs):
    return [run | {"seconds": 0} for run in runs]


@pytest.fixture(scope="module")
def expected():
    return fastgp.evolve_many(fastgp.problem("f1"), max_evaluations=130_000, **SMALL)


def stored(path):
    with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as database:
        return database.execute("SELECT seed, record FROM runs").fetchall()
    return []


def start(store, *more):
    """The command, once it has stored some runs."""
    arguments = [sys.executable, "-m", "fastgp", *map(str, [*ARGUMENTS, "--store", store, *more])]
    process = subprocess.Popen(arguments, stdout=subprocess.PIPE, start_new_session=True)
    while not (store.exists() and len(stored(store)) > 20):
        assert process.poll() is None
        time.sleep(0.01)
    return process


def test_the_account(expected):
    assert 130_000 - 50 * 30 < expected.evaluations <= 130_000
    assert [run["seed"] for run in expected.runs] == list(range(len(expected.runs)))
    assert "abandoned" not in {run["stop_reason"] for run in expected.runs[:50]}
    assert expected.abandoned > 20
    seed = min(expected.runs, key=lambda run: run["loss"])["seed"]
    assert fastgp.evolve(fastgp.problem("f1"), random_state=seed, **SMALL).loss == expected.loss
    assert fastgp.problem("f1").score(expected.best).loss == pytest.approx(expected.loss)


def test_a_time_budget_of_nothing_still_gives_a_result():
    assert len(fastgp.evolve_many(fastgp.problem("f1"), max_time=0).runs) == 1


def test_killing_the_command_loses_nothing(expected, command, tmp_path):
    with start(store := tmp_path / "runs.sqlite", "--n-jobs", 2) as process:
        os.killpg(process.pid, signal.SIGKILL)
    before = stored(store)
    assert 20 < len(before) < len(expected.runs)
    found = json.loads(command(*ARGUMENTS, "--store", store, "--n-jobs", 1)[1])
    assert untimed(found["runs"]) == untimed(expected.runs)
    after = stored(store)
    assert set(before) <= set(after)

    status, _, error = command(*ARGUMENTS, "--store", store, "--max-size", 20)
    assert (status, "other settings" in error, stored(store)) == (1, True, after)


def test_a_dask_cluster_that_loses_a_worker(expected, tmp_path):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster:
        with start(
            tmp_path / "runs.sqlite", "--n-jobs", 1, "--scheduler", cluster.scheduler_address
        ) as process:
            os.kill(cluster.workers[0].pid, signal.SIGKILL)
            found = json.loads(process.communicate(timeout=120)[0])
        assert cluster.scheduler.n_tasks >= len(expected.runs)
    assert untimed(found["runs"]) == untimed(expected.runs)


def test_a_scheduler_that_does_not_answer(command, monkeypatch, tmp_path):
    monkeypatch.setattr(batch, "_PATIENCE", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        status, _, error = command("runs", "f1", "--scheduler", address, "--store", tmp_path / "s")
    assert (status, "no Dask scheduler answered" in error) == (1, True)
    assert not list(tmp_path.iterdir())


def test_a_cluster_of_one_core_still_does_the_runs():
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=1, **options) as cluster, batch.cluster(cluster.scheduler_address):
        (record,) = batch.run_all(lambda _: {"pid": os.getpid()}, [RunKey("", "", 0)], 1).values()
        assert record == {"pid": cluster.workers[0].pid}
