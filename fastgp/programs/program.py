"""One program, and many packed together. Both are immutable."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from fastgp.programs import packing
from fastgp.programs.composites import definitions_for, primitive
from fastgp.programs.names import Names, as_names, name_of
from fastgp.programs.parsing import parse_packed
from fastgp.programs.printing import to_text
from fastgp.programs.registry import registry
from fastgp.programs.tokens import pack_tokens
from fastgp.programs.validation import Needs, validated
from fastgp_kernels import trees
from fastgp_kernels.bytecode import FIRST_PRIMITIVE, VARIABLE, Indices, Packed


class Program:
    """A tree in postfix order, or one for each output: an opcode and an operand for each node."""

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
        return int(Population([self]).shapes().heights.max())

    @property
    def variables(self) -> list[str]:
        """The names of the columns that it reads."""
        columns = np.unique(self.operands[self.opcodes == VARIABLE])
        return [name_of(int(column), self.names) for column in columns]

    @property
    def outputs(self) -> list[Program]:
        """Its trees, which a formula separates with semicolons."""
        sizes, ends = Population([self]).shapes().sizes, [self.size]
        while ends[-1]:
            ends.append(ends[-1] - sizes[ends[-1] - 1])
        return list(Population.from_bytecode(self.opcodes, self.operands, ends[::-1], self.names))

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

    @classmethod
    def from_tokens(
        cls,
        programs: Iterable[Sequence[str | float]],
        order: str = "prefix",
        names: Iterable[str] | None = None,
    ) -> Self:
        """Each token is a number, or the name of a primitive or a variable."""
        names = as_names(names)
        return cls.from_bytecode(*pack_tokens(list(programs), order, names), names)

    @classmethod
    def unchecked(cls, packed: Packed, needs: Needs, names: Names = None) -> Self:
        """Internal: for bytecode that a kernel made valid."""
        population = cls.__new__(cls)
        population.packed, population.needs, population.names = packed, needs, names
        return population

    def part(self, index: Any) -> Population:
        """Internal: some of the programs, for evaluation. They keep the needs of the whole."""
        inlined_offsets = np.append(0, np.diff(self.needs.inlined_offsets)[index].cumsum())
        needs = self.needs._replace(inlined_offsets=inlined_offsets)
        return self.unchecked(packing.take(self.packed, index), needs, self.names)

    @property
    def sizes(self) -> Indices:
        return self.packed.offsets[1:] - self.packed.offsets[:-1]

    def shapes(self) -> trees.Shapes:
        arities = registry.definitions.arities
        return packing.measure(self.packed.opcodes, arities, np.sign(arities))

    def __add__(self, other: Population | Iterable[Program | str]) -> Population:
        if not isinstance(other, Population):
            other = Population(other, self.names)
        both = packing.concatenate(self.packed, other.packed)
        return Population.from_bytecode(*both, _shared_names([self, other]))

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
            return Population.from_bytecode(*packing.take(self.packed, index), self.names)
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
