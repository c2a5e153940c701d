"""Vector exp, log and tanh. None of them branches, so special values cost nothing extra."""

import math

import numpy as np

from fastgp_kernels.floats import LN2, format_of
from fastgp_kernels.polynomials import EXP, LOG
from fastgp_kernels.vector import Vector, at_least, at_most, multiply_add, polynomial, select


def _reduce(x: Vector, offset: int) -> tuple[Vector, Vector]:
    """Write x as n * log(2) + r. Returns integers whose low bits hold n + offset, and r."""
    layout = format_of(x)
    shifted = multiply_add(x, float(1 / LN2), layout.shifter + offset)
    n = shifted - (layout.shifter + offset)
    # The first part is short, so that its product with n is exact.
    high, low = layout.split(LN2, (layout.mantissa_bits - 11, layout.mantissa_bits + 1))
    return shifted.bits(), multiply_add(n, -low, multiply_add(n, -high, x))


def _power_of_two(biased_exponent: Vector) -> Vector:
    return (biased_exponent << format_of(biased_exponent).mantissa_bits).from_bits()


def exp(x: Vector) -> Vector:
    layout = format_of(x)
    limit = 1.25 * layout.bias * math.log(2)  # past overflow, and past the last subnormal
    exponent, r = _reduce(at_most(at_least(x, -limit), limit), 2 * layout.bias)
    # Scaling in two steps reaches infinity and the subnormals with correct rounding.
    half = exponent >> 1
    scaled = polynomial(r, (1, 1, *EXP[x.width])) * _power_of_two(half)
    return scaled * _power_of_two(exponent - half)


def tanh(x: Vector) -> Vector:
    size = at_most(abs(x), 20)  # from here on the result rounds to 1
    exponent, r = _reduce(size + size, format_of(x).bias)
    scale = _power_of_two(exponent)
    expm1 = multiply_add(multiply_add(r * r, polynomial(r, EXP[x.width]), r), scale, scale - 1)
    return (expm1 / (expm1 + 2)).call("copysign", x)


def _split_exponent(x: Vector) -> tuple[Vector, Vector]:
    """Write a positive x as 2**n * m, with m between sqrt(1/2) and sqrt(2). Returns n and m."""
    layout = format_of(x)
    shift = layout.mantissa_bits
    subnormal = x < float(np.finfo(layout.dtype).tiny)
    lowest = layout.bits(math.sqrt(0.5))
    bits = select(subnormal, x * 2.0**shift, x).bits() + (layout.bits(1) - lowest)
    # AVX2 cannot convert 64-bit integers, so the exponent is put into a float's low bits.
    biased = ((bits >> shift) | layout.bits(layout.shifter)).from_bits()
    bias = layout.shifter + layout.bias
    n = biased - select(subnormal, x.like(bias + shift), bias)
    return n, ((bits & (2**shift - 1)) + lowest).from_bits()


def log_of_positive(x: Vector) -> Vector:
    """log(x) for x above 0, infinity and NaN."""
    n, m = _split_exponent(x)
    r = m - 1
    s = r / (m + 1)
    z = s * s
    # 2 * s is r - s * r, which keeps the rounding of s out of the leading term.
    log_m = multiply_add(s, multiply_add(z, polynomial(z, LOG[x.width]), -r), r)
    result = multiply_add(n, float(LN2), log_m)
    # The first operand is below any logarithm, unless x is infinite or NaN.
    return at_least(x - float(np.finfo(format_of(x).dtype).max), result)


def log(x: Vector) -> Vector:
    result = select(x.equals(0), x.like(-math.inf), log_of_positive(x))
    return (result.bits() | (x < 0).cast("sext", x.bits().element)).from_bits()  # all ones is NaN
