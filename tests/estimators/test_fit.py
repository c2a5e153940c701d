import numpy as np
import pytest

import fastgp
from fastgp.estimators.formula_search import find_formula
from fastgp.estimators.table_fit import fit_table
from fastgp.estimators.weighted_sums import WeightedSum, substitute, to_program, variable
from fastgp.problems.regression import hold_out
from fastgp.tables.selection import select
from fastgp.tables.table import Table
from tests import reference
from tests.real_tables import DATA, TABLES, linear_r2

QUICK = {"population_size": 300, "generations": 10, "random_state": 0}


@pytest.mark.parametrize("name", TABLES)
def test_defaults_keep_up_with_linear_regression(name):
    table, (target, exclude) = Table(DATA / name), TABLES[name]
    fit = fit_table(select(table, target, (), exclude), 0.2, 0)
    rows = table.numbers([*fit.model.program.names, target])
    X, y, test = rows[:, :-1], rows[:, -1], hold_out(rows, 0.2, seed=0)
    assert fit.held_out.r2 >= linear_r2(rows, test) - 0.05

    printed = fastgp.parse(fit.model.formula_, fit.model.program.names)
    squared = (reference.predict(printed, X) - y) ** 2
    assert fit.searched.loss == pytest.approx(squared[~test].mean() ** 0.5, rel=1e-10)
    assert fit.held_out.r2 == pytest.approx(1 - squared[test].mean() / y[test].var(), rel=1e-10)
    assert fit.search.work < fit.search.full_work


def test_copies_of_a_row_are_held_out_together():
    rows = np.arange(100.0).repeat(2)[:, None]
    held_out = hold_out(rows, 0.2, seed=1)
    assert held_out.sum() == 40
    assert not set(rows[held_out, 0]) & set(rows[~held_out, 0])


def test_scaling_is_folded_in():
    inputs = [variable(0) * 2 + WeightedSum({}, -6), variable(1) * 0.5]
    folded = substitute(fastgp.parse("x0*x1 - (x0 + x0)*(1 + 2) + abs(-4)"), inputs)
    assert str(to_program(folded.nodes())) == "(x0 - 3)*x1 - 12*x0 + 40"


def test_folding_keeps_the_values_of_random_programs():
    X = np.random.default_rng(0).uniform(1, 5, (20, 3))
    inputs = [variable(i) * 0.7 + WeightedSum({}, -2) for i in range(3)]
    for program in reference.random_programs(300, ["add", "sub", "mul", "tanh", "max"]):
        folded = reference.predict(to_program(substitute(program, inputs).nodes()), X)
        np.testing.assert_allclose(folded, reference.predict(program, X * 0.7 - 2), 1e-8, 1e-9)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-30, 0), (1e30, 0), (1, 1e7)])
def test_a_line_is_recovered_in_any_units(scale, offset):
    base = np.random.default_rng(0).uniform(size=(50, 2))
    X, y = np.column_stack([base * scale + offset, np.full(50, 0.1)]), 3 * base[:, 0] + 2
    program, _ = find_formula(X, y, ("a", "b", "constant"), **QUICK)
    np.testing.assert_allclose(reference.predict(program, X), y, rtol=1e-6)
    assert program.variables == ["a"]


def test_a_constant_target_gives_a_constant():
    program, _ = find_formula(np.arange(9.0)[:, None], np.full(9, 0.7), ("a",), **QUICK)
    assert str(program) == "0.7"


def test_many_columns_are_not_fitted_to_noise():
    X = np.random.default_rng(0).normal(size=(40, 501))
    names = tuple(f"c{i}" for i in range(500))
    program, _ = find_formula(X[:, :500], 2 * X[:, 7] + X[:, 500] / 2, names, **QUICK)
    assert "c7" in program.variables and len(program.variables) <= 4


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_products_of_extreme_columns_do_not_overflow(scale):
    folded = substitute(fastgp.parse("x0*x0*x0*x0"), [variable(0) * (1 / scale)])
    outputs = reference.predict(to_program(folded.nodes()), np.array([[2 * scale]]))
    assert outputs[0] == pytest.approx(16)
