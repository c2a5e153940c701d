"""Makes a whole generation of trees at once.

Crossover, subtree mutation and hoist mutation are one operation: a subtree of the parent is cut
out, and another is grafted in. They differ only in where the graft comes from.
"""

from collections.abc import Callable

import numpy as np

from fastgp.programs.names import Names
from fastgp.programs.program import Population, assemble
from fastgp.programs.registry import registry
from fastgp.search.random_trees import MAX_NODES, RandomTrees
from fastgp.search.settings import Settings
from fastgp_kernels import grafting
from fastgp_kernels.bytecode import Indices

_POINT_MUTATION = 3  # its place in `Settings.variation_shares`


class TreeBreeder:
    def __init__(
        self, settings: Settings, columns: int, names: Names, rng: np.random.Generator
    ) -> None:
        self.settings, self.names, self.rng = settings, names, rng
        self.random = RandomTrees(settings, columns, rng)
        self._method_ends = np.cumsum(settings.variation_shares)

    def first_generation(self, count: int) -> Population:
        return Population.from_bytecode(*self.random.ramped(count), self.names)

    def children(
        self, population: Population, count: int, select: Callable[[int], Indices]
    ) -> Population:
        """`select(n)` gives the indices of n parents."""
        methods = self._method_ends.searchsorted(self.rng.random(count), side="right")
        regrown, pointed = methods == grafting.SUBTREE_MUTATION, methods == _POINT_MUTATION
        fresh = self.random.subtrees(int(regrown.sum()))
        pool = population + Population.from_bytecode(*fresh, self.names)
        roots = pool.packed.offsets[1:] - 1
        parents, donors = roots[select(2 * count)].reshape(2, count)
        donors[regrown] = roots[len(population) :]

        starts, ends = np.empty((2, count, 3), np.int64)
        draws = self.rng.random((count, 2))
        limits = self.settings.max_depth, self.settings.max_size or MAX_NODES
        grafting.plan(pool.shapes(), methods, parents, donors, draws, *limits, starts, ends)
        children = assemble(pool, starts, ends)
        return self._point_mutated(children, pointed) if pointed.any() else children

    def _point_mutated(self, children: Population, chosen: np.ndarray) -> Population:
        opcodes, operands = children.packed.opcodes.copy(), children.packed.operands.copy()
        nodes = np.flatnonzero(chosen.repeat(children.sizes))
        nodes = nodes[self.rng.random(len(nodes)) < self.settings.p_point_replace]
        arities = registry.definitions.arities[opcodes[nodes]]
        opcodes[nodes], operands[nodes] = self.random.nodes(arities)
        return Population.from_bytecode(opcodes, operands, children.packed.offsets, self.names)
