"""Every primitive that this process knows: the core table, then users' composites."""

import threading
from dataclasses import dataclass

import numpy as np

from fastgp.messages import unknown
from fastgp_kernels.bytecode import (
    CHECK,
    CHECKS,
    FIRST_COMPOSITE,
    FIRST_PRIMITIVE,
    Floats,
    Opcodes,
    Packed,
)
from fastgp_kernels.lowering import Definitions
from fastgp_kernels.primitives import PRIMITIVES, Precedence


@dataclass(frozen=True)
class Primitive:
    name: str
    arity: int
    opcode: int
    symbol: str = ""
    precedence: Precedence = Precedence.CALL
    # A composite's definition, and the opcodes of the composites that it uses.
    formula: str = ""
    arguments: tuple[str, ...] = ()
    uses: frozenset[int] = frozenset()


def extended(known: Definitions, arity: int, opcodes: Opcodes, operands: Floats) -> Definitions:
    """With one more composite."""
    arities, bodies = known
    return Definitions(
        np.append(arities, arity),
        Packed(
            np.append(bodies.opcodes, opcodes),
            np.append(bodies.operands, operands),
            np.append(bodies.offsets, bodies.offsets[-1] + len(opcodes)),
        ),
    )


class Registry:
    """It only grows, so an opcode keeps its meaning for the life of the process."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.by_opcode = {
            opcode: Primitive(core.name, core.arity, opcode, core.symbol, core.precedence)
            for opcode, core in enumerate(PRIMITIVES, FIRST_PRIMITIVE)
        }
        self.by_name = {entry.name: entry for entry in self.by_opcode.values()}
        arities = [0] * FIRST_PRIMITIVE + [core.arity for core in PRIMITIVES]
        no_bodies = Packed(np.empty(0, np.int32), np.empty(0), np.zeros(len(arities) + 1, np.int64))
        self.definitions = Definitions(np.array(arities, np.int64), no_bodies)

    def __getitem__(self, name: str) -> Primitive:
        if name not in self.by_name:
            raise ValueError(self.no_such(name))
        return self.by_name[name]

    def no_such(self, name: str) -> str:
        return unknown("function", name, (known for known in self.by_name if known[0] != "_"))

    def add(self, entry: Primitive, opcodes: Opcodes, operands: Floats) -> None:
        self.definitions = extended(self.definitions, entry.arity, opcodes, operands)
        # New dictionaries, since another thread may be reading the old ones.
        self.by_opcode = {**self.by_opcode, entry.opcode: entry}
        self.by_name = {**self.by_name, entry.name: entry}

    def composites_in(self, opcodes: Opcodes) -> list[Primitive]:
        """The composites that this bytecode needs, each after those that it uses."""
        direct = set(opcodes[opcodes >= FIRST_COMPOSITE].tolist())
        needed = direct.union(*(self.by_opcode[opcode].uses for opcode in direct))
        return [self.by_opcode[opcode] for opcode in sorted(needed)]


registry = Registry()
# For translated functions. Each gives its argument, and fails the program where that is as it says.
for _number, _check in enumerate(CHECKS):
    _entry = Primitive(f"_fail_if_{_check}", 1, FIRST_COMPOSITE + _number)
    registry.add(_entry, np.array([CHECK], np.int32), np.array([_number], np.float64))
