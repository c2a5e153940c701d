"""Write fastgp_kernels/polynomials.py: `uv run python kernels/fit_polynomials.py`.

Each polynomial minimises the largest relative error of the function that it is part of, by
Lawson's reweighted least squares. Coefficients are rounded one at a time, lowest first, and the
rest are fitted again to make up for the rounding.
"""

from collections.abc import Callable
from pathlib import Path

import mpmath as mp
import numpy as np

mp.mp.dps = 50
Function = Callable[[mp.mpf], mp.mpf]


def fit(
    target: Function, weight: Function, low: float, high: float, terms: int, dtype: type
) -> tuple[float, ...]:
    angles = [mp.pi * (k + 0.5) / 60 for k in range(60)]
    points = [(low + high) / 2 + (high - low) / 2 * mp.cos(angle) for angle in angles]
    emphasis = mp.ones(len(points), 1)
    found: list[float] = []
    for power in range(terms):
        basis = mp.matrix([[weight(x) * x**k for k in range(power, terms)] for x in points])
        rest = [target(x) - sum(c * x**k for k, c in enumerate(found)) for x in points]
        wanted = mp.matrix([weight(x) * value for x, value in zip(points, rest, strict=True)])
        for _ in range(8):
            weighted = mp.matrix([[e * b for b in basis[i, :]] for i, e in enumerate(emphasis)]).T
            solution = mp.lu_solve(weighted * basis, weighted * wanted)
            errors = basis * solution - wanted
            emphasis = mp.matrix([e * abs(r) for e, r in zip(emphasis, errors, strict=True)])
            emphasis = emphasis / max(emphasis) + 1e-6
        found.append(float(dtype(solution[0])))
    return tuple(found)


def exp(terms: int, dtype: type) -> tuple[float, ...]:
    """exp(r) = 1 + 2 * r / (2 - r + r**2 * P(r**2)), for abs(r) <= log(2) / 2"""
    return fit(
        lambda z: (z**0.5 * mp.coth(z**0.5 / 2) - 2) / z, lambda z: z, 0, 0.121, terms, dtype
    )


def log(terms: int, dtype: type) -> tuple[float, ...]:
    """log((1 + s) / (1 - s)) = 2 * s + s**3 * P(s**2), for abs(s) <= 3 - sqrt(8)"""
    return fit(
        lambda z: (2 * mp.atanh(z**0.5) / z**0.5 - 2) / z, lambda z: z, 0, 0.0295, terms, dtype
    )


def sin(terms: int, dtype: type) -> tuple[float, ...]:
    """sin(r) = r + r**3 * P(r**2), for abs(r) a little past pi / 2"""
    reach = 1.59 if dtype is np.float32 else 1.572
    return fit(
        lambda z: (mp.sinc(z**0.5) - 1) / z,
        lambda z: z / mp.sinc(z**0.5),
        0,
        reach**2,
        terms,
        dtype,
    )


lines = ['"""Coefficients by float width, lowest power first. Written by fit_polynomials.py."""']
for function, single, double in [(exp, 2, 5), (log, 3, 7), (sin, 4, 8)]:
    lines += ["", f"# {function.__doc__}", f"{function.__name__.upper()} = {{"]
    for bits, terms, dtype in [(32, single, np.float32), (64, double, np.float64)]:
        lines += [f"    {bits}: (", *(f"        {c!r}," for c in function(terms, dtype)), "    ),"]
    lines.append("}")
(Path(__file__).parent / "fastgp_kernels" / "polynomials.py").write_text("\n".join(lines) + "\n")
