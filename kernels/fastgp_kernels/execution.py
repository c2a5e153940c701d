"""Runs a range of programs over a table, for their predictions or their total errors.

Programs go in groups, and a group goes over the table one tile of rows at a time. A large table
is then read from memory once a group, not once a program.
"""

import sys
from typing import Any, NamedTuple

import numpy as np

from fastgp_kernels import bytecode as bc
from fastgp_kernels.bytecode import Floats, Indices, Packed
from fastgp_kernels.handlers import FINISHED, Job
from fastgp_kernels.interpreter import run
from fastgp_kernels.jit import helper, kernel
from fastgp_kernels.lowering import Definitions, lower

GROUP_SIZE = 16
_LARGEST = sys.float_info.max


class Blocks(NamedTuple):
    """A table laid out for the interpreter."""

    interpreter: int  # the address of the one for this dtype
    address: int
    stride: int  # bytes from one block to the next
    block_rows: int
    tile_rows: int
    rows: int


class Targets(NamedTuple):
    """What errors are measured against. Both arrays are padded to a whole block."""

    values: Floats
    weights: Floats  # from `first_weighted_row` on; 0 in the padding
    first_weighted_row: int
    rows: int  # up to the last one that has weight
    ending: int  # the operation that sums the wanted kind of error


class Workspace(NamedTuple):
    """One thread's scratch space."""

    code: Indices
    starts: Indices  # of each program of the group, in `code`
    entries: Indices
    stack: Floats
    tally: Floats


@helper
def _lower_group(
    programs: Packed, first: int, end: int, definitions: Definitions, ending: int, space: Workspace
) -> None:
    at = 0
    for program in range(first, end):
        space.starts[program - first] = at
        at = lower(programs, program, definitions, ending, space.entries, space.code, at)


@helper
def _run(
    blocks: Blocks, space: Workspace, member: int, row: int, end_row: int, values: Any,
    weights: Any, first_weighted_row: int,
) -> int:  # fmt: skip
    job = Job(
        np.int64(space.code.ctypes.data) + 8 * space.starts[member],
        np.int64(space.stack.ctypes.data),
        blocks.address,
        blocks.stride,
        row,
        end_row,
        values,
        weights,
        first_weighted_row,
        np.int64(space.tally.ctypes.data),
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
        group_end = min(group + GROUP_SIZE, end)
        _lower_group(programs, group, group_end, definitions, bc.WRITE, space)
        for row in range(0, blocks.rows, blocks.tile_rows):
            for program in range(group, group_end):
                destination = out + program * out_stride
                end_row = min(row + blocks.tile_rows, blocks.rows)
                _run(blocks, space, program - group, row, end_row, destination, 0, 0)


@helper
def _find_crossing(space: Workspace, block_rows: int, rows_left: int) -> tuple[int, float]:
    """How many cases of the block on the stack take the total past its bound, and to what."""
    before, bound = space.tally[0], space.tally[1]
    total, cases = before, min(block_rows, rows_left)
    for case in range(cases - 1):
        total += space.stack[case]
        if not total <= bound:
            return case + 1, total
    # The interpreter's own sum, so that a program that gets to the end has its exact total.
    return cases, before + space.stack[block_rows]


@kernel
def score(
    programs: Packed,
    definitions: Definitions,
    first: int,
    end: int,
    space: Workspace,
    blocks: Blocks,
    targets: Targets,
    tighten: bool,
    bounds: Floats,
    totals: Floats,
    cases: Indices,
    complete_totals: Floats,
) -> None:
    """Sum each program's errors until the total passes its bound or stops being finite.

    `totals` and `cases` start at 0 and `complete_totals` at infinity. With `tighten`, a program's
    bound is first lowered to the best complete total known so far of any earlier program, which
    may come from another thread.
    """
    values, weights = np.int64(targets.values.ctypes.data), np.int64(targets.weights.ctypes.data)
    best = _LARGEST
    for program in range(first if tighten else 0):
        best = min(best, complete_totals[program])
    for group in range(first, end, GROUP_SIZE):
        group_end = min(group + GROUP_SIZE, end)
        _lower_group(programs, group, group_end, definitions, targets.ending, space)
        for row in range(0, targets.rows, blocks.tile_rows):
            for program in range(group, group_end):
                if cases[program]:
                    continue
                if row == 0:
                    bounds[program] = min(bounds[program], best)
                space.tally[0], space.tally[1] = totals[program], bounds[program]
                start, stop = row, min(row + blocks.tile_rows, targets.rows)
                while True:
                    stopped_at = _run(
                        blocks, space, program - group, start, stop, values,
                        weights, targets.first_weighted_row,
                    )  # fmt: skip
                    # One that looks like a new best is finished now, to bound those after it.
                    promising = space.tally[0] / stop < bounds[program] / targets.rows
                    if stopped_at != FINISHED or stop == targets.rows:
                        break
                    if not (tighten and row == 0 and promising):
                        break
                    start, stop = stop, targets.rows
                totals[program] = space.tally[0]
                if stopped_at != FINISHED:
                    used, total = _find_crossing(
                        space, blocks.block_rows, targets.rows - stopped_at
                    )
                    cases[program], totals[program] = stopped_at + used, total
                elif stop == targets.rows:
                    cases[program], complete_totals[program] = targets.rows, totals[program]
                    if tighten:
                        best = min(best, totals[program])
