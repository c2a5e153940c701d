import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastgp
from tests import reference

ADD = fastgp.parse("x0 + x0").opcodes[-1]


def test_is_a_sequence_of_programs():
    population = fastgp.Population(["x0", fastgp.parse("x1 + 1"), "sin(x0*2)"])
    assert [str(program) for program in population] == ["x0", "x1 + 1", "sin(x0*2)"]
    assert [program.depth for program in population] == [0, 1, 2]
    assert population.sizes.tolist() == [1, 3, 4]
    assert list(population[1:] + population[[0]]) == [population[1], population[-1], population[0]]
    assert list(pickle.loads(pickle.dumps(population))) == list(population)


def test_programs_with_different_names_do_not_mix():
    with pytest.raises(ValueError, match="same names"):
        fastgp.Population([fastgp.parse("a", ["a", "b"]), fastgp.parse("a", ["b", "a"])])


def test_bytecode_is_copied_and_frozen():
    operands = np.zeros(1)
    program = fastgp.Program([0], operands)
    operands[0] = 1e9
    assert str(program) == "x0"
    with pytest.raises(ValueError, match="read-only"):
        program.operands[0] = 1e9


@pytest.mark.parametrize(
    ("opcodes", "operands", "offsets", "message"),
    [
        ([9999], [0], [0, 1], "unknown opcode"),
        ([0, -1], [0, 0], [0, 2], "node 1 of program 0 has an unknown opcode"),
        ([2**32], [0], [0, 1], "whole numbers"),
        ([0], [-1], [0, 1], "not a column"),
        ([0], [0.5], [0, 1], "not a column"),
        ([0], [np.nan], [0, 1], "not a column"),
        ([0, 0, ADD], [0, 0, 0], [0, 1, 3], "node 1 of program 1 has too few"),
        ([0, 0, 0], [0, 0, 0], [0, 1, 3], "another number of outputs"),
        ([0], [0, 0], [0, 1], "1 opcodes but 2 operands"),
        ([0], [0], [0, 5], "offsets"),
        ([0], [0], [0, 0, 1], "offsets"),
        ([0], [0], [], "offsets"),
    ],
)
def test_bad_bytecode_is_refused(opcodes, operands, offsets, message):
    with pytest.raises(ValueError, match=message):
        fastgp.Population.from_bytecode(opcodes, operands, offsets)


@given(st.lists(st.tuples(st.integers(-1, 6), st.integers(-1, 2)), min_size=1, max_size=3))
def test_any_bytecode_is_evaluated_rightly_or_refused(nodes):
    X = np.array([[2.0, 3.0]])
    try:
        program = fastgp.Program(*zip(*nodes, strict=True))
        outputs = fastgp.Evaluator(X).predict(program)
    except ValueError:
        return
    np.testing.assert_array_equal(outputs[0], reference.predict(program, X))


@pytest.mark.parametrize(
    ("tokens", "order"),
    [
        (["-", "Age (day)", "sin", "mul", 2, "0.5"], "prefix"),
        (["Age (day)", 2.0, 0.5, "*", "sin", "sub"], "postfix"),
    ],
)
def test_token_lists(tokens, order):
    names = ["max", "Age (day)"]
    population = fastgp.Population.from_tokens([tokens, ["max"]], order, names)
    assert list(map(str, population)) == ["`Age (day)` - sin(2*0.5)", "max"]


@pytest.mark.parametrize(
    ("tokens", "message"),
    [
        (["add", "x0"], "program 0 is not one whole tree"),
        (["x0", "x1"], "program 0 is not one whole tree"),
        ([], "program 0 is not one whole tree"),
        (["sine", "x0"], "unknown variable 'sine'"),
    ],
)
def test_bad_token_lists(tokens, message):
    with pytest.raises(ValueError, match=message):
        fastgp.Population.from_tokens([tokens])
