"""Whole searches on Qrt: set-up and breeding included, compilation not."""

from collections import defaultdict
from functools import partial

import numpy as np
import pytest

import fastgp
from bench import peer_runs

DTYPES = ("float64", "float32")


def fastgp_run(problem, seed, dtype):
    result = fastgp.evolve(problem, max_size=peer_runs.MAX_SIZE, random_state=seed, dtype=dtype)
    assert len(result.history) == peer_runs.GENERATIONS
    return result.loss


@pytest.mark.parametrize(("peer", "seeds"), [("operon", 41), ("deap", 11)])
def test_qrt(side_by_side, report, peer, seeds):
    runs = {dtype: partial(fastgp_run, dtype=dtype) for dtype in DTYPES}
    runs[peer] = getattr(peer_runs, f"{peer}_run")
    losses = defaultdict(list)

    def next_run(name):
        seed = len(losses[name]) + 1
        losses[name].append(runs[name](fastgp.problem("Qrt", seed), seed))

    for dtype in DTYPES:
        runs[dtype](fastgp.problem("Qrt", 0), 0)
    seconds = side_by_side({name: partial(next_run, name) for name in runs}, rounds=seeds)
    # The runs are random, so all that can agree is that both do far better than a constant.
    assert all(np.median(found) < 30 for found in losses.values())
    for dtype in DTYPES:
        report(
            {
                "peer": peer,
                "dtype": dtype,
                "fastgp, s": seconds[dtype],
                "peer, s": seconds[peer],
                "ratio": seconds[peer] / seconds[dtype],
                "median loss": np.median(losses[dtype]),
                "peer's": np.median(losses[peer]),
            }
        )
