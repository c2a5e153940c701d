"""Scores dynamic models, whose state is carried from each row to the next.

Rows cannot run side by side, but the subtrees that do not read the state can. So a model is split
in two. For each block of rows, its *prelude* computes those subtrees on the vector interpreter,
and its *step* then runs once a row on the scalar one, reading them as columns.

All of this happens in one block of scratch columns: the states, then their observations, then the
prelude's results. A step reads its lane of each and writes the next, so all states change at once.
States and observations are two columns apart, which leaves room for the lane after the last.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgp_kernels import bytecode as bc
from fastgp_kernels.bytecode import Floats, Indices, Packed
from fastgp_kernels.execution import Blocks, Workspace, address, prepare, run_member
from fastgp_kernels.jit import helper, kernel
from fastgp_kernels.scoring import Targets, Turn, find_crossing, run_to_bound, scoring_kernel

_ADD, _MUL = map(bc.opcode_of, ("add", "mul"))
NODES_PER_STATE = 5  # that a step has beyond its rates


@helper
def _put(out: Packed, at: int, opcode: int, operand: float) -> int:
    out.opcodes[at], out.operands[at] = opcode, operand
    return at + 1


@kernel
def split(
    models: Packed,
    sizes: Indices,
    drivers: int,
    states: int,
    first_result: int,
    time_step: float,
    reads_before: Indices,
    skips: Indices,
    ends_rate: NDArray[np.bool_],
    out: Packed,
) -> None:
    """Make programs 2i and 2i + 1 of `out` the prelude and step of model i.

    A model has a rate for each state, and its columns are the drivers and then the states. The
    three arrays before `out` are scratch space for each node, and start as zeros.
    """
    opcodes, operands, offsets = models
    for node in range(len(opcodes)):
        reads_state = opcodes[node] == bc.VARIABLE and operands[node] >= drivers
        reads_before[node + 1] = reads_before[node] + reads_state

    at = out.offsets[0] = 0
    for model in range(len(offsets) - 1):
        node = offsets[model + 1] - 1
        for _ in range(states):
            ends_rate[node] = True
            node -= sizes[node]

        node, column = offsets[model + 1] - 1, first_result
        while node >= offsets[model]:
            first = node + 1 - sizes[node]
            if reads_before[first] < reads_before[node + 1] or opcodes[node] == bc.CONSTANT:
                node -= 1
                continue
            for inner in range(first, node + 1):
                at = _put(out, at, opcodes[inner], operands[inner])
            at = _put(out, at, bc.ASSIGN, column)
            skips[first], column, node = sizes[node], column + 1, first - 1
        out.offsets[2 * model + 1] = at

        node, state = offsets[model], 0
        while node < offsets[model + 1]:
            if skips[node]:
                column, node = column - 1, node + skips[node] - 1
                at = _put(out, at, bc.VARIABLE, column)
            elif opcodes[node] == bc.VARIABLE:
                at = _put(out, at, bc.VARIABLE, 2 * (operands[node] - drivers))
            else:
                at = _put(out, at, opcodes[node], operands[node])
            if ends_rate[node]:  # Euler: the state, plus the rate times the step
                if time_step != 1:
                    at = _put(out, _put(out, at, bc.CONSTANT, time_step), _MUL, 0.0)
                at = _put(out, _put(out, at, bc.VARIABLE, 2.0 * state), _ADD, 0.0)
                at, state = _put(out, at, bc.ASSIGN, 2.0 * state), state + 1
            node += 1
        out.offsets[2 * model + 2] = at


class Dynamics(NamedTuple):
    parts: Packed  # from `split`
    error: Packed  # reads the states and observations
    scalar_interpreter: int
    start: Floats
    observations: Floats  # series x rows, padded to a whole block
    trajectory: Floats  # states x rows as above, to be filled; or with no states


@helper
def _copy(source: Floats, destination: Floats, count: int) -> None:
    for i in range(count):
        destination[i] = source[i]


@helper
def _advance(
    turn: Turn, space: Workspace, blocks: Blocks, targets: Targets, model: Dynamics
) -> int:
    prepare(model.parts, 2 * turn.program, turn.definitions, bc.NEXT, space, 0)
    prepare(model.parts, 2 * turn.program + 1, turn.definitions, bc.NEXT, space, 1)
    prepare(model.error, 0, turn.definitions, targets.ending, space, 2)
    size, states, scratch = blocks.block_rows, len(model.start), space.scratch
    before, after = address(scratch), address(scratch) + 8
    lanes = Blocks(model.scalar_interpreter, before, 8, 1, size, size)
    stepped = Blocks(blocks.interpreter, after, 0, size, size, size)
    for state in range(states):
        scratch[2 * state * size] = model.start[state]
    for row in range(0, targets.rows, size):
        run_member(space, 0, blocks, row, row + size, before - 8 * row, 0, 0)
        run_member(space, 1, lanes, 0, min(size, targets.rows - row), after, 0, 0)
        for series in range(len(model.observations)):
            _copy(
                model.observations[series, row:], scratch[2 * (states + series) * size + 1 :], size
            )
        for state in range(len(model.trajectory)):
            _copy(scratch[2 * state * size + 1 :], model.trajectory[state, row:], size)
        stopped_at = run_to_bound(space, 2, stepped, targets, row, row + size)
        cases = find_crossing(space, stopped_at, blocks, targets)
        if cases:
            return cases
        for state in range(states):
            scratch[2 * state * size] = scratch[(2 * state + 1) * size]
    return 0


score_dynamics = scoring_kernel("score_dynamics", _advance)
