"""Works out how deep and how large the trees of each production must be."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastgp_kernels.growth import Productions

NEVER = 2**40  # the depth of what cannot finish


class Production(NamedTuple):
    """Non-terminals are numbered from 0, the start, and called kinds."""

    kind: int
    children: tuple[int, ...] = ()


class Analysis:
    """A production adds a level of depth if it can lead back to its own kind.

    So the depth of a derivation of `<e> ::= (<e> <op> <e>) | <var>` is that of its formula.
    """

    def __init__(self, productions: Sequence[Production]) -> None:
        self.productions = productions
        self.kinds = 1 + max(production.kind for production in productions)
        self.steps = self._steps()
        # The least (depth, size) of each kind, and the production that gives it.
        self._least = [(NEVER, NEVER)] * self.kinds
        self._simplest = [0] * self.kinds
        changed = True
        while changed:
            changed = False
            for index, (kind, _) in reversed(list(enumerate(productions))):
                if (least := self._least_of(index)) < self._least[kind]:
                    self._least[kind], self._simplest[kind], changed = least, index, True

    def _steps(self) -> list[int]:
        reach = np.eye(self.kinds, dtype=np.bool_)
        for kind, children in self.productions:
            reach[kind, list(children)] = True
        for via in range(self.kinds):  # Warshall's transitive closure
            reach[reach[:, via]] |= reach[via]
        return [int(any(reach[c, kind] for c in children)) for kind, children in self.productions]

    def _least_of(self, index: int) -> tuple[int, int]:
        children = [self._least[child] for child in self.productions[index].children]
        depth = self.steps[index] + max((depth for depth, _ in children), default=0)
        return min((depth, min(NEVER, 1 + sum(size for _, size in children))), (NEVER, NEVER))

    def least_depth(self, kind: int) -> int:
        return self._least[kind][0]

    def least_size(self, kind: int) -> int:
        return self._least[kind][1]

    def tables(self) -> Productions:
        """For the kernels. Every kind must be able to finish."""
        kinds, children = zip(*self.productions, strict=True)
        depths, sizes = np.array(list(map(self._least_of, range(len(kinds))))).T
        least_sizes = np.array(self._least)[:, 1].copy()
        labels, arities = 2 * np.array(kinds) + self.steps, np.array(list(map(len, children)))
        child_kinds = np.zeros((len(kinds), arities.max()), np.int64)
        child_kinds[np.arange(arities.max()) < arities[:, None]] = [
            c for row in children for c in row
        ]
        fitting = np.zeros((2 * self.kinds, depths.max() + 1), np.int64)
        np.add.at(fitting, (labels, depths), 1)
        counts = fitting.sum(axis=1)
        return Productions(
            arities,
            labels,
            child_kinds,
            growths=sizes - least_sizes[list(kinds)],
            by_label=np.lexsort((depths, labels)),
            label_starts=counts.cumsum() - counts,
            fitting=fitting.cumsum(axis=1),
            simplest=np.array(self._simplest),
            least_sizes=least_sizes,
        )
