import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastgp
from fastgp_kernels.bytecode import CONSTANT, VARIABLE
from tests.reference import random_programs


def test_random_programs_survive_printing_and_parsing():
    population = random_programs(3000)
    again = fastgp.Population(map(str, population))
    for ours, theirs in zip(population.packed, again.packed, strict=True):
        np.testing.assert_array_equal(ours, theirs)


@given(st.floats(allow_nan=False))
def test_constants_round_trip_exactly(value):
    program = fastgp.parse(str(fastgp.Program([CONSTANT], [value])))
    assert program.operands.tobytes() == np.float64(value).tobytes()


@given(
    st.lists(st.text() | st.sampled_from(["inf", "sin", "x1", "1e5", "`"]), unique=True, min_size=1)
)
def test_any_column_name_round_trips(names):
    for column in range(len(names)):
        text = str(fastgp.Program([VARIABLE], [column], names))
        program = fastgp.parse(f"sin({text})*{text}", names)
        assert program.operands[program.opcodes == VARIABLE].tolist() == [column, column]


@pytest.mark.parametrize(
    "text",
    ["x0*x0 + sin(x1)/2.5", "x0 - (x1 - 1)", "-(2)", "(-2)**x0", "min(x0, -inf)", "(x0 < 1) & x1"],
)
def test_prints_as_written(text):
    assert str(fastgp.parse(text)) == text


def test_backticks():
    program = fastgp.parse("`Age (day)`*2 + `w`", names=["w", "Age (day)"])
    assert (str(program), program.variables) == ("`Age (day)`*2 + w", ["w", "Age (day)"])


@pytest.mark.parametrize(
    ("text", "value"),
    {
        "2 + 3*4": 2 + 3 * 4,
        "2 - 3 - 4": 2 - 3 - 4,
        "24/4/2": 24 / 4 / 2,
        "2**3**2": 2**3**2,
        "-2**2": -(2**2),
        "- 2 ** 2*3": -(2**2) * 3,
        "2**-1*4": 2**-1 * 4,
        "2**-1**2": 2 ** -(1**2),
        "1--0.5": 1.5,
        "+07.50 + .5 + 1. + 1E+1": 19,
        "1 + 1 == 2": 1,
        "1 | 1 & 0": 1,
        "max(\n1,\t2 )": 2,
    }.items(),
)
def test_precedence_is_pythons(text, value):
    assert fastgp.Evaluator([[0]]).predict(text).item() == value


@pytest.mark.parametrize(
    ("text", "position", "message"),
    [
        ("", 0, "expected a number"),
        ("a + * b", 4, "expected a number"),
        ("größe b", 6, "expected an operator"),
        ("2a", 1, "expected an operator"),
        ("a^2", 1, r"with \*\*"),
        ("a + sin(b", 4, r"missing its '\)'"),
        ("a)", 1, r"no '\('"),
        ("(a, b)", 2, "comma"),
        ("1 + sinn(a)", 4, "did you mean 'sin'"),
        ("min(a)", 0, "takes 2 arguments"),
        ("a + grösse", 4, "did you mean 'größe'"),
        ("x0", 0, "unknown variable"),
        ("a + `b", 4, "backtick"),
        ("a < b < 1", 6, "chained"),
        ("a\0", 1, "expected an operator"),
    ],
)
def test_syntax_errors_say_where(text, position, message):
    with pytest.raises(fastgp.ParseError, match=message) as caught:
        fastgp.Population(["größe", text], names=["a", "b", "größe"])
    assert caught.value.position == position
    assert str(caught.value).endswith("\n    " + " " * position + "^")


@given(st.lists(st.sampled_from([*"()+-*/,`.e1 <=é\0", "x0", "sin", "max(", "**"]), max_size=12))
def test_any_text_parses_faithfully_or_is_refused(tokens):
    try:
        program = fastgp.parse("".join(tokens))
    except fastgp.ParseError as error:
        assert 0 <= error.position <= len("".join(tokens))
    else:
        assert fastgp.parse(str(program)) == program


@pytest.mark.parametrize(
    ("opening", "closing", "value"),
    [("(", " + 1)", 100_002), ("(1 + ", ")", 100_002), ("(x0*x0 - ", ")", 2), ("abs(", ")", 2)],
)
def test_deep_trees_parse_print_evaluate_and_save(opening, closing, value, tmp_path):
    """Need: deep trees meet no recursion limit."""
    program = fastgp.parse(opening * 100_000 + "x0" + closing * 100_000)
    assert program.depth >= 100_000
    fastgp.Model(program).save(tmp_path / "deep.json")
    model = fastgp.load(tmp_path / "deep.json")
    assert model.program == program
    assert model.predict([[2]]).item() == value
