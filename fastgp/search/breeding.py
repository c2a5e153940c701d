"""Makes a whole generation of genomes at once.

Crossover, subtree mutation and hoist mutation are one operation: a subtree of the parent is cut
out, and another of its kind is grafted in. They differ only in where the graft comes from.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastgp.evaluation.matching import Interface
from fastgp.grammars.grammar import Grammar
from fastgp.grammars.languages import GrammarLanguage, Language, TreeLanguage
from fastgp.programs import packing
from fastgp.search.random_genomes import RandomGenomes
from fastgp.search.settings import Settings
from fastgp_kernels import grafting
from fastgp_kernels.bytecode import Indices, Packed


def _language(interface: Interface, settings: Settings) -> Language:
    grammar = settings.grammar
    if grammar is None:
        return TreeLanguage(interface, settings.function_set, settings.const_range is not None)
    grammar = grammar if isinstance(grammar, Grammar) else Grammar.read(grammar)
    return GrammarLanguage(interface, grammar, settings.depth_limit)


class Lineage(NamedTuple):
    """How children were made. Trees and nodes are those of the parents, then of random donors."""

    methods: Indices
    parents: Indices
    donors: Indices
    offsets: Indices  # by tree
    sizes: Indices  # by node
    cuts: Indices
    grafts: Indices
    redrawn: Indices  # the children's nodes that point mutation drew again


class Breeder:
    def __init__(self, interface: Interface, settings: Settings, rng: np.random.Generator) -> None:
        self.settings, self.rng = settings, rng
        self.language = _language(interface, settings)
        self.random = RandomGenomes(self.language, settings, rng)
        shares = np.zeros(grafting.COPY)
        shares[grafting.CROSSOVER] = settings.p_crossover
        shares[grafting.SUBTREE_MUTATION] = settings.p_subtree_mutation
        shares[grafting.HOIST_MUTATION] = settings.p_hoist_mutation
        shares[grafting.POINT_MUTATION] = settings.p_point_mutation
        self._method_ends = shares.cumsum()
        self.lineage: Lineage | None = None  # of the last children

    def children(self, genomes: Packed, count: int, select: Callable[[int], Indices]) -> Packed:
        """`select(n)` gives the indices of n parents."""
        methods = self._method_ends.searchsorted(self.rng.random(count), side="right")
        regrown, pointed = methods == grafting.SUBTREE_MUTATION, methods == grafting.POINT_MUTATION
        pool = packing.concatenate(genomes, self.random.subtrees(int(regrown.sum())))
        parents, donors = select(2 * count).reshape(2, count)
        donors[regrown] = range(len(genomes.offsets) - 1, len(pool.offsets) - 1)

        settings, rules, roots = self.settings, self.random.rules, pool.offsets[1:] - 1
        shapes = packing.measure(pool.opcodes, rules.arities, rules.labels)
        # A donor as large as an initial tree gives only a part of itself.
        crossed = regrown & (settings.mutation_depth is None)
        starts, ends = np.empty((2, count, 3), np.int64)
        grafting.plan(
            shapes, np.where(crossed, grafting.CROSSOVER, methods), roots[parents], roots[donors],
            self.rng.random((count, 2)), settings.cut_points == "by node", settings.depth_limit,
            self.random.max_size, starts, ends,
        )  # fmt: skip
        children, redrawn = packing.assemble(pool, starts, ends), np.empty(0, np.int64)
        if pointed.any():
            children, redrawn = self._point_mutated(children, pointed)
        grafts = pool.offsets, shapes.sizes, starts[:, 2] - 1, ends[:, 1] - 1
        self.lineage = Lineage(methods, parents, donors, *grafts, redrawn)
        return children

    def _point_mutated(self, genomes: Packed, chosen: np.ndarray) -> tuple[Packed, Indices]:
        opcodes, operands = genomes.opcodes.copy(), genomes.operands.copy()
        nodes = np.flatnonzero(chosen.repeat(np.diff(genomes.offsets)))
        nodes = nodes[self.rng.random(len(nodes)) < self.settings.p_point_replace]
        opcodes[nodes], operands[nodes] = self.random.redrawn(opcodes[nodes])
        return packing.frozen(Packed(opcodes, operands, genomes.offsets)), nodes
