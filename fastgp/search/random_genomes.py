"""Random trees of a language, and random changes to their nodes."""

import numpy as np

from fastgp.grammars.languages import Language
from fastgp.programs.packing import frozen
from fastgp.search.settings import INIT_METHODS, Settings
from fastgp_kernels.bytecode import Floats, Indices, Opcodes, Packed
from fastgp_kernels.growth import grow

MAX_NODES = 10**8  # in one batch of random trees


class RandomGenomes:
    def __init__(self, language: Language, settings: Settings, rng: np.random.Generator) -> None:
        self.language, self.settings, self.rng = language, settings, rng
        self.rules = language.analysis.tables()
        self.max_size = (settings.max_size or MAX_NODES) + language.hidden_nodes
        if (least := language.analysis.least_size(0)) > self.max_size:
            raise ValueError(f"max_size must be at least {least - language.hidden_nodes}")
        if language.has_constants and settings.const_range is None:
            raise ValueError("the grammar has random constants, so const_range cannot be None")
        # Productions of one kind with the same children can stand in for each other.
        productions = language.analysis.productions
        numbers = {production: number for number, production in enumerate(productions)}
        self._families = np.array([numbers[production] for production in productions])
        self._by_family = self._families.argsort(kind="stable").astype(np.int32)
        self._family_sizes = np.bincount(self._families)
        self._family_starts = self._family_sizes.cumsum() - self._family_sizes

    def redrawn(self, nodes: Opcodes) -> tuple[Opcodes, Floats]:
        """Random nodes that can take the places of these."""
        families = self._families[nodes]
        picks = (self.rng.random(len(nodes)) * self._family_sizes[families]).astype(np.int64)
        return self._with_operands(self._by_family[self._family_starts[families] + picks])

    def _with_operands(self, nodes: Opcodes) -> tuple[Opcodes, Floats]:
        operands = self.language.operands.take(nodes)
        if self.language.has_constants and self.settings.const_range:
            (constants,) = np.nonzero(self.language.is_constant.take(nodes))
            operands[constants] = self.rng.uniform(*self.settings.const_range, len(constants))
        return nodes, operands

    def ramped(self, count: int, first: int = 0) -> Packed:
        """Trees of every initial depth in turn, each full or grown, with a function at the root."""
        lowest, highest = self.settings.init_depth
        depths = lowest + (first + np.arange(count)) % (highest - lowest + 1)
        is_full = self.rng.random(count) < INIT_METHODS[self.settings.init_method]
        return self._grow(np.zeros(count, np.int64), depths, np.where(is_full, depths, 1))

    def subtrees(self, count: int) -> Packed:
        """`count` rows of trees, with a tree of each kind in a row. Or else initial trees."""
        if self.settings.mutation_depth is None:
            return self.ramped(count, first=int(self.rng.integers(2**31)))
        kinds = self.language.analysis.kinds
        zeros = np.zeros(count * kinds, np.int64)
        trees = self._grow(
            np.arange(len(zeros)) % kinds, zeros + self.settings.mutation_depth, zeros
        )
        return trees._replace(offsets=trees.offsets[::kinds])

    def _grow(self, kinds: Indices, depths: Indices, full_depths: Indices) -> Packed:
        share = -1.0 if self.settings.p_function is None else float(self.settings.p_function)
        depths = np.minimum(depths, self.settings.depth_limit)
        limits = kinds, depths, full_depths, self.max_size, share
        offsets = np.empty(len(kinds) + 1, np.int64)
        draws, count = np.empty(0), -1
        while count < 0:  # with more draws after the same first ones, until there are enough
            if len(draws) >= MAX_NODES:
                raise ValueError(
                    f"random trees have over {MAX_NODES:,} nodes in all; "
                    "set max_size, or lower init_depth or mutation_depth"
                )
            draws = np.append(draws, self.rng.random(len(draws) + 16 * len(kinds)))
            nodes, waiting = np.empty(len(draws), np.int32), np.empty((len(draws), 2), np.int64)
            count = grow(self.rules, *limits, draws, waiting, nodes, offsets)
        return frozen(Packed(*self._with_operands(nodes[:count]), offsets))
