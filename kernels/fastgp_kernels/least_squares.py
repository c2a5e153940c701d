"""The normal equations of a few columns.

A BLAS call costs more than the whole of one of these, and cannot stop after some of the rows.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from fastgp_kernels.bytecode import Floats
from fastgp_kernels.cpu import REGISTER_BYTES
from fastgp_kernels.execution import address
from fastgp_kernels.jit import helper, intrinsic, subroutine
from fastgp_kernels.machines import FLOAT64
from fastgp_kernels.vector import FLOATS, WORD, Vector, load, multiply_add, scratch_for, store

PANEL = 4 if REGISTER_BYTES == 64 else 3  # so that the sums of a panel squared fit in registers
_RIDGE = 1e-12  # lets columns depend on each other


@intrinsic
def _add_panel(_: Any, left: Any, right: Any, stride: Any, size: Any, out: Any, row: Any) -> Any:
    """Add the products of two panels of columns to a square of `out`. All are in bytes."""

    def generate(_: Any, builder: ir.IRBuilder, __: Any, arguments: Any) -> None:
        left, right, stride, size, out, row = (Vector(builder, word) for word in arguments)
        kind, pairs = FLOAT64.register_type, [divmod(k, PANEL) for k in range(PANEL**2)]
        zero = Vector(builder, kind(None))
        sums = [scratch_for(zero) for _ in pairs]
        for total in sums:
            store(total, zero)
        with cgutils.for_range_slice(builder, WORD(0), size.value, WORD(REGISTER_BYTES)) as (at, _):
            a, b = (
                [load(side + stride * i + Vector(builder, at), kind) for i in range(PANEL)]
                for side in (left, right)
            )
            for total, (i, j) in zip(sums, pairs, strict=True):
                store(total, multiply_add(a[i], b[j], load(total, kind)))
        for total, (i, j) in zip(sums, pairs, strict=True):
            cell = out + row * i + 8 * j
            store(cell, load(cell, FLOATS[64]) + load(total, kind).sum())

    return types.void(*[types.int64] * 6), generate


@subroutine
def add_products(columns: Floats, count: int, rows: int, products: Floats) -> None:
    """The lower triangle. Both arrays have room for a panel beyond `count`."""
    stride, row, first = columns.strides[0], products.strides[0], address(columns)
    for i in range(0, count, PANEL):
        for j in range(0, i + 1, PANEL):
            out = address(products) + i * row + 8 * j
            _add_panel(first + i * stride, first + j * stride, stride, 8 * rows, out, row)


@subroutine
def factorise(
    products: Floats, first: int, end: int, residual: int, damping: float, factor: Floats
) -> float:
    """Cholesky's method on the columns from `first` to `end`. Returns the squares explained.

    The diagonal holds reciprocals. The first two columns, which are linear, are not damped.
    """
    explained = 0.0
    for step in range(first, end + 1):
        i = step if step < end else residual
        squares = 0.0
        for j in range(first, step):
            total = products[i, j]
            for k in range(first, j):
                total -= factor[i, k] * factor[j, k]
            factor[i, j] = total * factor[j, j]
            squares += factor[i, j] ** 2
        if step < end:
            pivot = max(products[i, i] - squares, 0) + products[i, i] * (_RIDGE + damping * (i > 1))
            factor[i, i] = pivot**-0.5 if pivot > 0 else 0
        explained = squares
    return explained


@helper
def solve(factor: Floats, first: int, end: int, residual: int, step: Floats) -> None:
    step[:residual] = 0
    for j in range(end - 1, first - 1, -1):
        total = factor[residual, j]
        for k in range(j + 1, end):
            total -= factor[k, j] * step[k]
        step[j] = total * factor[j, j]


@helper
def variance(factor: Floats, column: int, end: int, scratch: Floats) -> float:
    """That entry of the diagonal of the inverse."""
    total = 0.0
    for i in range(column, end):
        value = 1.0 if i == column else 0.0
        for k in range(column, i):
            value -= factor[i, k] * scratch[k]
        scratch[i] = value * factor[i, i]
        total += scratch[i] ** 2
    return total if factor[column, column] else 1e300
