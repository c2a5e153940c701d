"""The race: errors summed in a few equal shares of the rows, and paired tests on those sums."""

import math
import sys

import numpy as np
from numpy.typing import NDArray

from fastgp_kernels.bytecode import Floats, Indices, Packed
from fastgp_kernels.execution import Blocks, Workspace, prepare
from fastgp_kernels.handlers import FINISHED
from fastgp_kernels.jit import kernel
from fastgp_kernels.lowering import Definitions
from fastgp_kernels.scoring import Targets, run_to_bound

SHARES = 8
_LARGEST = sys.float_info.max


@kernel
def sum_shares(
    programs: Packed,
    definitions: Definitions,
    first: int,
    end: int,
    space: Workspace,
    blocks: Blocks,
    targets: Targets,
    starts: Indices,
    rows: int,
    sums: Floats,
) -> None:
    """Each share is `rows` long, in whole blocks. A sum that is not finite is infinite."""
    for program in range(first, end):
        prepare(programs, program, definitions, targets.ending, space, 0)
        for share, start in enumerate(starts):
            space.tally[0], space.tally[1] = 0, _LARGEST
            ended = run_to_bound(space, 0, blocks, targets, start, start + rows)
            sums[program, share] = space.tally[0] if ended == FINISHED else math.inf


@kernel
def eliminate(
    fitness: Floats,
    deviations: Floats,
    ties: Floats,
    z: float,
    entrants: Indices,
    counts: Indices,
    is_open: NDArray[np.bool_],
) -> None:
    """Move each contest's leader to its front, and keep only those that might still beat it.

    `deviations` are those of each share's fitness from the mean. The first `counts` entrants of a
    contest are still in it. Those of a contest that is not yet decided are marked in `is_open`.
    """
    for contest in range(len(counts)):
        field, kept = entrants[contest, : counts[contest]], 1
        for place in range(1, len(field)):
            if fitness[field[place]] < fitness[field[0]]:
                field[0], field[place] = field[place], field[0]
        leader = field[0]
        for rival in field[1:]:
            squares = 0.0
            for share in range(SHARES):
                squares += (deviations[rival, share] - deviations[leader, share]) ** 2
            doubt = z * math.sqrt(squares / (SHARES * (SHARES - 1)))
            if fitness[rival] - doubt < fitness[leader] - ties[leader]:
                field[kept], kept = rival, kept + 1
                is_open[rival] = is_open[leader] = True
        counts[contest] = kept
