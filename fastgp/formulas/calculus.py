"""Turns the primitive table's derivatives and interval rules, and a loss, into composites."""

from functools import lru_cache

import numpy as np

from fastgp.programs.composites import body_of
from fastgp.programs.parsing import parse_packed
from fastgp.programs.registry import extended, registry
from fastgp.programs.rewriting import with_variables
from fastgp_kernels.bytecode import FIRST_COMPOSITE, FIRST_PRIMITIVE
from fastgp_kernels.graphs import NOTHING, SAME, Calculus
from fastgp_kernels.primitives import PRIMITIVES

_ENDS = ("al", "ah", "bl", "bh", "cl", "ch")


def _reweighting(error: str) -> str:
    """Least squares with the weight e'(r)/2r has the loss's own minimum. `d` keeps it bounded."""
    far, near = (
        with_variables(error, ("p", "y"), {"p": f"y + (p - y)*{share}"}) for share in (1.001, 0.999)
    )
    size = "abs(p - y)*sqrt(square(p - y) + d*d)"
    return f"sqrt(max((({far}) - ({near}))/(0.004*{size} + 1e-300), 0))"


@lru_cache(maxsize=8)
def calculus_for(error: str, opcode_count: int) -> tuple[Calculus, int, int]:
    """With the opcodes of the weighting and of the root of the error, unless that is squared."""
    definitions = registry.definitions

    def defined(formula: str, names: tuple[str, ...]) -> int:
        nonlocal definitions
        body = body_of(parse_packed([formula], names), len(names), False)
        definitions = extended(definitions, len(names), *body)
        return len(definitions.arities) - 1

    slopes, spans = np.full((FIRST_COMPOSITE, 3), NOTHING), np.zeros((FIRST_COMPOSITE, 2), np.int64)
    for opcode, entry in enumerate(PRIMITIVES, FIRST_PRIMITIVE):
        for position, slope in enumerate(entry.slopes):
            names = tuple("gvabc"[: 2 + entry.arity])
            slopes[opcode, position] = {"g": SAME, "0": NOTHING}.get(slope) or defined(slope, names)
        spans[opcode] = [defined(end, _ENDS[: 2 * entry.arity]) for end in entry.span]
    weighting = root = NOTHING
    if error:
        weighting = defined(_reweighting(error), ("p", "y", "d"))
        root = defined(f"sqrt(max({error}, 0))", ("p", "y", "d"))
    return Calculus(definitions, slopes, spans), weighting, root
