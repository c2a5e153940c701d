"""Scores programs on a truth table, with a case in each bit."""

from typing import Any

import numpy as np
from numba import types

from fastgp_kernels.execution import Blocks, Workspace
from fastgp_kernels.handlers import FINISHED
from fastgp_kernels.jit import helper, intrinsic
from fastgp_kernels.scoring import Targets, Turn, run_turn, scoring_kernel


@intrinsic
def _ones(_: Any, word: Any) -> Any:
    return types.int64(word), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@helper
def _advance(turn: Turn, space: Workspace, blocks: Blocks, targets: Targets, _: None) -> int:
    row = run_turn(turn, space, blocks, targets)
    if row == FINISHED:
        return 0
    allowed = int(space.tally[1] - space.tally[0])  # the error after this many passes the bound
    space.tally[0] += allowed + 1
    wrong = np.int64(0)
    for word in space.stack:
        wrong = np.float64(word).view(np.int64)
        if allowed < _ones(wrong):
            break
        allowed, row = allowed - _ones(wrong), row + 64
    for _skipped in range(allowed):
        wrong &= wrong - 1
    cases: int = row + _ones(wrong ^ (wrong - 1))
    return cases


score_boolean = scoring_kernel("score_boolean", _advance)
