"""The primitive table. An entry here is all that a new primitive needs.

The interpreter, parser, printer, search, tests and benchmarks all read this table.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from fastgp_kernels import exponentials, spans, trigonometry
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
    # For each argument, g times the derivative, from the value v and the arguments a, b and c.
    slopes: tuple[str, ...] = ()
    span: spans.Span = spans.TRUTH
    sympy: Callable[..., Any] | None = None  # takes the module first; by default, its own name


def _true(x: Vector) -> Vector:
    return ~x.equals(0)


def _predicate(
    name: str,
    arity: int,
    test: Callable[..., Vector],
    numpy: Callable[..., Any],
    sympy: Callable[..., Any],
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
        sympy=lambda s, *x: s.Piecewise((1, sympy(s, *x)), (0, True)),
    )


def _logical(
    name: str,
    arity: int,
    bits: Callable[..., Vector],
    numpy: Callable[..., Any],
    symbol: str = "",
    precedence: Precedence = Precedence.CALL,
) -> CorePrimitive:
    return _predicate(
        name,
        arity,
        lambda *x: bits(*map(_true, x)),
        numpy,
        lambda s, *x: bits(*(s.Ne(value, 0) for value in x)),
        symbol,
        precedence,
        bits,
    )


def _comparison(
    name: str,
    test: Callable[..., Vector],
    numpy: Callable[..., Any],
    symbol: str,
    bits: Callable[..., Vector] | None = None,
) -> CorePrimitive:
    def sympy(s: Any, a: Any, b: Any) -> Any:
        return s.Rel(a, b, symbol)

    return _predicate(name, 2, test, numpy, sympy, symbol, Precedence.COMPARISON, bits)


def _keeping_nan(pick: Callable[[Vector, Vector], Vector]) -> Callable[..., Vector]:
    return lambda a, b: select(b.equals(b), pick(a, b), b)


_P = Precedence
PRIMITIVES = (
    CorePrimitive(
        "add", 2, operator.add, np.add, "+", _P.SUM,
        slopes=("g", "g"), span=("al + bl", "ah + bh"), sympy=lambda s, a, b: a + b,
    ),
    CorePrimitive(
        "sub", 2, operator.sub, np.subtract, "-", _P.SUM,
        slopes=("g", "-g"), span=("al - bh", "ah - bl"), sympy=lambda s, a, b: a - b,
    ),
    CorePrimitive(
        "mul", 2, operator.mul, np.multiply, "*", _P.PRODUCT,
        slopes=("g*b", "g*a"), span=spans.at_corners("{}*{}"), sympy=lambda s, a, b: a * b,
    ),
    CorePrimitive(
        "div", 2, operator.truediv, np.divide, "/", _P.PRODUCT,
        slopes=("g/b", "-(g*v/b)"), span=spans.QUOTIENT, sympy=lambda s, a, b: a / b,
    ),
    CorePrimitive(
        "neg", 1, operator.neg, np.negative, "-", _P.PREFIX,
        slopes=("-g",), span=("-ah", "-al"), sympy=lambda s, a: -a,
    ),
    CorePrimitive(
        "abs", 1, abs, np.abs,
        slopes=("where(a < 0, -g, g)",), span=spans.of_size(""), sympy=lambda s, a: s.Abs(a),
    ),
    CorePrimitive(
        "square", 1, lambda a: a * a, np.square,
        slopes=("g*a*2",), span=spans.of_size("square"), sympy=lambda s, a: a**2,
    ),
    CorePrimitive(
        "sqrt", 1, lambda a: a.call("sqrt"), np.sqrt,
        slopes=("g*pdiv(0.5, v)",), span=spans.rising("sqrt"),
    ),
    CorePrimitive(
        "exp", 1, exponentials.exp, np.exp, ulps=2, slopes=("g*v",), span=spans.rising("exp")
    ),
    CorePrimitive(
        "log", 1, exponentials.log, np.log, ulps=2, slopes=("g/a",), span=spans.rising("log")
    ),
    CorePrimitive(
        "sin", 1, trigonometry.sin, np.sin, ulps=4,
        slopes=("g*cos(a)",), span=spans.wave("sin", "cos({})"),
    ),
    CorePrimitive(
        "cos", 1, trigonometry.cos, np.cos, ulps=4,
        slopes=("-(g*sin(a))",), span=spans.wave("cos", "-sin({})"),
    ),
    CorePrimitive(
        "tan", 1, trigonometry.tan, np.tan, ulps=6, slopes=("(v*v + 1)*g",), span=spans.TANGENT
    ),
    CorePrimitive(
        "tanh", 1, exponentials.tanh, np.tanh, ulps=4,
        slopes=("(1 - v*v)*g",), span=spans.rising("tanh"),
    ),
    CorePrimitive(
        "pow", 2, lambda a, b: a.call("pow", b), np.power, "**", _P.POWER, 2, bulky=True,
        slopes=("pdiv(v, a)*b*g", "plog(a)*v*g"), span=spans.POWER, sympy=lambda s, a, b: a**b,
    ),
    CorePrimitive(
        "min", 2, _keeping_nan(at_most), np.minimum,
        slopes=("(a <= b)*g", "(a > b)*g"), span=("min(al, bl)", "min(ah, bh)"),
        sympy=lambda s, a, b: s.Min(a, b),
    ),
    CorePrimitive(
        "max", 2, _keeping_nan(at_least), np.maximum,
        slopes=("(a >= b)*g", "(a < b)*g"), span=("max(al, bl)", "max(ah, bh)"),
        sympy=lambda s, a, b: s.Max(a, b),
    ),
    _comparison("lt", operator.lt, np.less, "<"),
    _comparison("le", operator.le, np.less_equal, "<="),
    _comparison("gt", operator.gt, np.greater, ">"),
    _comparison("ge", operator.ge, np.greater_equal, ">="),
    _comparison("eq", Vector.equals, np.equal, "==", lambda a, b: ~(a ^ b)),
    _comparison("ne", lambda a, b: ~a.equals(b), np.not_equal, "!=", operator.xor),
    _logical("and", 2, operator.and_, np.logical_and, "&", _P.AND),
    _logical("or", 2, operator.or_, np.logical_or, "|", _P.OR),
    _logical("xor", 2, operator.xor, np.logical_xor),
    _logical("nand", 2, lambda a, b: ~(a & b), lambda a, b: ~np.logical_and(a, b)),
    _logical("nor", 2, lambda a, b: ~(a | b), lambda a, b: ~np.logical_or(a, b)),
    _logical("not", 1, operator.invert, np.logical_not, "~", _P.PREFIX),
    CorePrimitive(
        "where", 3, lambda c, a, b: select(_true(c), a, b), np.where,
        bits=lambda c, a, b: (c & a) | (~c & b),
        slopes=("0", "where(a, g, 0)", "where(a, 0, g)"), span=("min(bl, cl)", "max(bh, ch)"),
        sympy=lambda s, c, a, b: s.Piecewise((a, s.Ne(c, 0)), (b, True)),
    ),
    CorePrimitive(
        "pdiv", 2,
        lambda a, b: select(_true(b), a / b, 1),
        lambda a, b: np.where(b == 0, 1, a / b),
        slopes=("where(b, g/b, 0)", "where(b, -(g*v/b), 0)"), span=spans.QUOTIENT,
        sympy=lambda s, a, b: s.Piecewise((1, s.Eq(b, 0)), (a / b, True)),
    ),
    CorePrimitive(
        "plog", 1, exponentials.protected_log,
        lambda a: np.where(a == 0, 0, np.log(np.abs(a))), ulps=2,
        slopes=("where(a, g/a, 0)",), span=spans.of_size("log"),
        sympy=lambda s, a: s.Piecewise((0, s.Eq(a, 0)), (s.log(s.Abs(a)), True)),
    ),
    CorePrimitive(
        "psqrt", 1, lambda a: abs(a).call("sqrt"), lambda a: np.sqrt(np.abs(a)),
        slopes=("pdiv(v, a)*g*0.5",), span=spans.of_size("sqrt"),
        sympy=lambda s, a: s.sqrt(s.Abs(a)),
    ),
)  # fmt: skip
