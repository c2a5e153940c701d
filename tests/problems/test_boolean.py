import numpy as np
import pytest

import fastgp
from tests import reference

FUNCTIONS = ["and", "or", "not", "xor", "nand", "nor", "eq", "ne", "where"]


@pytest.mark.parametrize("rows", [7, 64, 65, 2048, 4097, 9000])
def test_stops_at_the_case_that_a_plain_loop_does(rows):
    X = np.random.default_rng(rows).integers(2, size=(rows, 6)).astype(float)
    y = reference.predict(fastgp.parse("where(x0, x1, x2 & x3)"), X)
    programs = reference.random_programs(80, FUNCTIONS, columns=6, const_range=None)
    programs += ["1", "0", "x0 & 1"]
    errors = [reference.predict(program, X) - y for program in programs]
    reference.assert_follows_the_rule(fastgp.TruthTable(X, y), programs, errors)


def test_even_parity():
    scores = fastgp.even_parity(3).score(["~xor(x0, xor(x1, x2))", "xor(x0, xor(x1, x2))", "x0"])
    assert scores.loss.tolist() == [0, 8, 4]


@pytest.mark.parametrize("bits", [1, 2, 3, 4])
def test_multiplexer(bits):
    def choice(bit, first):
        if bit < 0:
            return f"d{first}"
        return f"where(a{bit}, {choice(bit - 1, first + 2**bit)}, {choice(bit - 1, first)})"

    inputs = bits + 2**bits
    scores = fastgp.multiplexer(inputs).score([choice(bits - 1, 0), "d0"])
    # d0 is right when it is the one chosen, and half of the time otherwise.
    assert scores.loss.tolist() == [0, 2**inputs * (1 - 2**-bits) / 2]


def test_a_boolean_composite_runs_on_bits():
    fastgp.primitive("majority", "(a & b) | (c & (a | b))")
    assert fastgp.even_parity(3).score("majority(x0, x1, x2)").loss[0] == 2


def test_a_search_solves_a_small_multiplexer():
    problem = fastgp.multiplexer(6)
    result = fastgp.evolve(problem, population_size=2000, stopping_criteria=0, random_state=0)
    np.testing.assert_array_equal(reference.predict(result.best, problem.X * 1.0), problem.y)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fastgp.TruthTable([[0, 1], [1, 1], [0, 1]], [1, 0, 0]), "rows 0 and 2"),
        (lambda: fastgp.TruthTable([[0], [2]], [1, 0]), "has 2 in row 1"),
        (lambda: fastgp.multiplexer(7), "3, 6, 11 or 20"),
        (lambda: fastgp.even_parity(40), "from 1 to 24"),
        (lambda: fastgp.even_parity(2).score("x0 + x1"), "add is not Boolean"),
        (lambda: fastgp.even_parity(2).score("x0 & 0.5"), "0 and 1"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(ValueError, match=message):
        make()
