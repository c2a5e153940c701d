"""Scores programs as solutions y(x) of a differential equation.

The table's first row is the x of the condition. Then come the grid points nearest to it, and then
the whole grid. A block at a time, the program gives y, neighbouring points give y', and a fixed
program turns them into errors.
"""

from typing import NamedTuple

from fastgp_kernels import bytecode as bc
from fastgp_kernels.bytecode import Floats, Packed
from fastgp_kernels.execution import Blocks, Workspace, address, prepare, run_member
from fastgp_kernels.jit import helper
from fastgp_kernels.scoring import Targets, Turn, find_crossing, run_to_bound, scoring_kernel

# The columns that the fixed program reads.
X, Y, SLOPE, Y_AT_CONDITION, COLUMNS = range(5)
NEIGHBOURS = 4  # of the condition


class Equation(NamedTuple):
    error: Packed
    x: Floats
    # What the rise from the point before, and to the point after, counts for in the slope.
    before: Floats
    after: Floats


@helper
def _at_condition(y: Floats) -> float:
    """y(x0), held to what its neighbours allow.

    Otherwise a search meets the condition with a spike that no grid point sees, such as pdiv(0, x).
    """
    low = high = y[1]
    for i in range(2, NEIGHBOURS + 1):
        low, high = min(low, y[i]), max(high, y[i])
    low, high = low - (high - low), high + (high - low)
    value: float = low if y[0] < low else high if y[0] > high else y[0]
    return value


@helper
def _advance(
    turn: Turn, space: Workspace, blocks: Blocks, targets: Targets, equation: Equation
) -> int:
    prepare(turn.programs, turn.program, turn.definitions, bc.WRITE, space, 0)
    prepare(equation.error, 0, turn.definitions, targets.ending, space, 1)
    size = blocks.block_rows
    columns, y = space.scratch[: COLUMNS * size], space.scratch[COLUMNS * size :]
    scratch = Blocks(blocks.interpreter, address(columns), 0, size, size, size)
    known = 0
    for row in range(0, targets.rows, size):
        # One block ahead, for the slope at this block's last point.
        needed = min(row + 2 * size, blocks.rows)
        if known < needed:
            run_member(space, 0, blocks, known, needed, address(y), 0, 0)
            known, y[needed] = needed, y[needed - 1]
        if row == 0:
            at_condition = _at_condition(y)
            for i in range(size):
                columns[Y_AT_CONDITION * size + i] = at_condition
            y[NEIGHBOURS] = y[NEIGHBOURS + 1]  # the end points are their own missing neighbours
        x, near = equation.x[row:], y[row + NEIGHBOURS :]
        before, after = equation.before[row:], equation.after[row:]
        for i in range(min(size, targets.rows - row)):
            columns[X * size + i], columns[Y * size + i] = x[i], near[i + 1]
            rises = near[i + 1] - near[i], near[i + 2] - near[i + 1]
            columns[SLOPE * size + i] = rises[0] * before[i] + rises[1] * after[i]
        stopped_at = run_to_bound(space, 1, scratch, targets, row, row + size)
        cases = find_crossing(space, stopped_at, blocks, targets)
        if cases:
            return cases
    return 0


score_differential = scoring_kernel("score_differential", _advance)
