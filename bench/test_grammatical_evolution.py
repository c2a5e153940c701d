"""Whole GE runs of 200 x 120 against GRAPE's. Set-up is included, and compilation is not."""

import random
from collections import defaultdict
from functools import partial

import numpy as np
import pytest
from deap import base, creator, tools
from grape import algorithms, grape

import fastgp
from bench.test_grape import on_numpy
from tests.adapters.test_grape import grammar_from

pytestmark = pytest.mark.filterwarnings("ignore:Warning. There are valid", "ignore:non-integer")

GRAMMAR = """
<e> ::= (<e>+<e>) | (<e>-<e>) | (<e>*<e>) | pdiv(<e>,<e>) | <v> | <v> | <v> | <v>
<v> ::= x[0] | x[1] | 1.0
"""
# Those of GRAPE's own regression example, as nearly as ours can say them.
AS_IN_GRAPE = {
    "selection": "tournament",
    "replacement": "generational",
    "init_method": "half and half",
    "init_depth": (1, 4),
    "effective_crossover": True,
    "p_crossover": 0.8,
    "p_bit_flip": 0.01 / 8,
    "max_wraps": 0,
    "max_depth": 32,
    "termination": "none",
}


def grape_run(problem, seed, folder):
    grammar, toolbox, calls = grammar_from(GRAMMAR, folder), base.Toolbox(), []
    toolbox.register("evaluate", lambda *given: calls.append(1) or on_numpy(*given))
    toolbox.register("select", tools.selTournament, tournsize=7)
    toolbox.register("mate", grape.crossover_onepoint)
    toolbox.register("mutate", grape.mutation_int_flip_per_codon)
    random.seed(seed)
    member, best = creator.GrapeMember, tools.HallOfFame(1)
    first = grape.sensible_initialisation(member, 200, grammar, 4, 7, 255, "lazy", "list")
    algorithms.ge_eaSimpleWithElitism(
        first, toolbox, 0.8, 0.01, 120, 1, grammar, 255, 35, halloffame=best, report_items=[],
        points_train=[np.ascontiguousarray(problem.X.T), problem.y], codon_consumption="lazy",
    )  # fmt: skip
    return best[0].fitness.values[0], len(calls)


def fastgp_run(problem, seed, **settings):
    result = fastgp.evolve(
        fastgp.Regression(problem.X, problem.y, "mse", settings=problem.settings),
        grammar=fastgp.Grammar(GRAMMAR, "grape"),
        random_state=seed,
        **settings,
    )
    return result.loss, sum(record.evaluations for record in result.history)


@pytest.mark.parametrize("name", ["f2", "f3", "f4"])
def test_ge_against_grape(side_by_side, report, name, tmp_path):
    problem, found = fastgp.problem(name), defaultdict(list)
    runs = {"the paper's": fastgp_run, "GRAPE's": partial(fastgp_run, **AS_IN_GRAPE)}
    for run in runs.values():
        run(problem, 0)
    runs["peer"] = partial(grape_run, folder=tmp_path)

    def next_run(label):
        found[label].append(runs[label](problem, len(found[label]) + 1))

    seconds = side_by_side({label: partial(next_run, label) for label in runs}, rounds=3)
    medians = {label: np.median(found[label], axis=0) for label in runs}
    assert all(loss < problem.y.var() for loss, _ in medians.values())
    each = {label: seconds[label] / evaluations for label, (_, evaluations) in medians.items()}
    for label in list(runs)[:2]:
        report(
            {
                "problem": name,
                "our settings": label,
                "fastgp, s": seconds[label],
                "GRAPE, s": seconds["peer"],
                "ratio for each evaluation": each["peer"] / each[label],
                "loss": medians[label][0],
                "GRAPE's": medians["peer"][0],
            }
        )
