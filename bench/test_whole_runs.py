"""Whole searches on Qrt: set-up and breeding included, compilation not."""

from collections import defaultdict

import numpy as np
import pytest

import fastgp
from bench import peer_runs


def fastgp_run(problem, seed):
    result = fastgp.evolve(problem, max_size=peer_runs.MAX_SIZE, random_state=seed)
    assert len(result.history) == peer_runs.GENERATIONS
    return result.loss


@pytest.mark.parametrize(("peer", "seeds"), [("operon", 15), ("deap", 7)])
def test_qrt(side_by_side, report, peer, seeds):
    runs = {"fastgp": fastgp_run, peer: getattr(peer_runs, f"{peer}_run")}
    losses = defaultdict(list)

    def next_run(name):
        seed = len(losses[name]) + 1
        losses[name].append(runs[name](fastgp.problem("Qrt", seed), seed))

    fastgp_run(fastgp.problem("Qrt", 0), 0)
    seconds = side_by_side({name: lambda name=name: next_run(name) for name in runs}, rounds=seeds)
    # The runs are random, so all that can agree is that both do far better than a constant.
    assert all(np.median(found) < 30 for found in losses.values())
    report(
        {
            "peer": peer,
            "fastgp, s": seconds["fastgp"],
            "peer, s": seconds[peer],
            "ratio": seconds[peer] / seconds["fastgp"],
            "fastgp's median loss": np.median(losses["fastgp"]),
            "peer's": np.median(losses[peer]),
        }
    )
