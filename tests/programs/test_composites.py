import pickle
import re

import numpy as np
import pytest

import fastgp
from tests.reference import EXACT_FUNCTIONS, random_programs


def test_softsign(dtype):
    fastgp.primitive("softsign", "a / (1 + abs(a))")
    outputs = fastgp.Evaluator([[3], [-1]], dtype=dtype).predict("softsign(x0)")
    assert outputs.tolist() == [[0.75, -0.5]]


def test_nested_composites_equal_their_formulas_written_out():
    """Each new composite may use the earlier ones, and is checked against plain substitution."""
    X = np.random.default_rng(0).uniform(-2, 2, (50, 3))
    evaluator, functions = fastgp.Evaluator(X), [*EXACT_FUNCTIONS]
    for seed in range(60):
        (body,) = random_programs(1, functions, seed=seed, depths=(seed % 3, seed % 3))
        fastgp.primitive(f"random{seed}", str(body), arguments=["x0", "x1", "x2"])
        functions.append(f"random{seed}")
        for a, b, c in np.reshape(
            list(map(str, random_programs(18, functions, seed=seed, depths=(0, 1 + seed % 2)))),
            (6, 3),
        ):
            values = {"0": a, "1": b, "2": c}
            expanded = re.sub(r"x(\d)", lambda match, v=values: f"({v[match[1]]})", str(body))
            called, written = evaluator.predict(
                [f"x0*x1 - random{seed}({a}, {b}, {c})", f"x0*x1 - ({expanded})"]
            )
            np.testing.assert_array_equal(called, written)


def test_arguments_are_in_alphabetical_order():
    fastgp.primitive("backwards", "y - x")
    assert fastgp.Evaluator([[0]]).predict("backwards(1, 5)").item() == 4


def test_pickles_into_a_process_that_has_not_defined_it(new_process):
    fastgp.primitive("twice", "a + a")
    fastgp.primitive("four_times", "twice(twice(a))")
    code = """
import fastgp, pickle, sys
fastgp.primitive("takes_the_first_opcode", "a")
print(fastgp.Evaluator([[2]]).predict(pickle.loads(bytes.fromhex(sys.argv[1]))).item())
"""
    assert new_process(code, pickle.dumps(fastgp.parse("four_times(x0)")).hex()) == "8.0"


def test_a_name_keeps_its_meaning():
    assert fastgp.primitive("cube", "a*a*a") is fastgp.primitive("cube", "(a * a) * a")
    with pytest.raises(ValueError, match=r"already defined as a\*a\*a"):
        fastgp.primitive("cube", "a**3")
    with pytest.raises(ValueError, match="built in"):
        fastgp.primitive("sin", "a")


def test_definitions_cannot_grow_without_limit():
    fastgp.primitive("level0", "a + a")
    with pytest.raises(ValueError, match="at most 10,000 nodes"):
        for level in range(20):
            fastgp.primitive(f"level{level + 1}", f"level{level}(level{level}(a))")
