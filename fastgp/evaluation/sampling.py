"""A weighted sample of a table's rows, on which losses can be estimated without bias."""

import numpy as np

from fastgp.evaluation.layout import BlockedTable
from fastgp.evaluation.scheduling import predict_into, run_kernel
from fastgp.evaluation.scoring import Scorer
from fastgp.programs.program import Population
from fastgp_kernels.bytecode import Floats, Indices
from fastgp_kernels.racing import SHARES, sum_shares

_STRETCH = 1 << 15  # rows, which fit in the cache


def _chances(scorer: Scorer, guides: Population, totals: Floats, start: int) -> Floats:
    """Those of a stretch of rows. A row's weight and each guide's error on it count equally."""
    table = scorer.table.between(start, min(start + _STRETCH, scorer.rows))
    rows = slice(start, start + table.rows)
    outputs = predict_into(np.empty((len(guides), table.rows), table.array.dtype), guides, table, 1)
    errors = scorer.loss.errors(outputs.astype(np.float64, copy=False), scorer.targets.values[rows])
    chances: Floats = (errors / totals[:, None]).sum(axis=0) + 1 / scorer.weight
    if (weights := scorer.weights) is not None:
        chances = np.where(weights[rows] > 0, chances, 0) * weights[rows]
    return chances / (len(guides) + 1)


class Sample:
    """A row that carries much of a guide's error is drawn more often, and counts for less.

    A test cannot see rows that it never drew, and this draws the few that decide a loss.
    """

    def __init__(
        self, scorer: Scorer, guides: Population, size: int, rng: np.random.Generator
    ) -> None:
        totals = scorer.tally(guides, np.inf).complete_totals
        usable = (totals > 0) & (totals < np.inf)
        guides, totals = guides.part(usable), totals[usable]
        marks, reached = (rng.random() + np.arange(size)) / size * (1 - 1e-9), 0.0
        drawn: list[tuple[Indices, Floats]] = []
        for start in range(0, scorer.rows, _STRETCH):
            with np.errstate(all="ignore"):
                chances = _chances(scorer, guides, totals, start)
            ends = reached + chances.cumsum()
            inside = marks[marks.searchsorted(reached) : marks.searchsorted(ends[-1])]
            rows, reached = ends.searchsorted(inside, side="right"), ends[-1]
            drawn.append((start + rows, chances[rows]))
        rows, chances = map(np.concatenate, zip(*drawn, strict=True))
        order = np.resize(rng.permutation(len(rows)), size)
        rows, weights = rows[order], 1 / chances[order]
        if scorer.weights is not None:
            weights *= scorer.weights[rows]
        table = BlockedTable(scorer.table.take(rows), scorer.table.array.dtype)
        y = scorer.targets.values[rows]
        self._scorer = Scorer(scorer.interface, table, y, weights, scorer.loss, scorer.threads)

    def sums(self, programs: Population, start: int, rows: int) -> Floats:
        """The errors on a stretch of the sample, as programs x shares."""
        scorer, sums, share = self._scorer, np.empty((len(programs), SHARES)), rows // SHARES
        starts = np.arange(SHARES) * (scorer.rows // SHARES) + start // SHARES
        arguments = scorer.table.describe(), scorer.targets, starts, share, sums
        run_kernel(sum_shares, programs, rows, scorer.threads, arguments)
        return sums
