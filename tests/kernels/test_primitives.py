"""Every entry of the primitive table, in every form that the interpreter has for it."""

from itertools import product

import mpmath
import numpy as np
import pytest

import fastgp
from fastgp_kernels.primitives import PRIMITIVES

by_name = pytest.mark.parametrize("entry", PRIMITIVES, ids=lambda entry: entry.name)


def edge_values(dtype):
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny / 3, info.tiny, 1e-9, 0.5, 1, 2, 3, 88.5, 100]
    sizes += [709.5, 720, 1e6, 1e22, info.max, np.inf, np.nan]
    return np.array([sign * size for size in sizes for sign in (1, -1)], dtype)


def sweep(dtype, count):
    rng = np.random.default_rng(0)
    any_bits = np.frombuffer(rng.bytes(count * np.dtype(dtype).itemsize), dtype)
    parts = [
        any_bits[np.isfinite(any_bits)],
        rng.uniform(-4, 4, count),
        rng.uniform(-110, 110, count),
        rng.uniform(-750, 750, count),
        2 ** rng.uniform(10, 50, count),
        rng.integers(1, 2**20, count) * (np.pi / 2),  # where range reduction cancels most
    ]
    return np.concatenate(parts).astype(dtype)


def apply(name, columns):
    """NaN is refused in X, so it is put back from a second column."""
    X = np.column_stack([np.where(np.isnan(columns), 0, columns), np.isnan(columns)])
    arity = columns.shape[1]
    arguments = [f"where(x{i + arity}, nan, x{i})" for i in range(arity)]
    return fastgp.Evaluator(X, dtype=columns.dtype).predict(f"{name}({', '.join(arguments)})")[0]


@np.errstate(all="ignore")
def assert_within_ulps(actual, exact, ulps):
    rounded = exact.astype(actual.dtype)
    special = ~np.isfinite(rounded) | (exact == 0)
    np.testing.assert_array_equal(actual[special], rounded[special])
    unit = np.spacing(np.nextafter(abs(rounded), 0))
    assert (abs(actual - (exact if ulps else rounded)) <= ulps * unit)[~special].all()


@by_name
@np.errstate(all="ignore")
def test_agrees_with_numpy(entry, dtype):
    values, rng = sweep(dtype, 5000), np.random.default_rng(1)
    edges = np.array(list(product(edge_values(dtype), repeat=entry.arity)))
    columns = np.vstack([edges, rng.choice(values, (len(values), entry.arity))])
    # In float64, NumPy's own result can be a unit out.
    wide, allowance = ("float64", dtype == "float64") if entry.ulps else (dtype, 0)
    expected, actual = entry.numpy(*columns.astype(wide).T), apply(entry.name, columns)
    assert_within_ulps(actual, expected, entry.ulps + allowance)
    zero = (expected == 0) & ~((columns == 0).all(axis=1) & (entry.name in ("min", "max")))
    np.testing.assert_array_equal(np.signbit(actual[zero]), np.signbit(expected[zero]))


@pytest.mark.parametrize(
    ("name", "ulps"), [("exp", 2), ("log", 2), ("sin", 4), ("cos", 4), ("tanh", 4)]
)
def test_float64_error_against_exact_arithmetic(name, ulps):
    nearest_to_a_quarter_turn = 6381956970095103 * 2.0**797
    x = np.append(sweep("float64", 500), nearest_to_a_quarter_turn)
    x = {"log": abs(x), "exp": x[(x > -750) & (x < 709)]}.get(name, x)
    with mpmath.workprec(120):
        for argument, actual in zip(x.tolist(), apply(name, x[:, None]).tolist(), strict=True):
            exact = getattr(mpmath, name)(argument)
            assert abs(actual - exact) <= ulps * np.spacing(abs(float(exact))), argument


@by_name
def test_result_does_not_depend_on_where_arguments_come_from(entry, dtype):
    values = [1.5, -0.75, 2.25][: entry.arity]
    places = [(f"x{i}", f"({value})", f"(x{i}*1)") for i, value in enumerate(values)]
    # The product in front is live throughout, and must survive.
    formulas = [f"x0*x0 - {entry.name}({', '.join(chosen)})" for chosen in product(*places)]
    outputs = fastgp.Evaluator([values], dtype=dtype).predict(formulas)
    assert len(np.unique(outputs)) == 1
    assert outputs[0, 0] == pytest.approx(2.25 - entry.numpy(*np.array(values)), abs=1e-5)


@pytest.mark.parametrize("entry", [e for e in PRIMITIVES if e.ulps and e.arity == 1])
def test_result_does_not_depend_on_neighbouring_rows(entry, dtype):
    x = np.random.default_rng(2).uniform(-80, 80, (1000, 1)).astype(dtype)
    for neighbour in (0, 1e30, np.inf, np.pi / 2):
        mixed = x.copy()
        mixed[::2] = neighbour
        np.testing.assert_array_equal(apply(entry.name, mixed)[1::2], apply(entry.name, x)[1::2])


def test_sine_never_exceeds_one(dtype):
    offsets = np.linspace(-30, 30, 100_001)[:, None] * np.finfo(dtype).eps ** 0.5
    evaluator = fastgp.Evaluator(np.hstack([offsets, offsets + np.pi / 2]), dtype=dtype)
    assert abs(evaluator.predict(["cos(x0)", "sin(x1)", "sin(-x1)"])).max() == 1


@pytest.mark.parametrize(
    ("formula", "value"),
    {
        "cos(0)": 1,
        "sin(1.5707963267948966)": 1,
        "exp(0)": 1,
        "log(1)": 0,
        "tanh(50)": 1,
        "3**2": 9,
        "(-2)**3": -8,
        "pdiv(5, 0)": 1,
        "pdiv(5, 2)": 2.5,
        "plog(0)": 0,
        "plog(-1)": 0,
        "psqrt(-4)": 2,
        "1/0": np.inf,
        "sqrt(-1)": np.nan,
        "max(1, nan)": np.nan,
        "(nan < 1) + (nan != nan)": 1,
        "where(nan, 2, 3)": 2,
        "(2 & -1) + (0 | 0) + xor(1, 0) + ~5": 2,
    }.items(),
)
def test_values_worked_out_by_hand(formula, value, dtype):
    np.testing.assert_equal(fastgp.Evaluator([[0]], dtype=dtype).predict(formula).item(), value)
