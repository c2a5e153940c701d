"""Weighted correlations of programs' outputs with a target."""

import math
from typing import Any

from numba import types

from fastgp_kernels.bytecode import Floats
from fastgp_kernels.jit import intrinsic, kernel


@intrinsic
def _plus(_: Any, total: Any, term: Any) -> Any:
    """A sum that LLVM may regroup, and so vectorise. NaN and infinity keep their meaning."""
    signature = types.float64(types.float64, types.float64)
    return signature, lambda _, builder, __, pair: builder.fadd(*pair, flags=("reassoc",))


@kernel
def correlations(targets: Floats, outputs: Floats, weights: Floats, out: Floats) -> None:
    """`targets` has one row, and `weights` one or as many as `outputs`."""
    y = targets[0]
    for program in range(len(out)):
        p, w = outputs[program], weights[min(program, len(weights) - 1)]
        weight = p_sum = y_sum = 0.0
        # Measured from its first value, a constant has exactly no spread.
        for i in range(len(y)):
            weight, y_sum = _plus(weight, w[i]), _plus(y_sum, w[i] * (y[i] - y[0]))
            p_sum = _plus(p_sum, w[i] * (p[i] - p[0]))
        p_mean, y_mean = p[0] + p_sum / weight, y[0] + y_sum / weight
        both = p_squares = y_squares = 0.0
        for i in range(len(y)):
            dp, dy = p[i] - p_mean, y[i] - y_mean
            both, p_squares = _plus(both, w[i] * dp * dy), _plus(p_squares, w[i] * dp * dp)
            y_squares = _plus(y_squares, w[i] * dy * dy)
        out[program] = both / math.sqrt(p_squares * y_squares)
