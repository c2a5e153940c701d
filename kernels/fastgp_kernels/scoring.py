"""Sums programs' errors until they pass their bounds. Every kind of problem uses this loop."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from fastgp_kernels.bytecode import Floats, Indices, Packed
from fastgp_kernels.execution import Blocks, Workspace, address, prepare, run_member
from fastgp_kernels.handlers import FINISHED
from fastgp_kernels.jit import helper, kernel, named
from fastgp_kernels.lowering import Definitions

_LARGEST = sys.float_info.max


class Targets(NamedTuple):
    """What errors are measured against. Both arrays are padded to a whole block."""

    values: Floats
    weights: Floats  # from `first_weighted_row` on; 0 in the padding
    first_weighted_row: int
    rows: int  # up to the last one that has weight
    ending: int  # the operation that sums the wanted kind of error


class Turn(NamedTuple):
    """One program's turn on some rows."""

    programs: Packed
    definitions: Definitions
    program: int
    member: int  # its place in its group
    start: int
    stop: int


def scoring_kernel(name: str, advance: Callable[..., int]) -> Callable[..., None]:
    """The kernel for one kind of problem.

    `advance(turn, space, blocks, targets, details)` adds a turn's errors to the workspace's tally.
    It returns the number of cases at which that passed its bound, or else 0.
    """

    @kernel
    @named(name)
    def score(
        programs: Packed,
        definitions: Definitions,
        first: int,
        end: int,
        space: Workspace,
        blocks: Blocks,
        targets: Targets,
        details: Any,
        tighten: bool,
        bounds: Floats,
        totals: Floats,
        cases: Indices,
        complete_totals: Floats,
    ) -> None:
        """`totals` and `cases` start at 0, and `complete_totals` at infinity.

        With `tighten`, a program's bound is first lowered to the best complete total known so far
        of any earlier program, which may come from another thread.
        """
        best, last_start = _LARGEST, -1.0
        for program in range(first if tighten else 0):
            best = min(best, complete_totals[program])
        for group in range(first, end, blocks.group):
            for row in range(0, targets.rows, blocks.tile_rows):
                for program in range(group, min(group + blocks.group, end)):
                    if row == 0:
                        bounds[program] = min(bounds[program], best)
                    start, stop = row, min(row + blocks.tile_rows, targets.rows)
                    while not cases[program]:
                        space.tally[0], space.tally[1] = totals[program], bounds[program]
                        turn = Turn(programs, definitions, program, program - group, start, stop)
                        cases[program] = advance(turn, space, blocks, targets, details)
                        total = totals[program] = space.tally[0]
                        if stop == targets.rows and not cases[program]:
                            cases[program], complete_totals[program] = stop, total
                            best = min(best, total) if tighten else best
                        # One that looks like a new best is finished now, to bound those after it.
                        # One that starts just as the last such did is most likely its twin.
                        is_ahead = total / stop < bounds[program] / targets.rows
                        is_twin = abs(total - last_start) <= 1e-9 * total
                        if not (tighten and row == 0 and is_ahead) or is_twin:
                            break
                        start, stop, last_start = (
                            stop,
                            targets.rows,
                            total if start == 0 else last_start,
                        )

    return score


@helper
def run_to_bound(
    space: Workspace, member: int, blocks: Blocks, targets: Targets, start: int, stop: int
) -> int:
    values, weights = address(targets.values), address(targets.weights)
    return run_member(
        space, member, blocks, start, stop, values, weights, targets.first_weighted_row
    )


@helper
def find_crossing(space: Workspace, row: int, blocks: Blocks, targets: Targets) -> int:
    """Add the errors on the stack, those of the block at `row`, until they pass the bound."""
    if row == FINISHED:
        return 0
    before, end = space.tally[0], min(row + blocks.block_rows, targets.rows)
    total = before
    for case in range(row, end - 1):
        total += space.stack[case - row]
        if not total <= space.tally[1]:
            space.tally[0] = total
            return case + 1
    # The interpreter's own sum, so that a program that gets to the end has its exact total.
    space.tally[0] = before + space.tally[2]
    return end


@helper
def run_turn(turn: Turn, space: Workspace, blocks: Blocks, targets: Targets) -> int:
    """The whole turn, where a program's own outputs are compared with the targets."""
    if turn.start == 0:
        prepare(turn.programs, turn.program, turn.definitions, targets.ending, space, turn.member)
    return run_to_bound(space, turn.member, blocks, targets, turn.start, turn.stop)


@helper
def _advance(turn: Turn, space: Workspace, blocks: Blocks, targets: Targets, _: None) -> int:
    return find_crossing(space, run_turn(turn, space, blocks, targets), blocks, targets)


score_regression = scoring_kernel("score_regression", _advance)
