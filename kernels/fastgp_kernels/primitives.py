"""The primitive table. An entry here is all that a new primitive needs.

The interpreter, parser, printer, search, tests and benchmarks all read this table.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from fastgp_kernels import exponentials, trigonometry
from fastgp_kernels.vector import Vector, at_least, at_most, select


class Precedence(IntEnum):
    """How tightly an operator binds, as in Python."""

    CALL = 0  # written as a function, not as an operator
    COMPARISON = 1
    OR = 2
    AND = 3
    SUM = 4
    PRODUCT = 5
    PREFIX = 6
    POWER = 7


@dataclass(frozen=True)
class CorePrimitive:
    name: str
    arity: int
    vector: Callable[..., Vector]
    numpy: Callable[..., Any]
    symbol: str = ""
    precedence: Precedence = Precedence.CALL
    ulps: int = 0  # the largest error, in units in the last place; 0 is NumPy's result exactly
    bulky: bool = False  # too much code to repeat for each kind of operand
    bits: Callable[..., Vector] | None = None  # on truth values packed into integers


def _true(x: Vector) -> Vector:
    return ~x.equals(0)


def _predicate(
    name: str,
    arity: int,
    test: Callable[..., Vector],
    numpy: Callable[..., Any],
    symbol: str = "",
    precedence: Precedence = Precedence.CALL,
    bits: Callable[..., Vector] | None = None,
) -> CorePrimitive:
    """A primitive that gives 1 for true and 0 for false."""
    return CorePrimitive(
        name,
        arity,
        lambda *x: select(test(*x), x[0].like(1), 0),
        lambda *x: numpy(*x).astype(np.result_type(*x)),
        symbol,
        precedence,
        bits=bits,
    )


def _logical(
    name: str,
    arity: int,
    bits: Callable[..., Vector],
    numpy: Callable[..., Any],
    symbol: str = "",
    precedence: Precedence = Precedence.CALL,
) -> CorePrimitive:
    return _predicate(name, arity, lambda *x: bits(*map(_true, x)), numpy, symbol, precedence, bits)


def _keeping_nan(pick: Callable[[Vector, Vector], Vector]) -> Callable[..., Vector]:
    return lambda a, b: select(b.equals(b), pick(a, b), b)


_P = Precedence
PRIMITIVES = (
    CorePrimitive("add", 2, operator.add, np.add, "+", _P.SUM),
    CorePrimitive("sub", 2, operator.sub, np.subtract, "-", _P.SUM),
    CorePrimitive("mul", 2, operator.mul, np.multiply, "*", _P.PRODUCT),
    CorePrimitive("div", 2, operator.truediv, np.divide, "/", _P.PRODUCT),
    CorePrimitive("neg", 1, operator.neg, np.negative, "-", _P.PREFIX),
    CorePrimitive("abs", 1, abs, np.abs),
    CorePrimitive("square", 1, lambda a: a * a, np.square),
    CorePrimitive("sqrt", 1, lambda a: a.call("sqrt"), np.sqrt),
    CorePrimitive("exp", 1, exponentials.exp, np.exp, ulps=2),
    CorePrimitive("log", 1, exponentials.log, np.log, ulps=2),
    CorePrimitive("sin", 1, trigonometry.sin, np.sin, ulps=4),
    CorePrimitive("cos", 1, trigonometry.cos, np.cos, ulps=4),
    CorePrimitive("tan", 1, trigonometry.tan, np.tan, ulps=6),
    CorePrimitive("tanh", 1, exponentials.tanh, np.tanh, ulps=4),
    CorePrimitive("pow", 2, lambda a, b: a.call("pow", b), np.power, "**", _P.POWER, 2, bulky=True),
    CorePrimitive("min", 2, _keeping_nan(at_most), np.minimum),
    CorePrimitive("max", 2, _keeping_nan(at_least), np.maximum),
    _predicate("lt", 2, operator.lt, np.less, "<", _P.COMPARISON),
    _predicate("le", 2, operator.le, np.less_equal, "<=", _P.COMPARISON),
    _predicate("gt", 2, operator.gt, np.greater, ">", _P.COMPARISON),
    _predicate("ge", 2, operator.ge, np.greater_equal, ">=", _P.COMPARISON),
    _predicate("eq", 2, Vector.equals, np.equal, "==", _P.COMPARISON, lambda a, b: ~(a ^ b)),
    _predicate("ne", 2, lambda a, b: ~a.equals(b), np.not_equal, "!=", _P.COMPARISON, operator.xor),
    _logical("and", 2, operator.and_, np.logical_and, "&", _P.AND),
    _logical("or", 2, operator.or_, np.logical_or, "|", _P.OR),
    _logical("xor", 2, operator.xor, np.logical_xor),
    _logical("nand", 2, lambda a, b: ~(a & b), lambda a, b: ~np.logical_and(a, b)),
    _logical("nor", 2, lambda a, b: ~(a | b), lambda a, b: ~np.logical_or(a, b)),
    _logical("not", 1, operator.invert, np.logical_not, "~", _P.PREFIX),
    CorePrimitive(
        "where",
        3,
        lambda c, a, b: select(_true(c), a, b),
        np.where,
        bits=lambda c, a, b: (c & a) | (~c & b),
    ),
    CorePrimitive(
        "pdiv",
        2,
        lambda a, b: select(_true(b), a / b, 1),
        lambda a, b: np.where(b == 0, 1, a / b),
    ),
    CorePrimitive(
        "plog",
        1,
        exponentials.protected_log,
        lambda a: np.where(a == 0, 0, np.log(np.abs(a))),
        ulps=2,
    ),
    CorePrimitive("psqrt", 1, lambda a: abs(a).call("sqrt"), lambda a: np.sqrt(np.abs(a))),
)
