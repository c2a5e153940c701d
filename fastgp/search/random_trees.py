"""Random nodes and random trees."""

import numpy as np

from fastgp.programs.registry import Primitive, registry
from fastgp.search.settings import INIT_METHODS, Settings
from fastgp_kernels.bytecode import CONSTANT, VARIABLE, Floats, Indices, Opcodes, Packed
from fastgp_kernels.growth import grow

MAX_NODES = 10**8  # in one batch of random trees


class RandomTrees:
    def __init__(self, settings: Settings, columns: int, rng: np.random.Generator) -> None:
        self.settings, self.columns, self.rng = settings, columns, rng
        functions = [f if isinstance(f, Primitive) else registry[f] for f in settings.function_set]
        terminals = [VARIABLE] * columns + [CONSTANT] * (settings.const_range is not None)
        if not terminals:
            raise ValueError("a search needs at least one column, or else constants")
        functions.sort(key=lambda function: function.arity)
        self._function_arities = np.array([function.arity for function in functions], np.int64)
        # All that a node can be, by arity. A variable's place in this list is its column.
        self._choices = np.array(terminals + [function.opcode for function in functions], np.int32)
        self._counts = np.bincount(registry.definitions.arities[self._choices])
        self._firsts = self._counts.cumsum() - self._counts

    def nodes(self, arities: np.ndarray) -> tuple[Opcodes, Floats]:
        """Opcodes and operands for nodes of these arities."""
        picks = (self.rng.random(len(arities)) * self._counts[arities]).astype(np.int64)
        opcodes = self._choices[self._firsts[arities] + picks]
        operands = np.where(opcodes == VARIABLE, picks, 0.0)
        if self.settings.const_range is not None:
            (constants,) = np.nonzero(opcodes == CONSTANT)
            operands[constants] = self.rng.uniform(*self.settings.const_range, len(constants))
        return opcodes, operands

    def ramped(self, count: int) -> Packed:
        """Trees of every initial depth in turn, each full or grown, with a function at the root."""
        lowest, highest = self.settings.init_depth
        depths = lowest + np.arange(count) % (highest - lowest + 1)
        is_full = self.rng.random(count) < INIT_METHODS[self.settings.init_method]
        return self._grow(depths, np.where(is_full, depths, 1))

    def subtrees(self, count: int) -> Packed:
        return self._grow(np.full(count, self.settings.mutation_depth), np.zeros(count, np.int64))

    def _grow(self, depths: Indices, full_depths: Indices) -> Packed:
        depths = np.minimum(depths, self.settings.max_depth)
        max_size = self.settings.max_size or MAX_NODES
        limits = depths, full_depths, max_size, self._function_arities, int(self._counts[0])
        offsets = np.empty(len(depths) + 1, np.int64)
        draws, nodes = np.empty(0), -1
        while nodes < 0:  # with more draws after the same first ones, until there are enough
            if len(draws) >= MAX_NODES:
                raise ValueError(
                    f"random trees have over {MAX_NODES:,} nodes in all; "
                    "set max_size, or lower init_depth or mutation_depth"
                )
            draws = np.append(draws, self.rng.random(len(draws) + 16 * len(depths)))
            arities = np.empty(len(draws), np.int32)
            open_levels = np.empty(1 + len(draws) * len(self._counts), np.int64)
            nodes = grow(*limits, draws, open_levels, arities, offsets)
        return Packed(*self.nodes(arities[:nodes]), offsets)
