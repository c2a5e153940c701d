import itertools
import math
import operator
import random
from functools import partial
from math import sqrt

import numpy as np
import pytest

from fastgp.hosts.evaluator import HostEvaluator
from fastgp.hosts.in_python import failed
from fastgp.hosts.library import Library, Tokens
from fastgp.programs.tokens import in_postfix, token
from fastgp.translation.kinds import Form, Kind
from fastgp_kernels.tokens import FIRST_FUNCTION

LIMIT = 0.25
EDGES = [0.0, 1e-9, 1e-6, 0.001, LIMIT, 0.5, 1, 2, 3, 100, 710, 1e200, math.inf]
EDGES += [-value for value in EDGES]


def try_division(a, b):
    try:
        return a / b
    except ZeroDivisionError:
        return 1


def threshold_division(a, b, fallback=7.5):
    if abs(b) < LIMIT:
        return fallback
    return a / b


def careful_exp(a):
    try:
        return math.exp(a)
    except OverflowError:
        return float("inf")


def catches_the_wrong_error(a):
    try:
        return math.log(a)
    except ZeroDivisionError:
        return 0


def catches_everything(a, b):
    try:
        return sqrt(a) / b
    except:  # noqa: E722
        return -1.0


def horner(a):
    total = 0
    for coefficient in (1, -2, 3):
        total *= a
        total += coefficient
    return total


def raises_by_itself(a):
    if a > 2:
        raise ValueError
    return a


def masked_division(a, b):
    with np.errstate(divide="ignore", invalid="ignore"):
        quotient = np.divide(a, b)
    if isinstance(quotient, np.ndarray):
        quotient[np.isinf(quotient)] = 1
        quotient[np.isnan(quotient)] = 1
    elif np.isinf(quotient) or np.isnan(quotient):
        quotient = 1
    return quotient


def scaled_by(factor):
    return lambda a: factor * try_division(1, a)


ON_ROWS = [
    *(operator.add, operator.truediv, operator.neg, operator.lt, operator.not_, abs),
    *(math.sin, math.tan, math.tanh, math.exp, math.sqrt, math.log10, math.fabs, math.pow),
    *(try_division, threshold_division, careful_exp, catches_the_wrong_error, catches_everything),
    *(horner, raises_by_itself, scaled_by(3), partial(threshold_division, fallback=0)),
    lambda a, b: max(a, b),
    lambda a, b, c: b if a else c,
    lambda a, b: a and b,
    lambda a: math.log(abs(a)) if a != 0 else 0.0,
    lambda a: a**2,
    lambda a: a**-3,
    lambda a, b: abs(a) ** b,
    lambda a: 1 / (1 + math.exp(-a)),
    lambda a: float(0 < a <= 1),
    lambda a, b: np.where(b == 0, 1, a / b),  # raises before it chooses
    lambda a: math.sin(a - a),
]
ON_EITHER = [
    *(np.subtract, np.divide, np.log, np.maximum, np.sign, masked_division),
    lambda a, b: np.where(np.abs(b) > 0.001, np.divide(a, b), 1.0),
    lambda a, b: np.float64(a) / b,
    lambda a, b: np.isclose(a, b, rtol=0.5),
    lambda a: np.exp(np.clip(a, -50, 50)),
    lambda a, b: np.nan_to_num(np.divide(a, b), nan=3),
    lambda a, b: np.add(np.greater(a, 0), np.less(b, 1)),
]
ON_ARRAYS = [
    np.power,
    lambda a: a**0.5,
    lambda a, b: np.where(np.isclose(b, 0), 1.0, np.asarray(a, dtype=np.float64) / b),
    try_division,
    lambda a, b: np.divide(a, b, out=np.ones_like(a), where=b != 0),
    lambda a, b: ((a > 1) & ~(b > 2)).astype(float) - 0.5,
]


def compare(function, on_rows):
    arity = getattr(function, "nin", None) or next(
        n for n in (1, 2, 3) if not _raises_type_error(function, n, on_rows)
    )
    X = np.array(list(itertools.product(EDGES, repeat=arity)), float)
    library = Library(on_rows)
    symbol = library.add(function)
    tokens = [token(symbol, arity), *(token(0, column) for column in range(arity))]
    evaluator = HostEvaluator(library, X)
    (ours,) = evaluator.outputs(Tokens(in_postfix(tokens, [len(tokens)], FIRST_FUNCTION))).values
    with np.errstate(all="ignore"):
        expected = [_on_a_row(function, row) for row in X.tolist()] if on_rows else function(*X.T)
    assert failed(ours).tolist() == [value is None for value in expected]
    np.testing.assert_allclose(ours, np.array(expected, float), rtol=2e-15)
    return library.path(symbol, evaluator.column_kinds)


def _raises_type_error(function, arity, on_rows):
    try:
        function(*(1.0 if on_rows else np.ones(2) for _ in range(arity)))
    except TypeError:
        return True
    return False


def _on_a_row(function, row):
    try:
        return float(function(*row))
    except Exception:
        return None


@pytest.mark.parametrize("function", ON_ROWS + ON_EITHER)
def test_a_translation_does_what_the_function_does_on_a_row(function):
    path = compare(function, on_rows=True)
    assert path.route != "python", path


@pytest.mark.parametrize("function", ON_ARRAYS + ON_EITHER)
def test_a_translation_does_what_the_function_does_on_columns(function):
    path = compare(function, on_rows=False)
    assert path.route != "python", path


TABLE = [3.0]


def swallows_our_refusal(a):
    try:
        return math.floor(a)
    except BaseException:
        return 0


def halves(a):
    while 1 < abs(a) < math.inf:
        a /= 2
    return a


def factorial(a):
    return a * factorial(a - 1) if 1 < a < 5 else 1


@pytest.mark.parametrize(
    ("function", "on_rows", "reason"),
    [
        (math.atan, True, "uses math.atan"),
        (operator.mod, True, "uses mod"),
        (operator.pow, True, "may be complex"),
        (swallows_our_refusal, True, "uses math.floor"),
        (halves, True, "too many branches"),
        (factorial, True, "recursive"),
        (lambda a: a * TABLE[0], True, "uses TABLE"),
        (lambda a: a + 0 * random.random(), True, "uses random"),
        (lambda a: 1.0 if type(a) is float else 2.0, True, "uses type"),
        (lambda a: a - np.mean(a), False, "uses numpy.mean"),
        (lambda a: a - a.max(), False, "attribute max"),
        (lambda a: a[::-1], False, "uses getitem"),
        (np.arctan, False, "uses np.arctan"),
    ],
)
def test_anything_else_is_called_as_it_is(function, on_rows, reason):
    route, detail = compare(function, on_rows)
    assert route == "python"
    assert reason in detail


@pytest.mark.parametrize(
    ("function", "path"),
    [
        (try_division, ("built in", "pdiv")),
        (lambda a, b: a / b if b != 0 else 1.0, ("built in", "pdiv")),
        (lambda a, b: b - a, ("translated", "b - a")),
        (threshold_division, ("translated", "where(abs(b) < 0.25, 7.5, a/b)")),
    ],
)
def test_translations_are_short(function, path):
    library = Library(on_rows=True)
    assert library.path(library.add(function), [Kind(Form.PYTHON)] * 2) == path
