"""Vector sin, cos and tan, accurate for arguments of any size.

An argument is reduced to an angle within a quarter turn of 0 that has the wanted sine. Three
multiply-adds do that for ordinary arguments (Cody and Waite). Huge ones are redone one lane at
a time in integers (Payne and Hanek), so a lane's result never depends on its neighbours.
"""

import math
from fractions import Fraction
from functools import partial

from llvmlite import ir
from numba.core import cgutils

from fastgp_kernels.floats import PI, format_of
from fastgp_kernels.polynomials import SIN
from fastgp_kernels.vector import (
    Merge,
    Vector,
    any_above,
    at_least,
    at_most,
    choose,
    exact_multiply_add,
    load,
    multiply_add,
    polynomial,
    scratch_for,
    store,
)

_HUGE = {32: 2.0**18, 64: 2.0**40}
_NEAR_PEAK = {32: math.pi / 2 - 1e-3, 64: math.pi / 2 - 1e-7}
_WINDOW_BITS = 192


def _reduce_ordinary(x: Vector, cosine: bool) -> Vector:
    layout = format_of(x)
    if cosine:  # cos(x) = sin(x + pi / 2)
        shifted = multiply_add(x, float(1 / PI), 0.5) + layout.shifter
        half_turns = (shifted - layout.shifter) - 0.5
    else:
        shifted = multiply_add(x, float(1 / PI), layout.shifter)
        half_turns = shifted - layout.shifter
    for part in layout.split(PI, (layout.mantissa_bits + 1,) * 3):
        x = exact_multiply_add(half_turns, -part, x)
    odd = shifted.bits() << (x.width - 1)
    return (x.bits() ^ odd).from_bits()


def _inverse_pi_window(index: Vector) -> Vector:
    """The bits of 1 / pi that matter to a float64 whose biased exponent is 8 * index.

    Its integer mantissa times these, wrapping round, is its fraction of a whole turn.
    """
    window = ir.IntType(_WINDOW_BITS)
    inverse = int(2**1280 / PI)
    windows = [
        (inverse >> (1280 - (exponent - 1075) - (_WINDOW_BITS - 1))) % 2**_WINDOW_BITS
        for exponent in range(1024, 2048, 8)
    ]
    builder = index.builder
    table = builder.module.globals.get("inverse_pi") or cgutils.global_constant(
        builder, "inverse_pi", ir.ArrayType(window, len(windows))(windows)
    )
    entry = builder.gep(table, [ir.IntType(32)(0), (index - 1024 // 8).value])
    return Vector(builder, builder.load(entry))


def _reduce_huge(x: Vector, cosine: bool) -> Vector:
    """The reduced angle of one finite float64 whose size is at least 2."""
    bits = abs(x).bits()
    exponent = bits >> 52
    mantissa = ((bits & (2**52 - 1)) | 2**52) << (exponent & 7)
    product = mantissa.to_integer(_WINDOW_BITS) * _inverse_pi_window(exponent >> 3)
    turn = (product >> (_WINDOW_BITS - 128)).to_integer(128) + (2**126 if cosine else 0)
    # Dropping the top bit leaves a signed fraction of half a turn.
    high, low = ((turn >> 63).to_integer(64), turn.to_integer(64) & (2**63 - 1))
    rest, unit = high.to_float(64), PI / 2**64
    small = multiply_add(
        low.to_float(64), float(unit / 2**63), rest * float(unit - Fraction(float(unit)))
    )
    angle = multiply_add(rest, float(unit), small)
    odd = (turn >> 64).to_integer(64) + 2**62
    flip = odd if cosine else odd ^ x.bits()
    return (angle.bits() ^ (flip & 2**63)).from_bits()


def _reduce_mixed(x: Vector, cosine: bool) -> Vector:
    builder = x.builder
    arguments, angles = scratch_for(x), scratch_for(x)
    store(arguments, x)
    store(angles, x.one_by_one(partial(_reduce_ordinary, cosine=cosine)))
    huge = ((abs(x) > _HUGE[x.width]) & (abs(x) < math.inf)).lane_mask()

    before, loop = builder.block, builder.append_basic_block("huge_lanes")
    builder.branch(loop)
    builder.position_at_end(loop)
    pending = Merge(builder, huge)
    pending.arrive(huge, before)
    with builder.if_then((~pending.equals(0)).value):
        lane = pending.map(lambda mask: builder.cttz(mask, ir.IntType(1)(1)))
        offset = lane.to_integer(64) * (x.width // 8)
        angle = _reduce_huge(load(arguments + offset, x.element).to_float(64), cosine)
        store(angles + offset, angle.to_float(x.width))
        pending.arrive(pending & (pending - 1), builder.block)
        builder.branch(loop)
    return load(angles, x.type, len(x.registers))


def _sine_of_reduced(angle: Vector) -> Vector:
    square = angle * angle
    sine = angle.one_by_one(lambda r: r * polynomial(r * r, (1, *SIN[r.width])))
    # At its peak the sine can round to just past 1, which would turn sqrt(1 - sin(x)) into NaN.
    return choose(
        any_above(square, _NEAR_PEAK[angle.width] ** 2),
        lambda: at_most(at_least(sine, -1), 1),
        lambda: sine,
    )


def _sine(x: Vector, cosine: bool) -> Vector:
    return choose(
        any_above(abs(x), _HUGE[x.width]),
        lambda: _sine_of_reduced(_reduce_mixed(x, cosine)),
        lambda: _sine_of_reduced(x.one_by_one(partial(_reduce_ordinary, cosine=cosine))),
    )


def sin(x: Vector) -> Vector:
    return _sine(x, cosine=False)


def cos(x: Vector) -> Vector:
    return _sine(x, cosine=True)


def tan(x: Vector) -> Vector:
    return sin(x) / cos(x)
