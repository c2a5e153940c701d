"""Splits a population into kernel calls, and spreads them over threads."""

import operator
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgp.evaluation.layout import BlockedTable, aligned_empty
from fastgp.programs.program import Population
from fastgp.programs.registry import registry
from fastgp_kernels.bytecode import INSTRUCTION_WORDS
from fastgp_kernels.cpu import BLOCK_BYTES
from fastgp_kernels.execution import GROUP_SIZE, Workspace, predict
from fastgp_kernels.handlers import MARKS_AT

# Work is counted in nodes x rows; a core does about 1e10 a second.
_WORK_PER_THREAD = 10**7  # less does not repay starting a thread
_MOST_WORK_PER_CALL = 2 * 10**9  # Ctrl-C is noticed only between calls
_CALLS_PER_THREAD = 32  # so that the threads finish together


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn: -1 is every core, and -2 all but one."""
    n_jobs = 1 if n_jobs is None else operator.index(n_jobs)
    if n_jobs == 0:
        raise ValueError("n_jobs cannot be 0; use 1 for one thread, or -1 for every core")
    return n_jobs if n_jobs > 0 else max(1, (os.cpu_count() or 1) + 1 + n_jobs)


class Headroom(NamedTuple):
    """What a kind of problem needs in a workspace, beyond the programs' own needs."""

    nodes: int = 0
    scratch: int = 0  # floats
    depth: int | None = None  # of the stack, if it is less than those nodes
    group: int = 0  # members, if all the programs of a call are one group


def new_workspace(nodes: int, depth: int, scratch: int, group: int = GROUP_SIZE) -> Workspace:
    stack_at = (MARKS_AT + BLOCK_BYTES) // 8
    scratch_at = stack_at + max(depth, 2) * BLOCK_BYTES // 8  # room for a block's float64 errors
    floats = aligned_empty(scratch_at + scratch, np.float64)
    floats[:stack_at] = 0
    return Workspace(
        code=np.empty(2 * nodes * INSTRUCTION_WORDS, np.int64),
        starts=np.empty(group + 1, np.int64),
        entries=np.empty((depth, 2), np.int64),
        stack=floats[stack_at:scratch_at],
        tally=floats[:stack_at],
        scratch=floats[scratch_at:],
    )


class _Usual(threading.local):
    """Making a workspace takes longer than scoring one program, so each thread keeps one."""

    NODES, DEPTH = 4096, 256

    def __init__(self) -> None:
        self.space = new_workspace(self.NODES, self.DEPTH, 0)


_usual = _Usual()


def _workspace(population: Population, headroom: Headroom) -> Workspace:
    depth = population.needs.stack_depth + (headroom.depth or headroom.nodes)
    offsets = population.needs.inlined_offsets
    nodes = offsets[-1]
    if len(offsets) > GROUP_SIZE + 1 and not headroom.group:
        nodes = (offsets[GROUP_SIZE:] - offsets[:-GROUP_SIZE]).max()
    if nodes <= _Usual.NODES and depth <= _Usual.DEPTH and not any(headroom):
        return _usual.space
    group = headroom.group or GROUP_SIZE
    return new_workspace(nodes + headroom.nodes, depth, headroom.scratch, group)


def run_kernel(
    kernel: Callable[..., None],
    population: Population,
    rows: int,
    threads: int,
    arguments: tuple[Any, ...],
    headroom: Headroom = Headroom(),  # noqa: B008 (immutable)
    workspace: Callable[[Population, Headroom], Any] = _workspace,
) -> None:
    """Call an execution kernel on ranges of programs that cover the population, in order."""
    offsets = population.needs.inlined_offsets
    work = int(offsets[-1]) * rows
    if work < _WORK_PER_THREAD:
        space = workspace(population, headroom)
        return kernel(
            population.packed, registry.definitions, 0, len(offsets) - 1, space, *arguments
        )
    threads = max(1, min(threads, len(population), work // _WORK_PER_THREAD))
    calls = 1 + work // _MOST_WORK_PER_CALL
    if headroom.group:  # programs share work only within a call
        calls = threads * (1 + calls // (4 * threads))
    elif threads > 1:
        calls = max(calls, min(threads * _CALLS_PER_THREAD, 4 * work // _WORK_PER_THREAD))
    cuts = [0, len(population)]
    if calls > 1:
        cuts = np.unique(offsets.searchsorted(np.linspace(0, offsets[-1], calls + 1))).tolist()
    ranges = list(pairwise(cuts))
    waiting = iter(ranges)

    def take_ranges() -> None:
        space = workspace(population, headroom)
        for first, end in waiting:
            kernel(population.packed, registry.definitions, first, end, space, *arguments)

    if threads == 1:
        return take_ranges()
    # Threads last for one call, so a forked process inherits none.
    with ThreadPoolExecutor(threads - 1) as pool:
        try:
            others = [pool.submit(take_ranges) for _ in range(threads - 1)]
            take_ranges()
        finally:
            ranges.clear()  # after Ctrl-C, the other threads find no more work
    for other in others:
        other.result()


def predict_into(
    out: NDArray[Any], population: Population, table: BlockedTable, threads: int
) -> NDArray[Any]:
    arguments = table.describe(), out.ctypes.data, table.rows * out.itemsize
    run_kernel(predict, population, table.rows, threads, arguments)
    return out
