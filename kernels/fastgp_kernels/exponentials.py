"""Vector exp, log and tanh.

They use the divider, which works beside the multipliers and shortens the polynomials.
"""

import math

from fastgp_kernels.floats import LN2, format_of
from fastgp_kernels.polynomials import EXP, LOG
from fastgp_kernels.vector import (
    Vector,
    any_above,
    at_least,
    at_most,
    choose,
    multiply_add,
    polynomial,
    select,
)


def _split_exp(x: Vector, offset: int) -> tuple[Vector, Vector]:
    """Write exp(x) as 2**n * (1 + f). Returns integers whose low bits hold n + offset, and f."""
    layout = format_of(x)
    shifted = multiply_add(x, float(1 / LN2), layout.shifter + offset)
    n = shifted - (layout.shifter + offset)
    # The first part is short, so that its product with n is exact.
    high, low = layout.split(LN2, (layout.mantissa_bits - 11, layout.mantissa_bits + 1))
    r = multiply_add(n, -low, multiply_add(n, -high, x))
    z = r * r
    return shifted.bits(), (r + r) / multiply_add(z, polynomial(z, EXP[x.width]), 2 - r)


def _power_of_two(biased_exponent: Vector) -> Vector:
    return (biased_exponent << format_of(biased_exponent).mantissa_bits).from_bits()


def _exp_of_any(x: Vector) -> Vector:
    layout = format_of(x)
    limit = 1.25 * layout.bias * math.log(2)  # past overflow, and past the last subnormal
    exponent, f = _split_exp(at_most(at_least(x, -limit), limit), 2 * layout.bias)
    # Scaling in two steps reaches infinity and the subnormals with correct rounding.
    half = exponent >> 1
    scale = _power_of_two(half)
    return multiply_add(f, scale, scale) * _power_of_two(exponent - half)


def _exp_of_moderate(x: Vector) -> Vector:
    exponent, f = _split_exp(x, format_of(x).bias)
    scale = _power_of_two(exponent)
    return multiply_add(f, scale, scale)


def exp(x: Vector) -> Vector:
    return choose(
        any_above(abs(x), (format_of(x).bias - 2) * math.log(2)),
        lambda: x.one_by_one(_exp_of_any),
        lambda: x.one_by_one(_exp_of_moderate),
    )


def _tanh(x: Vector) -> Vector:
    size = at_most(abs(x), 20)  # from here on the result rounds to 1
    exponent, f = _split_exp(size + size, format_of(x).bias)
    scale = _power_of_two(exponent)
    expm1 = multiply_add(f, scale, scale - 1)
    return (expm1 / (expm1 + 2)).call("copysign", x)


def tanh(x: Vector) -> Vector:
    return x.one_by_one(_tanh)


def _log_of_normal(x: Vector, scaled_by: Vector | int = 0) -> Vector:
    """log(x / 2**scaled_by), for a positive x that is not subnormal, or for NaN."""
    layout = format_of(x)
    shift, lowest = layout.mantissa_bits, layout.bits(math.sqrt(0.5))
    # Write x as 2**n * m, with m between sqrt(1/2) and sqrt(2).
    bits = x.bits() + (layout.bits(1) - lowest)
    m = ((bits & (2**shift - 1)) + lowest).from_bits()
    # AVX2 cannot convert 64-bit integers, so the exponent is put into a float's low bits.
    biased = ((bits >> shift) | layout.bits(layout.shifter)).from_bits()
    n = biased - (scaled_by + layout.shifter + layout.bias)
    r = m - 1
    s = r / (m + 1)
    z = s * s
    # 2 * s is r - s * r, which keeps the rounding of s out of the leading term.
    log_m = multiply_add(s, multiply_add(z, polynomial(z, LOG[x.width]), -r), r)
    # The first operand is below any logarithm, unless x is infinite or NaN.
    return at_least(x - layout.largest, multiply_add(n, float(LN2), log_m))


def _log_of_signed(x: Vector, scaled_by: Vector | int = 0) -> Vector:
    all_ones_if_negative = (x.bits() < 0).cast("sext", x.bits().element)  # which is a NaN
    return (_log_of_normal(x, scaled_by).bits() | all_ones_if_negative).from_bits()


def log(x: Vector, at_zero: float = -math.inf, signed: bool = True) -> Vector:
    layout = format_of(x)
    of_normal = _log_of_signed if signed else _log_of_normal

    def of_any(x: Vector) -> Vector:
        shift, small = layout.mantissa_bits, x < layout.smallest_normal
        result = of_normal(select(small, x * 2.0**shift, x), select(small, x.like(shift), 0))
        return select(x.equals(0), x.like(at_zero), result)

    return choose(
        any_above(-abs(x), -layout.smallest_normal),
        lambda: x.one_by_one(of_any),
        lambda: x.one_by_one(of_normal),
    )


def protected_log(x: Vector) -> Vector:
    return log(abs(x), at_zero=0, signed=False)
