"""Matches programs' variables to a table's columns."""

import re
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from fastgp.messages import unknown
from fastgp.programs.names import Names, name_of
from fastgp.programs.program import Population, Program
from fastgp_kernels.bytecode import VARIABLE

Programs: TypeAlias = Population | Program | str | Iterable[Program | str]


class Interface:
    """What programs may read, and how many outputs they must have."""

    def __init__(self, columns: int, names: Names, outputs: int = 1) -> None:
        self.columns, self.names, self.outputs = columns, names, outputs
        self._misleading = {
            int(name[1:])
            for column, name in enumerate(names or ())
            if re.fullmatch(r"x\d+", name) and name != name_of(column, None)
        }

    def matched(self, programs: Programs) -> Population:
        """By name if both sides have names, and otherwise by position."""
        if not isinstance(programs, Population):
            programs = Population(programs, self.names)
        opcodes, operands, _ = programs.packed
        if len(programs) and programs.needs.outputs != self.outputs:
            raise ValueError(
                f"the programs have {programs.needs.outputs} outputs, separated by semicolons, "
                f"but must have {self.outputs}"
            )
        if self.names and programs.names and programs.names != self.names:
            return _renumbered(programs, programs.names, self.names)
        if (
            self._misleading
            and not programs.names
            and self._misleading.intersection(operands[opcodes == VARIABLE])
        ):
            raise ValueError(
                "x0, x1 and so on stand for positions, but X has such names in other "
                "positions; parse the programs with names=X.columns, or pass a plain array"
            )
        if (last := programs.needs.columns - 1) >= self.columns:
            raise ValueError(
                f"a program uses {name_of(last, programs.names)}, which is column {last} counting "
                f"from 0, but X has only {self.columns} column{'s' * (self.columns != 1)}"
            )
        return programs


def _renumbered(population: Population, old: tuple[str, ...], new: tuple[str, ...]) -> Population:
    opcodes, operands, offsets = population.packed
    is_variable = opcodes == VARIABLE
    used = operands[is_variable].astype(np.int64)
    positions = {name: column for column, name in enumerate(new)}
    columns = np.array([positions.get(name, -1) for name in old])[used]
    if (columns < 0).any():
        raise ValueError("a program uses " + unknown("column", old[used[columns.argmin()]], new))
    operands = operands.copy()
    operands[is_variable] = columns
    return Population.from_bytecode(opcodes, operands, offsets, new)
