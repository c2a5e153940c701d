import re

import numpy as np
import pytest

import fastgp
from fastgp.search.evolution import Search

X = np.random.default_rng(0).uniform(1, 2, (50, 2))
PROBLEM = fastgp.Regression(X, X[:, 0] * np.sin(X[:, 1]), names=["u", "v"])
EVERY_OPERATOR = {
    "p_crossover": 0.3,
    "p_subtree_mutation": 0.3,
    "p_hoist_mutation": 0.1,
    "p_point_mutation": 0.3,
    "p_point_replace": 0.3,
}


def bred(text, problem=PROBLEM, protected=False, **settings):
    settings = {"population_size": 100, "generations": 8, **EVERY_OPERATOR, **settings}
    search = Search(
        problem, random_state=0, grammar=fastgp.Grammar(text, "ponyge2", protected), **settings
    )
    return [program for _ in search for program in search.population()]


def test_every_child_is_in_the_language():
    grammar = """
    <sum>    ::= <term> | <sum> + <term>
    <term>   ::= <factor> | <term>*<factor>
    <factor> ::= u | <wave>(v)
    <wave>   ::= sin | cos
    """
    factor = r"(u|sin\(v\)|cos\(v\))"
    formulas = set(map(str, bred(grammar)))
    assert len(formulas) > 200
    assert all(re.fullmatch(rf"{factor}((\*| \+ ){factor})*", text) for text in formulas)


def test_depth_is_counted_in_nested_rules():
    programs = bred("<e> ::= (<e><op><e>) | <var>\n<op> ::= + | *\n<var> ::= u | v", max_depth=4)
    assert max(program.depth for program in programs) == 4


def test_constants_keep_their_places_and_are_inherited():
    programs = bred(
        "<e> ::= R*u + 7*R", const_range=(2, 3), p_point_mutation=0, p_subtree_mutation=0
    )
    constants = np.array([program.operands[program.opcodes == 1] for program in programs])
    assert (constants[:, 1] == 7).all()
    drawn = constants[:, [0, 2]]
    assert ((drawn >= 2) & (drawn <= 3)).all()
    assert len(np.unique(drawn)) == len(np.unique(drawn[:100])) == 200


def test_a_column_named_r_is_a_column():
    problem = fastgp.Regression(X, X[:, 0], names=["R", "v"])
    assert {str(program) for program in bred("<e> ::= R", problem)} == {"R"}


def test_protected_forms():
    (formula,) = set(map(str, bred("<e> ::= log(u)/sqrt(v)", protected=True)))
    assert formula == "pdiv(plog(u), psqrt(v))"


@pytest.mark.parametrize(
    ("problem", "grammar"),
    [
        (fastgp.even_parity(3), "<e> ::= xor(<e>, <e>) | ~(<e>) | x0 | x1 | x2"),
        (fastgp.DifferentialEquation("y' - 2*x", (0, 1), (0, 0)), "<e> ::= <e>*<e> | x"),
        (fastgp.DynamicModel({"a": [1, 2, 4]}, {"a": 1, "b": 1}), "<m> ::= <e>;<e>\n<e> ::= a | b"),
    ],
)
def test_any_kind_of_problem_takes_a_grammar(problem, grammar):
    assert fastgp.evolve(problem, grammar=fastgp.Grammar(grammar), random_state=0).loss < 0.01


@pytest.mark.parametrize(
    ("grammar", "message"),
    [
        ("<e> ::= u | <loop>\n\n<loop> ::= -<loop>", "line 3 .* <loop> can never finish"),
        ("<a> ::= -<b>\n<b> ::= -<c>\n<c> ::= -<a> | u", "<a> needs a depth of 2"),
        ("<e> ::= u | w", "not a formula.*unknown variable 'w'"),
    ],
)
def test_bad_grammars(grammar, message):
    with pytest.raises(ValueError, match=message):
        bred(grammar, max_depth=1)
