"""Plans which subtrees are folded into constants, and which are computed once for all programs."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from fastgp.evaluation.layout import BlockedTable
from fastgp.evaluation.scheduling import Headroom, predict_into, run_kernel
from fastgp.programs import packing
from fastgp.programs.identity import firsts_of, subtree_prints
from fastgp.programs.program import Population
from fastgp.programs.registry import registry
from fastgp_kernels import sharing
from fastgp_kernels.bytecode import FIRST_COMPOSITE, FIRST_PRIMITIVE, VARIABLE, Floats, Indices
from fastgp_kernels.cpu import BLOCK_BYTES
from fastgp_kernels.primitives import PRIMITIVES

_MOST_SHARED = 512
_SAMPLED_PROGRAMS = 32
SURE_BLOCKS = 512  # with as many, planning costs under 2% even if it finds nothing
_WORTHWHILE_SHARE = 0.8  # of the nodes are left, at most


@lru_cache(maxsize=1)
def _costs(opcode_count: int) -> Floats:
    """Roughly, by opcode, in additions."""
    costs = np.diff(registry.definitions.bodies.offsets)[:opcode_count] / 2
    costs[FIRST_PRIMITIVE:FIRST_COMPOSITE] = [
        8 if entry.ulps else 3 if entry.name.endswith(("div", "sqrt")) else 1
        for entry in PRIMITIVES
    ]
    return costs


class Plan(NamedTuple):
    programs: Population
    parts: Population
    details: sharing.Sharing

    def run(self, table: BlockedTable, targets: Any, threads: int, progress: Any) -> None:
        count, needs = len(self.parts), self.parts.needs
        headroom = Headroom(
            nodes=int(needs.inlined_offsets[-1]),
            scratch=count * (sharing.PART_BLOCKS * BLOCK_BYTES // 8 + 1),
            group=count + len(self.programs),
            depth=needs.stack_depth,
        )
        blocks = table.describe()._replace(
            tile_rows=sharing.TILE_BLOCKS * table.block_rows, group=len(self.programs)
        )
        arguments = blocks, targets, self.details, *progress
        run_kernel(sharing.score_sharing, self.programs, targets.rows, threads, arguments, headroom)


def _distinct(population: Population) -> tuple[Indices, Indices]:
    """For each node: the size of its subtree, and the first node with the same subtree."""
    sizes = population.shapes().sizes
    return sizes, firsts_of(subtree_prints(population, sizes))


def _is_repetitive(population: Population) -> bool:
    sizes, firsts = _distinct(population.part(slice(_SAMPLED_PROGRAMS)))
    (large,) = np.nonzero(sizes > 4)
    return bool(25 * np.count_nonzero(firsts[large] != large) > len(large))


def plan(population: Population, table: BlockedTable, blocks: float) -> Plan | None:
    """`blocks` is how many a program is likely to run on. There is no plan if it would not pay."""
    if blocks < SURE_BLOCKS and not _is_repetitive(population):
        return None
    packed, (sizes, firsts) = population.packed, _distinct(population)
    nodes, costs = len(sizes), _costs(len(registry.definitions.arities))
    savings, is_constant = np.empty(nodes), np.zeros(nodes, np.bool_)
    sharing.appraise(packed, sizes, firsts, costs, savings, is_constant, np.zeros((2, nodes)))
    is_first = firsts == np.arange(nodes)

    values = np.full(nodes, np.nan)  # a NaN is never folded, since it may stand for a failed check
    if len(folded := np.flatnonzero(is_constant & is_first & (sizes > 1) & (sizes <= 64))):
        constants = Population.from_bytecode(*packing.subtrees(packed, sizes, folded))
        outputs = np.empty((len(folded), 1), table.array.dtype)
        values[folded] = predict_into(outputs, constants, table.between(0, 1), 1)[:, 0]
        values = values[firsts]

    (shared,) = np.nonzero(savings > 0)
    shared = shared[savings[shared].argsort(kind="stable")[-_MOST_SHARED:]]
    roots = np.append(np.flatnonzero(is_first & (packed.opcodes == VARIABLE)), shared)
    parts = np.full(nodes, -1)
    parts[roots] = np.arange(len(roots))
    parts = parts[firsts]

    def rewritten(roots: Indices, keeps_root: bool) -> Population:
        out = packing.empty(int(sizes[roots].sum()), len(roots))
        sharing.rewrite(packed, sizes, parts, values, roots, keeps_root, out)
        return Population.from_bytecode(*packing.trimmed(out))

    programs, bodies = rewritten(packed.offsets[1:] - 1, False), rewritten(roots, True)
    if programs.packed.offsets[-1] + bodies.packed.offsets[-1] > _WORTHWHILE_SHARE * nodes:
        return None
    (needing,) = np.nonzero(parts >= 0)
    details = sharing.Sharing(bodies.packed, parts[needing], needing.searchsorted(packed.offsets))
    return Plan(programs, bodies, details)
