from collections import Counter

import numpy as np
import pytest

import fastgp
from fastgp.evaluation.matching import Interface
from fastgp.programs.registry import registry
from fastgp.search.breeding import breeder_for
from fastgp.search.selection import tournaments
from fastgp.search.settings import Settings
from fastgp_kernels.bytecode import CONSTANT, Packed

METHODS = ["p_crossover", "p_subtree_mutation", "p_hoist_mutation", "p_point_mutation"]


def first_generation(count, **settings):
    breeder = breeder_for(Interface(2, None), Settings(**settings), np.random.default_rng(0))
    return breeder.language.express(breeder.random.ramped(count))


def children(method, parent, donor="x0", function_set=("add", "sin", "cos"), **settings):
    only = dict.fromkeys(METHODS, 0) | {method: 1, "function_set": function_set}
    breeder = breeder_for(
        Interface(2, None), Settings(**only, **settings), np.random.default_rng(0)
    )
    opcodes, operands, offsets = fastgp.Population([parent, donor]).packed
    # The productions are x0, x1, a constant, and then the functions.
    numbers = {registry[name].opcode: i for i, name in enumerate(function_set, 3)} | {CONSTANT: 2}
    nodes = [numbers.get(code, column) for code, column in zip(opcodes, operands, strict=True)]
    genomes = Packed(np.array(nodes, np.int32), operands, offsets)
    bred = breeder.varied(genomes, 4000, lambda n: np.repeat([0, 1], n // 2))
    return Counter(map(str, breeder.language.express(bred)))


def test_ramped_half_and_half():
    full = first_generation(50, init_method="full", max_size=None)
    assert Counter((p.depth, p.size) for p in full) == {
        (d, 2 ** (d + 1) - 1): 10 for d in range(2, 7)
    }
    grown = first_generation(500, init_method="grow", max_size=None)
    assert {program.depth for program in grown} == {1, 2, 3, 4, 5, 6}
    mixed = first_generation(1000, init_depth=(6, 6), max_size=None)
    assert np.mean(mixed.sizes == 127) == pytest.approx(0.5, abs=0.05)


def test_crossover_cuts_at_functions_nine_times_in_ten():
    counts = children("p_crossover", "sin(x0)", "cos(x1)")
    expected = {"cos(x1)": 0.81, "x1": 0.09, "sin(cos(x1))": 0.09, "sin(x1)": 0.01}
    assert {child: n / 4000 for child, n in counts.items()} == pytest.approx(expected, abs=0.02)


def test_a_child_over_a_limit_is_its_parent():
    for limit in ({"max_depth": 1}, {"max_size": 2}):
        bred = children("p_crossover", "sin(x0)", "cos(x1)", **limit)
        assert set(bred) == {"cos(x1)", "x1", "sin(x0)", "sin(x1)"}


def test_hoist_lifts_a_part_of_the_cut_subtree():
    expected = {"sin(x0 + 1)", "x0 + 1", "x0", "1", "sin(x0)", "sin(1)"}
    assert set(children("p_hoist_mutation", "sin(x0 + 1)")) == expected


def test_subtree_mutation_grows_to_its_depth():
    bred = children("p_subtree_mutation", "x0", mutation_depth=2)
    assert {fastgp.parse(child).depth for child in bred} == {0, 1, 2}


def test_point_mutation_keeps_arity():
    settings = {"function_set": ["add", "sin", "cos"], "const_range": (5, 5), "p_point_replace": 1}
    expected = {f"{f}({leaf})" for f in ("sin", "cos") for leaf in ("x0", "x1", "5")}
    assert set(children("p_point_mutation", "sin(x0)", **settings)) == expected


def test_tournament_odds_and_failures_last():
    """Need: a failed program ranks below every valid one."""
    fitness = fastgp.Evaluator([[1]], [0]).score(["nan", "1e300", "2", "1"]).loss
    winners = tournaments(fitness, 3, np.random.default_rng(0), 100_000)
    np.testing.assert_allclose(
        np.bincount(winners) / 1e5, np.array([1, 7, 19, 37]) / 64, atol=0.005
    )
