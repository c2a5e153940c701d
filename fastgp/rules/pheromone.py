"""The MAX-MIN pheromone of cAnt-MinerPB, with a value for each edge at each rule position."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fastgp_kernels.ants import Trails

_INITIAL, _P_BEST, _DEPOSIT_SHARE = 10.0, 0.05, 0.2


class Pheromone:
    """Only vertices that a rewarded path has left get a row of their own."""

    def __init__(self, vertices: int, kept_share: float) -> None:
        self._vertices, self._kept_share = vertices, kept_share
        self.lowest = self.highest = _INITIAL
        self.reset()

    def reset(self) -> None:
        self.trails = Trails(np.zeros((0, self._vertices), np.int64), np.ones((1, self._vertices)))
        self._elsewhere = np.empty(0)  # by position: the value on the edges with no row

    def set_bounds(self, best_quality: float) -> None:
        p = _P_BEST ** (1 / self._vertices)
        self.highest = max(best_quality, 1e-9) * _DEPOSIT_SHARE / (1 - self._kept_share)
        choices = max(self._vertices / 2 - 1, 1e-9)
        self.lowest = self.highest * min(1, (1 - p) / (choices * p))

    def reward(self, paths: Sequence[Sequence[int]], quality: float) -> None:
        """`paths` has the vertices of each rule, the default rule's none included."""
        rows, table = self.trails
        if (new := len(paths) - len(rows)) > 0:
            rows = np.pad(rows, ((0, new), (0, 0)))
            self._elsewhere = np.append(self._elsewhere, [_INITIAL] * new)
        for values in (table[1:], self._elsewhere):
            np.clip(values * self._kept_share, self.lowest, self.highest, out=values)
        for position, path in enumerate(paths):
            for here, there in pairwise([0, *path]):
                if not rows[position, here]:
                    rows[position, here] = len(table)
                    table = np.vstack([table, np.full(self._vertices, self._elsewhere[position])])
                edge = rows[position, here], there
                table[edge] = min(table[edge] + _DEPOSIT_SHARE * quality, self.highest)
        self.trails = Trails(rows, table)
