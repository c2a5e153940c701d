"""Every primitive's derivative, interval rule and SymPy form, against its NumPy form."""

import numpy as np
import pytest
import sympy
from scipy.optimize import minimize

import fastgp
from fastgp.formulas.algebra import simplified
from fastgp.formulas.objective import Objective
from fastgp.formulas.rows import Rows
from fastgp.formulas.tuning import Tuner
from fastgp.programs.registry import registry
from fastgp_kernels.gradients import BY_SHIFT
from fastgp_kernels.primitives import PRIMITIVES
from tests import reference

twice = fastgp.primitive("used_twice", "a*sin(a + b)/(2 + square(sin(a + b)))")
each_primitive = pytest.mark.parametrize("entry", [*PRIMITIVES, twice], ids=lambda e: e.name)
X = np.random.default_rng(0).uniform(0.2, 1.2, (70, 3))


def tuner(X, y=None, loss="mse", weights=None):
    y, weights = X[:, 0] if y is None else y, np.ones(len(X)) if weights is None else weights
    return Tuner(Rows(X, y, weights), np.c_[X.min(axis=0), X.max(axis=0)], Objective(loss), 1)


def plain(program, X):
    """The reference knows only core primitives."""
    is_core = twice.opcode not in program.opcodes
    return reference.predict(program, X) if is_core else fastgp.Model(program).numpy()(X)


def call(entry, form="x{}"):
    return fastgp.parse(f"{entry.name}({', '.join(map(form.format, range(entry.arity)))})")


@each_primitive
def test_derivatives(entry):
    signs = 1 if entry.name in ("sqrt", "log", "pow") else np.resize([1, -1], X.shape)
    program, fitting = call(entry, "x{}*1.1"), tuner(X * signs)
    (constants,) = np.nonzero(program.operands == 1.1)
    fitted = fitting.fit(fastgp.Population(program), iterations=0, scaled=False)
    fitted = fitted._replace(programs=fastgp.Population(program), scalings=np.eye(4)[1:2])
    found = fitting.columns(fitted, 0, BY_SHIFT * (program.operands == 1.1))[2:-1, : len(X)]
    for node, derivative in zip(constants, found, strict=True):
        low, high = (
            plain(fastgp.Program(program.opcodes, program.operands + step), X * signs)
            for step in np.outer([-1e-6, 1e-6], np.arange(program.size) == node)
        )
        np.testing.assert_allclose(derivative, (high - low) / 2e-6, rtol=1e-6, atol=1e-8)


@each_primitive
def test_spans_hold_every_value(entry):
    rng, program, bounded = np.random.default_rng(0), call(entry), 0
    for _ in range(60):
        points = rng.normal(0, 3, 3) + rng.exponential(2, 3) * rng.random((200, 3))
        spans, (is_finite,) = tuner(points).spans(fastgp.Population(program))
        if is_finite:
            values, (low, high), bounded = (
                plain(program, points),
                spans[-1],
                bounded + 1,
            )
            assert np.all((low - 1e-9 * abs(low) <= values) & (values <= high + 1e-9 * abs(high)))
    assert bounded > 15


@pytest.mark.parametrize(
    "formula", ["1/(x0 - 0.7)", "tan(2*x0)", "pdiv(1, x0 - x1)", "tanh(1/log(x0))"]
)
def test_poles_are_seen(formula):
    assert tuner(X).spans(fastgp.Population([formula, "1/x0"]))[1].tolist() == [False, True]


@each_primitive
def test_exports_agree_with_predict(entry):
    model = fastgp.Model(call(entry))
    rows = np.random.default_rng(0).choice([0, 0, 1, -1, 0.5, 2.5], (12, 3))
    expected = model.predict(rows)
    np.testing.assert_allclose(model.numpy()(rows), expected, rtol=1e-14)
    for row, value in zip(
        rows[np.isfinite(expected)], expected[np.isfinite(expected)], strict=True
    ):
        found = model.sympy().subs({sympy.Symbol(f"x{i}"): x for i, x in enumerate(row)})
        assert float(found) == pytest.approx(value)


@pytest.mark.parametrize("loss", ["mse", "mae", "abs(p - y)**1.5", "max(y - p, 3*(p - y))"])
def test_the_fit_is_scipy_s(loss):
    rng = np.random.default_rng(1)
    x, weights = rng.uniform(0, 3, (600, 1)), rng.exponential(size=600)
    y = 4 * np.exp(-0.7 * x[:, 0]) + 1 + rng.standard_t(3, 600) / 10
    fitting = tuner(x, y, loss, weights)

    def total(p):
        model = fastgp.Population(f"{p[0]}*exp({p[1]}*x0) + {p[2]}")
        return fitting.objective.losses(model, x, y, weights)[0] * weights.sum()

    best = minimize(total, [4, -0.7, 1], method="Nelder-Mead")
    fitted = fitting.fit(fastgp.Population("exp(-0.1*x0)"), iterations=60, tolerance=1e-9)
    scale, offset = (part.item() for part in fitted.lines())
    ours = total([scale, fitted.programs[0].operands[0], offset])
    assert ours == pytest.approx(best.fun, rel=1e-3)
    assert fitted.totals[0] == pytest.approx(ours)


def test_a_hopeless_program_stops_after_its_first_rows():
    x = np.linspace(1, 2, 1024)[np.random.default_rng(0).permutation(1024), None]
    fitted = tuner(x, x[:, 0] ** 2).fit(fastgp.Population(["sin(99*x0)", "x0*x0 + 1e7"]), 1e-6)
    assert (fitted.rows[0], fitted.totals[0], fitted.totals[1] < 1e-6) == (64, np.inf, True)


@pytest.mark.parametrize(
    ("formula", "simple"),
    [
        ("(2*x0 - 6)*(0.5*x1) - (x0 + x0)*(1 + 2) + abs(-4)", "(x0 - 3)*x1 - 6*x0 + 4"),
        ("x0*x1*x0/(x1*x2*x2)", "square(x0/x2)"),
        ("log(exp(x0 + 1)) + sqrt(x1)*sqrt(x1)", "x0 + x1 + 1"),
        ("sin(1.5707963267948966 - x0)", "cos(x0)"),
        ("3*x0 + 3*x1 + 3*x2", "3*(x0 + x1 + x2)"),
    ],
)
def test_simplifying_by_hand(formula, simple):
    assert str(simplified(fastgp.parse(formula), registry.by_opcode)) == simple


def test_simplifying_keeps_the_values_of_random_programs():
    functions = ["add", "sub", "mul", "div", "neg", "square", "sqrt", "exp", "log", "sin", "cos"]
    programs = fastgp.Population(reference.random_programs(3000, [*functions, "tanh", "max"]))
    spans, is_finite = tuner(X).spans(programs)
    is_tame = np.maximum.reduceat(abs(spans).max(axis=1), programs.packed.offsets[:-1]) < 1e3
    assert (is_finite & is_tame).sum() > 300
    for program in programs[is_finite & is_tame]:
        expected, simple = reference.predict(program, X), simplified(program, registry.by_opcode)
        np.testing.assert_allclose(
            reference.predict(simple, X), expected, 1e-6, 1e-7, err_msg=str(program)
        )
