"""Scores programs whose common subtrees are computed once for each tile of rows.

Such a subtree, like each column that is read, is a *part*: a column of a scratch table that is one
tile long. It is filled when a program that is still running first needs it.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgp_kernels import bytecode as bc
from fastgp_kernels.bytecode import Floats, Indices, Packed
from fastgp_kernels.cpu import BLOCK_BYTES
from fastgp_kernels.execution import Blocks, Workspace, address, prepare, run_member
from fastgp_kernels.jit import helper, kernel
from fastgp_kernels.scoring import Targets, Turn, find_crossing, run_to_bound, scoring_kernel

TILE_BLOCKS = 32
PART_BLOCKS = TILE_BLOCKS + 1  # so that parts do not compete for the same sets of the cache
UNDECIDED = -1  # the cases of a program that met a failed check in a part, and must run alone
_STORE_COST, _LOAD_COST = 3.0, 0.5  # beside 1 for an addition


@kernel
def appraise(
    programs: Packed,
    sizes: Indices,
    firsts: Indices,
    costs: Floats,
    savings: Floats,
    is_constant: NDArray[np.bool_],
    scratch: Floats,
) -> None:
    """What each subtree would save as a part, at its first node. `scratch` is 2 x nodes of 0."""
    uses, totals = scratch[0], scratch[1]
    for end in programs.offsets[1:]:
        uses[firsts[end - 1]] += 1
    for node in range(len(sizes)):
        child = node - 1 if firsts[node] == node else -1
        while child > node - sizes[node]:
            uses[firsts[child]] += 1
            child -= sizes[child]
    for node in range(len(sizes)):
        savings[node], is_constant[node] = 0, is_constant[firsts[node]]
        if firsts[node] == node:
            cost, child = costs[programs.opcodes[node]], node - 1
            is_constant[node] = programs.opcodes[node] != bc.VARIABLE
            while child > node - sizes[node]:
                cost += totals[firsts[child]]
                is_constant[node] &= is_constant[child]
                child -= sizes[child]
            cost *= not is_constant[node]
            savings[node] = (uses[node] - 1) * cost - uses[node] * _LOAD_COST - _STORE_COST
            totals[node] = 0 if savings[node] > 0 else cost


@kernel
def rewrite(
    programs: Packed,
    sizes: Indices,
    parts: Indices,
    values: Floats,
    roots: Indices,
    keeps_root: bool,
    out: Packed,
) -> None:
    """Copy subtrees. One inside that has a part reads it, and one that has a value becomes that."""
    at = 0
    for index, root in enumerate(roots):
        node, start = root, at
        while node > root - sizes[root]:
            opcode, operand, skipped = programs.opcodes[node], programs.operands[node], sizes[node]
            if not math.isnan(values[node]):
                opcode, operand = bc.CONSTANT, values[node]
            elif parts[node] >= 0 and not (keeps_root and node == root):
                opcode, operand = bc.VARIABLE, parts[node] * PART_BLOCKS
            else:
                skipped = 1
            out.opcodes[at], out.operands[at] = opcode, operand
            at, node = at + 1, node - skipped
        for early in range(start, (start + at) // 2):
            late = start + at - 1 - early
            out.opcodes[early], out.opcodes[late] = out.opcodes[late], out.opcodes[early]
            out.operands[early], out.operands[late] = out.operands[late], out.operands[early]
        out.offsets[index + 1] = at


class Sharing(NamedTuple):
    parts: Packed  # a column's has one node, and reads the real table
    needs: Indices  # parts, each after those that it reads
    need_offsets: Indices  # by program


@helper
def _fill(
    part: int, sharing: Sharing, space: Workspace, blocks: Blocks, tile: Blocks, row: int, end: int
) -> bool:
    """Returns whether no check failed."""
    is_column = sharing.parts.offsets[part + 1] - sharing.parts.offsets[part] == 1
    total, space.tally[0] = space.tally[0], 0
    destination = tile.address + part * PART_BLOCKS * BLOCK_BYTES
    whole_blocks = end + -end % blocks.block_rows
    run_member(space, part, blocks if is_column else tile, row, whole_blocks, destination, 0, 0)
    passed, space.tally[0] = space.tally[0] == 0, total
    return bool(passed)


@helper
def _advance(
    turn: Turn, space: Workspace, blocks: Blocks, targets: Targets, sharing: Sharing
) -> int:
    count, program = len(sharing.parts.offsets) - 1, turn.program
    filled_at = space.scratch[count * PART_BLOCKS * BLOCK_BYTES // 8 :]
    for part in range(count if turn.start == 0 and turn.member == 0 else 0):
        prepare(sharing.parts, part, turn.definitions, bc.WRITE, space, part)
        filled_at[part] = -1
    member = count + turn.member
    if turn.start == 0:
        prepare(turn.programs, program, turn.definitions, targets.ending, space, member)
    for row in range(turn.start, turn.stop, blocks.tile_rows):
        end = min(row + blocks.tile_rows, turn.stop)
        origin = address(space.scratch) - row // blocks.block_rows * BLOCK_BYTES
        tile = Blocks(blocks.interpreter, origin, BLOCK_BYTES, *blocks[3:])
        for part in sharing.needs[
            sharing.need_offsets[program] : sharing.need_offsets[program + 1]
        ]:
            if filled_at[part] != row:
                filled_at[part] = -1
                if not _fill(part, sharing, space, blocks, tile, row, end):
                    return UNDECIDED
                filled_at[part] = row
        crossed_at = run_to_bound(space, member, tile, targets, row, end)
        cases = find_crossing(space, crossed_at, blocks, targets)
        if cases:
            return cases
    return 0


score_sharing = scoring_kernel("score_sharing", _advance)
