"""Runs programs over a table.

Programs go in groups, and a group goes over the table one tile of rows at a time. A large table
is then read from memory once a group, not once a program.
"""

from typing import Any, NamedTuple

import numpy as np

from fastgp_kernels import bytecode as bc
from fastgp_kernels.bytecode import Floats, Indices, Packed
from fastgp_kernels.handlers import Job
from fastgp_kernels.interpreter import run
from fastgp_kernels.jit import helper, kernel
from fastgp_kernels.lowering import Definitions, lower

GROUP_SIZE = 16


class Blocks(NamedTuple):
    """A table laid out for the interpreter."""

    interpreter: int  # the address of the one for this dtype
    address: int
    stride: int  # bytes from one block to the next
    block_rows: int
    tile_rows: int
    rows: int
    group: int = GROUP_SIZE  # programs


class Workspace(NamedTuple):
    """One thread's scratch space."""

    code: Indices
    starts: Indices  # of each program of the group, in `code`
    entries: Indices
    stack: Floats
    tally: Floats
    scratch: Floats  # for the kind of problem to use


@helper
def address(array: Any) -> Any:
    return np.int64(array.ctypes.data)


@helper
def prepare(
    programs: Packed,
    program: int,
    definitions: Definitions,
    ending: int,
    space: Workspace,
    member: int,
) -> None:
    """Lower a program as this member of its group. Members are prepared in order."""
    at = space.starts[member] if member else 0
    space.starts[member] = at
    space.starts[member + 1] = lower(
        programs, program, definitions, ending, space.entries, space.code, at
    )


@helper
def run_member(
    space: Workspace, member: int, blocks: Blocks, row: int, end_row: int, values: int,
    weights: int, first_weighted_row: int,
) -> int:  # fmt: skip
    job = Job(
        address(space.code) + 8 * space.starts[member],
        address(space.stack),
        blocks.address,
        blocks.stride,
        row,
        end_row,
        values,
        weights,
        first_weighted_row,
        address(space.tally),
    )
    stopped_at: int = run(blocks.interpreter, job)
    return stopped_at


@kernel
def predict(
    programs: Packed,
    definitions: Definitions,
    first: int,
    end: int,
    space: Workspace,
    blocks: Blocks,
    out: int,
    out_stride: int,
) -> None:
    """Write each program's outputs to the address `out + program * out_stride`."""
    for group in range(first, end, GROUP_SIZE):
        for row in range(0, blocks.rows, blocks.tile_rows):
            for program in range(group, min(group + GROUP_SIZE, end)):
                if row == 0:
                    prepare(programs, program, definitions, bc.WRITE, space, program - group)
                end_row = min(row + blocks.tile_rows, blocks.rows)
                run_member(
                    space, program - group, blocks, row, end_row, out + program * out_stride, 0, 0
                )
