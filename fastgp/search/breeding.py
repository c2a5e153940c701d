"""Makes a whole generation of trees at once.

Crossover, subtree mutation and hoist mutation are one operation: a subtree of the parent is cut
out, and another is grafted in. They differ only in where the graft comes from.
"""

from collections.abc import Callable

import numpy as np

from fastgp.programs.names import Names
from fastgp.programs.program import Population
from fastgp.programs.registry import registry
from fastgp.search.random_trees import RandomTrees
from fastgp.search.settings import Settings
from fastgp_kernels.bytecode import FIRST_PRIMITIVE, Indices

_FUNCTION_SHARE = 0.9  # of cut points, after Koza


class TreeBreeder:
    def __init__(
        self, settings: Settings, columns: int, names: Names, rng: np.random.Generator
    ) -> None:
        self.settings, self.names, self.rng = settings, names, rng
        self.random = RandomTrees(settings, columns, rng)

    def first_generation(self, count: int) -> Population:
        return Population.from_bytecode(*self.random.ramped(count), self.names)

    def children(
        self, population: Population, count: int, select: Callable[[int], Indices]
    ) -> Population:
        """`select(n)` gives the indices of n parents."""
        ends = np.cumsum(self.settings.variation_shares)
        method = ends.searchsorted(self.rng.random(count), side="right")
        crossed, regrown, hoisted, pointed = (method == index for index in range(len(ends)))

        fresh = self.random.subtrees(int(regrown.sum()))
        pool = population + Population.from_bytecode(*fresh, self.names)
        offsets = pool.packed.offsets
        sizes, heights, levels = pool.shapes()
        pick = self._node_picker(pool)

        parents, donors = select(count), select(int(crossed.sum()))
        start, end = offsets[parents], offsets[parents + 1]
        cut = pick(start, end)
        cut_start = cut + 1 - sizes[cut]
        graft = cut.copy()  # grafting the cut subtree back copies the parent
        graft[crossed] = pick(offsets[donors], offsets[donors + 1])
        graft[regrown] = offsets[len(population) + 1 :] - 1
        graft[hoisted] = pick(cut_start[hoisted], cut[hoisted] + 1)

        too_deep = levels[cut] + heights[graft] > self.settings.max_depth
        too_large = end - start - sizes[cut] + sizes[graft] > (self.settings.max_size or np.inf)
        graft = np.where(too_deep | too_large, cut, graft)
        children = pool.assemble(
            np.stack([start, graft + 1 - sizes[graft], cut + 1], axis=1),
            np.stack([cut_start, graft + 1, end], axis=1),
        )
        return self._point_mutated(children, pointed) if pointed.any() else children

    def _node_picker(self, pool: Population) -> Callable[[Indices, Indices], Indices]:
        is_function = pool.packed.opcodes >= FIRST_PRIMITIVE
        functions, leaves = np.flatnonzero(is_function), np.flatnonzero(~is_function)
        nodes = np.concatenate([functions, leaves])

        def pick(start: Indices, end: Indices) -> Indices:
            """A random node of each subtree that runs from `start` up to `end`."""
            first, last = functions.searchsorted(start), functions.searchsorted(end)
            leaf = (self.rng.random(len(start)) >= _FUNCTION_SHARE) | (first == last)
            first = np.where(leaf, len(functions) + start - first, first)
            last = np.where(leaf, len(functions) + end - last, last)
            picked: Indices = nodes[self.rng.integers(first, last)]
            return picked

        return pick

    def _point_mutated(self, children: Population, chosen: np.ndarray) -> Population:
        opcodes, operands = children.packed.opcodes.copy(), children.packed.operands.copy()
        nodes = np.flatnonzero(chosen.repeat(children.sizes))
        nodes = nodes[self.rng.random(len(nodes)) < self.settings.p_point_replace]
        arities = registry.definitions.arities[opcodes[nodes]]
        opcodes[nodes], operands[nodes] = self.random.nodes(arities)
        return Population.from_bytecode(opcodes, operands, children.packed.offsets, self.names)
