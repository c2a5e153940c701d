"""The ways in which a subtree can be changed, each a template over it."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from fastgp.programs import packing
from fastgp.programs.program import Population
from fastgp.programs.registry import Primitive, registry
from fastgp.search.selection import spin
from fastgp_kernels import splicing
from fastgp_kernels.bytecode import FIRST_PRIMITIVE, Floats, Indices

# s is the subtree and u is another. The constants suit their ranges: k*s varies by a few units,
# m is a value of s, z is outside its range, c*u is about as large as s, h*u is about 1,
# and r/s varies by a few units.
NAMES = ("s", "u", "k", "m", "z", "c", "h", "r")
ALWAYS = ("add", "sub", "mul")  # scaling needs them

# Each template has its share of the chances. Hoisting uses the first.
_BLIND = {
    "u": 10, "m": 2, "s*u": 6, "s/u": 6, "u/s": 2, "s + u": 2, "s - u": 2, "s + c*u": 3,
    "s*k": 1, "s - z": 1, "1/s": 2, "1/(s - z)": 1, "s*(1 + h*u)": 1, "s/(1 + h*u)": 2,
    "square(s - m)": 1, "sqrt(s - z)": 1, "1/sqrt(s)": 1, "log(s - z)": 0.5, "exp(k*s)": 2,
    "sin(k*s)": 0.5, "cos(k*s)": 0.5, "tanh(k*(s - m))": 0.5, "s*exp(h*u)": 1,
    "s*(exp(h*u) - 1)": 0.5, "s/(exp(h*u) - 1)": 0.5, "s/(s + c*u)": 1, "exp(r/s)": 1,
}  # fmt: skip
_TERMS = {
    "s*u": 10, "s/u": 10, "1/s": 2, "s/square(u)": 2, "square(s/u)": 1, "s*square(u)": 2,
    "s - c*u": 1, "square(s - u)": 1, "square(s - m)": 1, "1/(s - z)": 2, "u/(s - z)": 1,
    "log(s - z)": 1, "exp(k*s)": 2, "sin(k*s)": 2, "cos(k*s)": 2, "tanh(k*(s - m))": 1,
    "(s - m)*u": 2, "s/(s + c*u)": 1, "exp(r/s)": 1,
}  # fmt: skip
# These start as s, and to first order add a multiple of u (the first) or of s*u.
_GUIDED = {
    "s + 0*u": 0, "s*(1 + 0*u)": 4.0, "s/(1 + 0*u)": 3, "s*exp(0*u)": 3, "s/sqrt(1 + 0*u)": 0.5,
    "s*sqrt(1 + 0*u)": 0.5,
}  # fmt: skip


class Templates(NamedTuple):
    programs: Population
    ends: Floats  # of each one's share of the chances

    def draw(self, rng: np.random.Generator, count: int) -> Indices:
        return spin(self.ends, rng, count)


def _call(function: Primitive) -> str:
    return f"{function.name}({', '.join(islice(cycle('sumc'), function.arity))})"


class Edits:
    """The templates that use only the given functions."""

    def __init__(self, functions: Sequence[Primitive]) -> None:
        self.opcodes = {registry[name].opcode for name in ALWAYS} | {f.opcode for f in functions}
        calls = {_call(f): 1.5 for f in functions if f.name not in (*ALWAYS, "div")}
        self.blind, self.terms = self._allowed(_BLIND | calls), self._allowed(_TERMS | calls)
        self.guided = self._allowed(_GUIDED)

    def _allowed(self, shares: dict[str, float]) -> Templates:
        parsed = Population(shares, NAMES)
        kept = [
            self.opcodes.issuperset(program.opcodes[program.opcodes >= FIRST_PRIMITIVE].tolist())
            for program in parsed
        ]
        return Templates(parsed[np.array(kept)], np.array(list(shares.values()))[kept].cumsum())


@np.errstate(all="ignore")
def values_for(sites: Floats, donors: Floats, rng: np.random.Generator) -> Floats:
    """Random constants for templates, from the ranges of s and u."""
    (low, high), count = sites.T, len(sites)
    width, size, other = high - low, np.abs(sites).max(axis=1), np.abs(donors).max(axis=1)
    k, c, h = rng.choice([-1, 1], (3, count)) * np.exp(
        rng.uniform(-1, 1, (3, count)) + rng.exponential(0.5, (3, count))
    )
    m, z = low + width * rng.random(count), low - width * np.exp(rng.uniform(-5, 0.5, count))
    values = np.column_stack(
        [2 * k / width, m, z, c * size / other / 2, h / other / 2, 2 * k * low * high / width]
    )
    return np.where(np.isfinite(values), values, 1)


def spliced(
    pool: Population, sizes: Indices, templates: Templates, edits: Sequence[Indices], values: Floats
) -> Population:
    """`edits` has the templates, and the nodes in `pool` of the roots, sites and donors."""
    table = np.column_stack(edits)
    grafts = templates.programs.sizes[table[:, 0]] * sizes[table[:, 2:]].max(axis=1, initial=0)
    out = packing.empty(int((sizes[table[:, 1]] + grafts).sum()), len(table))
    splicing.splice(pool.packed, sizes, templates.programs.packed, table, values, out)
    return Population.from_bytecode(*packing.trimmed(out))
