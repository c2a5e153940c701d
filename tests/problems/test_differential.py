import numpy as np
import pytest

import fastgp
from tests import reference


@pytest.mark.parametrize(
    ("name", "formula", "loss"),
    [
        ("DE1", "exp(-sin(x)) + 2", 0.0151796),
        ("DE2", "x**4 + x**3 + x**2 + x", 0.496314),
        ("DE1", "x", 556.287),
        ("DE2", "x", 3044.52),
    ],
)
def test_values_worked_out_independently(name, formula, loss):
    assert fastgp.problem(name).score(formula).loss[0] == pytest.approx(loss, rel=5e-6)


@pytest.mark.parametrize("cases", [2, 31, 32, 33, 63, 64, 65, 128, 400])
@np.errstate(all="ignore")
def test_stops_at_the_case_that_a_plain_loop_does(cases):
    problem = fastgp.DifferentialEquation("y' - x*y - 0.3", (-1, 2), (0.25, 3), cases, 0.4)
    functions = ["add", "sub", "mul", "div", "sqrt"]
    programs = reference.random_programs(80, functions, columns=1, names=("x",), depths=(1, 3))
    x, errors = np.linspace(-1, 2, cases), []
    for program in programs:
        *y, at_condition = reference.predict(program, np.append(x, 0.25)[:, None])
        near = np.array(y)[abs(x - 0.25).argsort()[:4]]
        if np.isfinite(near).all():
            at_condition = np.clip(at_condition, min(near) - np.ptp(near), max(near) + np.ptp(near))
        rises = np.diff(y) / np.diff(x)
        slopes = np.concatenate([rises[:1], (rises[:-1] + rises[1:]) / 2, rises[-1:]])
        errors.append(0.6 * abs(slopes - x * y - 0.3) + 0.4 * abs(at_condition - 3))
    # Equal totals would be told apart by their rounding.
    _, distinct = np.unique(np.sum(errors, axis=1).round(6), return_index=True, equal_nan=False)
    distinct.sort()
    reference.assert_follows_the_rule(problem, programs[distinct], np.array(errors)[distinct])


def test_a_spike_does_not_meet_the_condition():
    assert fastgp.problem("DE1").score(["2", "2 + pdiv(0, x)"]).loss == pytest.approx([100, 100])


def test_a_search_finds_the_solution():
    problem = fastgp.DifferentialEquation("y' - y", (0, 2), (0, 1))
    best = fastgp.evolve(problem, generations=5, const_range=None, random_state=0).best
    x = np.linspace(0, 2, 9)
    np.testing.assert_allclose(reference.predict(best, x[:, None]), np.exp(x))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("y' - k*y", (0, 1), (0, 1)), "character 6: unknown variable 'k'"),
        (("y' = y", (0, 1), (0, 1)), r"write a = b as a - \(b\)"),
        (("y' == y", (0, 1), (0, 1)), "is a comparison"),
        (("y'' + y", (0, 1), (0, 1)), "of first order"),
        (("y' - y/x", (0, 1), (1, 1)), "not finite at x = 0;"),
        (("y' - y", (1, 0), (0, 1)), "from a lower x"),
        (("y' - y", (0, 1), (2, 1)), "outside x_range"),
        (("y' - y", (0, 1), 1), "condition must be"),
        (("y' - y", (0, 1), (0, 1), 1), "at least 2 cases"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        fastgp.DifferentialEquation(*arguments)
