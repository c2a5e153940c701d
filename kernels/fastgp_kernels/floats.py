"""The layout of IEEE floats, and constants split across several of them."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from fastgp_kernels.vector import Vector


@dataclass(frozen=True)
class Format:
    dtype: type[np.floating]
    mantissa_bits: int
    bias: int

    @property
    def shifter(self) -> float:
        """Adding this rounds a small number to an integer, and puts that in the lowest bits."""
        return 1.5 * 2.0**self.mantissa_bits

    @property
    def largest(self) -> float:
        return float(np.finfo(self.dtype).max)

    @property
    def smallest_normal(self) -> float:
        return float(np.finfo(self.dtype).tiny)

    def bits(self, value: float) -> int:
        return int.from_bytes(self.dtype(value).tobytes(), "little")

    def split(self, value: Fraction, widths: tuple[int, ...]) -> list[float]:
        """Positive floats that sum to nearly `value`, each with so many significant bits."""
        parts = []
        for width in widths:
            unit = Fraction(2) ** (int(np.frexp(float(value))[1]) - width)
            parts.append(float(value // unit * unit))
            value %= unit
        return parts


FORMATS = {32: Format(np.float32, 23, 127), 64: Format(np.float64, 52, 1023)}


def format_of(x: Vector) -> Format:
    return FORMATS[x.width]


def _arctangent_series(n: int, sign: int) -> Fraction:
    """atan(1 / n) for a sign of -1 and atanh(1 / n) for +1, to 1,300 bits."""
    one = 1 << 1320
    return Fraction(
        sum(sign**k * (one // n ** (2 * k + 1) // (2 * k + 1)) for k in range(420)), one
    )


PI = 16 * _arctangent_series(5, -1) - 4 * _arctangent_series(239, -1)  # Machin's formula
LN2 = 2 * _arctangent_series(3, +1)
