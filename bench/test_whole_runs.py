"""Whole searches: set-up and breeding included, compilation not."""

from collections import defaultdict
from functools import partial

import numpy as np
import pytest

import fastgp
from bench.deap_runs import GENERATIONS, deap_run
from bench.operon_runs import operon_run


def fastgp_run(problem, seed, **settings):
    result = fastgp.evolve(problem, random_state=seed, **settings)
    assert len(result.history) == settings.get("generations", GENERATIONS)
    return result.loss


@pytest.mark.parametrize(
    ("name", "peer", "seeds", "settings", "constant"),
    [
        ("Qrt", operon_run, 41, {"max_size": 100}, "0"),
        ("Qrt", deap_run, 11, {"max_size": 100}, "0"),
        ("E7P", deap_run, 3, {}, "0"),
        ("DE1", deap_run, 5, {}, "3"),
        ("Lake", deap_run, 3, {"generations": 5}, "0.1; 0"),
    ],
)
def test_whole_run(side_by_side, report, name, peer, seeds, settings, constant):
    ours = {"float64": {}, "termination off": {"termination": "none"}}
    if name == "Qrt":
        ours["float32"] = {"dtype": "float32"}
    runs = {label: partial(fastgp_run, **options) for label, options in ours.items()}
    problems = [fastgp.problem(name, seed) for seed in range(seeds + 1)]
    for run in runs.values():
        run(problems[0], 0, **settings)
    runs["peer"], losses = peer, defaultdict(list)

    def next_run(label):
        seed = len(losses[label]) + 1
        losses[label].append(runs[label](problems[seed], seed, **settings))

    seconds = side_by_side({label: partial(next_run, label) for label in runs}, rounds=seeds)
    # The runs are random, so all that can agree is that each does better than a constant.
    assert all(np.median(found) < problems[0].score(constant).loss[0] for found in losses.values())
    for label in ours:
        report(
            {
                "problem": name,
                "peer": peer.__name__.removesuffix("_run"),
                "ours": label,
                "fastgp, s": seconds[label],
                "peer, s": seconds["peer"],
                "ratio": seconds["peer"] / seconds[label],
                "median loss": np.median(losses[label]),
                "peer's": np.median(losses["peer"]),
            }
        )
