"""One program, and many packed together. Both are immutable."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from fastgp.programs.composites import definitions_for, primitive
from fastgp.programs.names import Names, as_names, name_of
from fastgp.programs.parsing import parse_packed
from fastgp.programs.printing import to_text
from fastgp.programs.registry import registry
from fastgp.programs.validation import joined, validated
from fastgp_kernels import trees
from fastgp_kernels.bytecode import FIRST_PRIMITIVE, VARIABLE, Indices, Packed


class Program:
    """A tree in postfix order: an opcode and an operand for each node."""

    __slots__ = ("names", "opcodes", "operands")

    def __init__(
        self, opcodes: ArrayLike, operands: ArrayLike, names: Iterable[str] | None = None
    ) -> None:
        self.names = as_names(names)
        packed, _ = validated(opcodes, operands, [0, np.size(opcodes)], self.names)
        self.opcodes, self.operands, _ = packed

    @property
    def size(self) -> int:
        return len(self.opcodes)

    @property
    def depth(self) -> int:
        """The number of steps from the root to the farthest leaf."""
        return int(Population([self]).shapes().heights[-1])

    @property
    def variables(self) -> list[str]:
        """The names of the columns that it reads."""
        columns = np.unique(self.operands[self.opcodes == VARIABLE])
        return [name_of(int(column), self.names) for column in columns]

    def __len__(self) -> int:
        return self.size

    def __str__(self) -> str:
        return to_text(self.opcodes, self.operands, self.names)

    def __repr__(self) -> str:
        return f"<Program {self}>"

    def _identity(self) -> tuple[bytes, bytes]:
        return self.opcodes.tobytes(), self.operands[self.opcodes < FIRST_PRIMITIVE].tobytes()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Program):
            return NotImplemented
        return self._identity() == other._identity() and self.variables == other.variables

    def __hash__(self) -> int:
        return hash(self._identity())

    def __reduce__(self) -> tuple[Any, ...]:
        return Population.__getitem__, (Population([self]), 0)


class Population(Sequence[Program]):
    """Programs packed into flat arrays, ready to be evaluated any number of times.

    The members can be programs or formulas. Formulas are parsed with `names`, all in one pass,
    and programs keep the names that they have.
    """

    def __init__(
        self,
        programs: Program | str | Iterable[Program | str] = (),
        names: Iterable[str] | None = None,
    ) -> None:
        members: list[Any] = [programs] if isinstance(programs, str | Program) else list(programs)
        kinds = set(map(type, members))
        if strangers := [kind for kind in kinds if not issubclass(kind, str | Program)]:
            raise TypeError(f"expected programs or formulas, not {strangers[0].__name__}")
        columns = as_names(names)
        if Program not in kinds:
            self._hold(*parse_packed(members, columns), columns)
            return
        if len(kinds) > 1:
            members = [parse(m, columns) if isinstance(m, str) else m for m in members]
        opcodes = [member.opcodes for member in members]
        self._hold(
            np.concatenate(opcodes),
            np.concatenate([member.operands for member in members]),
            np.cumsum([0, *map(len, opcodes)]),
            _shared_names(members),
        )

    def _hold(
        self, opcodes: ArrayLike, operands: ArrayLike, offsets: ArrayLike, names: Names
    ) -> None:
        self.packed, self.needs = validated(opcodes, operands, offsets, names)
        self.names = names

    @classmethod
    def from_bytecode(
        cls,
        opcodes: ArrayLike,
        operands: ArrayLike,
        offsets: ArrayLike,
        names: Iterable[str] | None = None,
    ) -> Self:
        """Program i has the nodes from `offsets[i]` up to `offsets[i + 1]`."""
        population = cls.__new__(cls)
        population._hold(opcodes, operands, offsets, as_names(names))
        return population

    @property
    def sizes(self) -> Indices:
        return self.packed.offsets[1:] - self.packed.offsets[:-1]

    def shapes(self) -> trees.Shapes:
        shapes = trees.Shapes(*np.empty((2, len(self.packed.opcodes)), np.int64))
        trees.measure(self.packed.opcodes, registry.definitions.arities, shapes)
        return shapes

    def __add__(self, other: Population | Iterable[Program | str]) -> Population:
        if not isinstance(other, Population):
            other = Population(other, self.names)
        both = Population.__new__(Population)
        both.packed, both.needs = joined(self.packed, self.needs, other.packed, other.needs)
        both.names = _shared_names([self, other])
        return both

    def __len__(self) -> int:
        return len(self.packed.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> Program: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int] | np.ndarray) -> Population: ...
    def __getitem__(self, index: Any) -> Program | Population:
        opcodes, operands, offsets = self.packed
        starts, ends = offsets[:-1][index], offsets[1:][index]
        if starts.ndim:
            return assemble(self, starts[:, None].copy(), ends[:, None].copy())
        program = Program.__new__(Program)  # a part of valid bytecode needs no second check
        program.opcodes, program.operands = (
            opcodes[starts:ends].copy(),
            operands[starts:ends].copy(),
        )
        program.opcodes.flags.writeable = program.operands.flags.writeable = False
        program.names = self.names
        return program

    def __repr__(self) -> str:
        return f"<Population of {len(self)} programs>"

    def __reduce__(self) -> tuple[Any, ...]:
        # As text, because a composite's opcode differs from one process to the next.
        return restore, (list(map(str, self)), self.names, definitions_for(self.packed.opcodes))


def assemble(source: Population, starts: Indices, ends: Indices) -> Population:
    """New programs made of runs of nodes. Row i of both arrays gives the runs of program i."""
    nodes = (ends - starts).sum()
    out = Packed(np.empty(nodes, np.int32), np.empty(nodes), np.empty(len(starts) + 1, np.int64))
    trees.gather(source.packed, starts, ends, out)
    return Population.from_bytecode(*out, source.names)


def _shared_names(members: Sequence[Program | Population]) -> Names:
    names = members[0].names
    if any(member.names is not names and member.names != names for member in members):
        raise ValueError("the programs of a population must be parsed with the same names")
    return names


def parse(text: str, names: Iterable[str] | None = None) -> Program:
    """Read an infix formula. Its variables are x0, x1 and so on, or else `names`."""
    return Population([text], names)[0]


def restore(formulas: list[str], names: Names, definitions: list[dict[str, Any]]) -> Population:
    """Rebuild programs from their text and the definitions of the composites that they use."""
    for definition in definitions:
        primitive(**definition)
    return Population(formulas, names)
