"""Trees of primitives, kept simple as they are built."""

from __future__ import annotations

import math
from typing import NamedTuple

_TRUTHS = {"0.0", "1.0", "lt", "le", "gt", "ge", "eq", "ne", "and", "or", "xor", "not"}


class Expression(NamedTuple):
    name: str  # of a primitive or an argument, or a number as text
    arguments: tuple[Expression, ...] = ()
    size: int = 1

    def __str__(self) -> str:
        return (
            f"{self.name}({', '.join(map(str, self.arguments))})" if self.arguments else self.name
        )

    def replaced(self, old: Expression, new: Expression) -> Expression:
        if self == old:
            return new
        return call(self.name, *(argument.replaced(old, new) for argument in self.arguments))


def number(value: float) -> Expression:
    return Expression(repr(float(value)))


ZERO, ONE, INFINITY = number(0), number(1), number(math.inf)


def call(name: str, *arguments: Expression) -> Expression:
    return Expression(name, arguments, 1 + sum(argument.size for argument in arguments))


def is_infinite(x: Expression) -> Expression:
    return call("eq", call("abs", x), INFINITY)


def is_finite(x: Expression) -> Expression:
    return call("lt", call("abs", x), INFINITY)


def is_nan(x: Expression) -> Expression:
    return call("ne", x, x)


def plain(condition: Expression) -> tuple[Expression, bool]:
    """What a condition tests for being other than 0, and whether it then holds."""
    match condition:
        case ("not", (inner,), _):
            tested, holds = plain(inner)
            return tested, not holds
        case ("eq" | "ne" as name, (inner, ("0.0", _, _)), _):
            tested, holds = plain(inner)
            return tested, holds == (name == "ne")
    return condition, True


def where(condition: Expression, if_true: Expression, if_false: Expression) -> Expression:
    tested, holds = plain(condition)
    if not holds:
        if_true, if_false = if_false, if_true
    if if_true == if_false:
        return if_true
    if if_false == ONE and if_true.name == "div" and if_true.arguments[1] == tested:
        return call("pdiv", *if_true.arguments)
    if (if_true, if_false) == (ONE, ZERO):
        return tested if tested.name in _TRUTHS else call("ne", tested, ZERO)
    if (if_true, if_false) == (ZERO, ONE):
        return call("not", tested)
    return call("where", tested, if_true, if_false)
