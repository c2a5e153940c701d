"""Rules of interval arithmetic for the primitive table, each a formula for the low and high end.

An argument `a` lies between `al` and `ah`. NaN says that there may be a pole, or no value.
"""

from typing import TypeAlias

Span: TypeAlias = tuple[str, str]
TRUTH: Span = "0", "1"
_PI = "3.141592653589793"


def hull(*values: str) -> Span:
    low = high = values[0]
    for value in values[1:]:
        low, high = f"min({low}, {value})", f"max({high}, {value})"
    return low, high


def at_corners(form: str) -> Span:
    """For a function of two arguments that only rises or only falls with each."""
    return hull(*(form.format(a, b) for a in ("al", "ah") for b in ("bl", "bh")))


def rising(name: str) -> Span:
    return f"{name}(al)", f"{name}(ah)"


def of_size(name: str) -> Span:
    """For a function that rises with the size of its argument."""
    return f"{name}(max(max(al, -ah), 0))", f"{name}(max(-al, ah))"


def provided(condition: str, span: Span) -> Span:
    return f"where({condition}, {span[0]}, nan)", span[1]


def wave(name: str, slope: str) -> Span:
    """Within half a period, it has turned if its slope has changed sign."""
    (low, high), first, last = hull(*rising(name)), slope.format("al"), slope.format("ah")
    is_long = f"(ah - al > {_PI})"
    return (
        f"where({is_long} | (({first} < 0) & ({last} > 0)), -1, {low})",
        f"where({is_long} | (({first} > 0) & ({last} < 0)), 1, {high})",
    )


QUOTIENT = provided("(bl > 0) | (bh < 0)", at_corners("{}/{}"))
TANGENT = provided(f"(ah - al < {_PI}) & (cos(al)*cos(ah) > 0)", rising("tan"))
POWER = provided("al >= 0", at_corners("pow({}, {})"))
