"""The one gate that bytecode passes before any other kernel sees it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastgp.messages import check_limit
from fastgp.programs.names import Names
from fastgp.programs.registry import registry
from fastgp_kernels import trees
from fastgp_kernels.bytecode import Indices, Packed

MAX_NODES = 10**7
_FAULTS = {
    trees.UNKNOWN_OPCODE: "has an unknown opcode",
    trees.BAD_COLUMN: "is a variable whose operand is not a column number",
    trees.MISSING_ARGUMENT: "has too few arguments before it",
    trees.UNEVEN_OUTPUTS: "leaves another number of outputs than program 0 has",
}


class Needs(NamedTuple):
    """What it takes to evaluate some programs."""

    columns: int
    stack_depth: int
    outputs: int
    inlined_offsets: Indices  # as `offsets`, but counting the nodes inside composites too


def _frozen(values: ArrayLike, dtype: type, label: str) -> NDArray[Any]:
    given = np.asarray(values)
    copy: NDArray[Any] = given.astype(dtype)
    if copy.ndim != 1:
        raise ValueError(f"{label} must be a flat array, not one of shape {copy.shape}")
    if copy.dtype not in (given.dtype, np.float64) and (copy != given).any():
        raise ValueError(f"{label} must be whole numbers that fit {copy.dtype}")
    copy.flags.writeable = False
    return copy


@np.errstate(invalid="ignore")
def validated(
    opcodes: ArrayLike, operands: ArrayLike, offsets: ArrayLike, names: Names
) -> tuple[Packed, Needs]:
    """A read-only copy of the bytecode, so that it stays valid."""
    packed = Packed(
        _frozen(opcodes, np.int32, "opcodes"),
        _frozen(operands, np.float64, "operands"),
        starts := _frozen(offsets, np.int64, "offsets"),
    )
    nodes = len(packed.opcodes)
    if len(packed.operands) != nodes:
        raise ValueError(f"there are {nodes} opcodes but {len(packed.operands)} operands")
    if not len(starts) or starts[0] or starts[-1] != nodes or (starts[1:] <= starts[:-1]).any():
        raise ValueError(f"offsets must rise from 0 to {nodes}, with no program left empty")
    inlined_offsets = np.empty(len(starts), np.int64)
    verdict, node, columns, depth, outputs = trees.validate(
        packed, registry.definitions, inlined_offsets
    )
    if verdict != trees.VALID:
        program = np.searchsorted(starts, node, side="right") - 1
        raise ValueError(f"node {node - starts[program]} of program {program} {_FAULTS[verdict]}")
    if inlined_offsets[-1] > MAX_NODES:
        check_limit("a program", np.diff(inlined_offsets).max(), MAX_NODES, "nodes, written out")
    if names is not None and columns > len(names):
        raise ValueError(f"the bytecode reads {columns} columns, but {len(names)} are named")
    return packed, Needs(columns, depth, outputs, inlined_offsets)
