import numpy as np
import pytest

import fastgp
from fastgp.estimators.table_fit import fit_table
from fastgp.formulas.settings import FormulaSettings
from fastgp.problems.regression import hold_out
from fastgp.tables.selection import select
from fastgp.tables.table import Table
from tests import reference
from tests.real_tables import DATA, TABLES, linear_r2


@pytest.mark.parametrize("name", TABLES)
def test_defaults_keep_up_with_linear_regression(name):
    table, (target, exclude) = Table(DATA / name), TABLES[name]
    fit = fit_table(select(table, target, (), exclude), FormulaSettings(random_state=0))
    rows = table.numbers([*fit.model.program.names, target])
    X, y, test = rows[:, :-1], rows[:, -1], hold_out(rows, 0.2, seed=0)
    r2, loss = fit.held_out.r2[fit.finding.front.pick], fit.searched.losses[fit.finding.front.pick]
    assert r2 >= linear_r2(rows, test) - 0.05

    printed = fastgp.parse(fit.model.formula_, fit.model.program.names)
    squared = (reference.predict(printed, X) - y) ** 2
    assert loss == pytest.approx(squared[~test].mean(), rel=1e-9)
    assert r2 == pytest.approx(1 - squared[test].mean() / y[test].var(), rel=1e-9)


def test_copies_of_a_row_are_held_out_together():
    rows = np.arange(100.0).repeat(2)[:, None]
    held_out = hold_out(rows, 0.2, seed=1)
    assert held_out.sum() == 40
    assert not set(rows[held_out, 0]) & set(rows[~held_out, 0])
