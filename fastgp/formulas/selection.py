"""Which formulas are allowed, which survive, and which is the best for its size."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastgp.evaluation.evaluator import Evaluator
from fastgp.formulas.breeding import P
from fastgp.formulas.objective import Objective
from fastgp.formulas.rows import Rows
from fastgp.formulas.tuning import Fitted, Tuner
from fastgp.programs import packing
from fastgp.programs.program import Population
from fastgp.programs.registry import registry
from fastgp.search.cohorts import Cohort
from fastgp_kernels.bytecode import Floats, Indices

_ALIKE = 1e-4  # losses that are closer are taken for the same formula, written two ways
_ARITHMETIC = ("add", "sub", "mul", "div", "pdiv", "neg", "square")
_PROBES, _REACH = 256, 10  # a prediction is sane within so many ranges of the target
_EXACT = 1e-10  # of the target's spread, as the size of a residual
_SCALING_NODES = 4


def undominated(cohort: Cohort, rivals: int) -> Cohort:
    """The members for which fewer than `rivals` others are better, and no larger."""
    order = np.lexsort((cohort.losses, cohort.sizes))
    losses = cohort.losses[order]
    ratios, is_earlier = losses[None, :] / losses[:, None], np.tri(len(order), k=-1, dtype=bool)
    is_distinct = ~(is_earlier & (np.abs(ratios - 1) < _ALIKE)).any(axis=1)
    beaten_by = (is_earlier & (ratios < 1) & is_distinct).sum(axis=1)
    return cohort.take(order[is_distinct & (beaten_by < rivals)])


def bounds_by_size(cohort: Cohort, rivals: int, sizes: Indices) -> Floats:
    """The loss that a newcomer of each size must beat."""
    every = np.arange(sizes.max(initial=0) + 1)[:, None]
    losses = np.where(cohort.sizes <= every, cohort.losses, np.inf)
    losses = np.pad(losses, ((0, 0), (0, rivals)), constant_values=np.inf)
    bounds: Floats = np.partition(losses, rivals - 1)[sizes, rivals - 1]
    return bounds


class Judge:
    def __init__(
        self,
        rows: Rows,
        box: Floats,
        objective: Objective,
        max_size: int,
        max_nesting: int,
        allow_poles: bool,
        rng: np.random.Generator,
    ) -> None:
        self.objective, self.max_size = objective, max_size
        self._max_nesting, self._allow_poles = max_nesting, allow_poles
        # A small limit must not shut out the formulas that need no scaling.
        self.largest_body = max_size - _SCALING_NODES * (max_size > 20)
        # Mostly each column's own values in new combinations, and else anywhere in the box.
        mixed = np.take_along_axis(rows.X, rng.integers(len(rows.y), size=(_PROBES, len(box))), 0)
        mixed[::4] = rng.uniform(*box.T, mixed[::4].shape)
        self._probes = Evaluator(mixed)
        self._middle, self._reach = np.median(rows.y), _REACH * np.ptp(rows.y)
        self._price = max(P["KAPPA"] / rows.effective_count, P["FLOOR"])
        size = max(_EXACT * rows.y.std(), 1e-14 * np.abs(rows.y).max(), 1e-150)
        self._exact = objective.error_of(size, self._middle)

    def exact(self, tuner: Tuner) -> float:
        """The total below which a fit counts as exact."""
        return self._exact * len(tuner.rows.y)

    def allows(self, programs: Population, largest: int | None = None) -> NDArray[np.bool_]:
        arities = registry.definitions.arities
        nests = np.sign(arities)
        nests[[registry[name].opcode for name in _ARITHMETIC]] = 0
        heights = packing.measure(programs.packed.opcodes, arities, nests).heights
        is_shallow = heights[programs.packed.offsets[1:] - 1] <= self._max_nesting
        return is_shallow & (programs.sizes <= (largest or self.largest_body))

    @np.errstate(all="ignore")
    def trusts(self, fitted: Fitted, is_finite: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Whether each has no pole in the box, and stays near the target's range on new rows."""
        if self._allow_poles:
            return np.ones(len(is_finite), np.bool_)
        scales, offsets = (part[:, None] for part in fitted.lines())
        gaps = np.abs(scales * self._probes.predict(fitted.programs) + offsets - self._middle)
        is_sane = (gaps <= self._reach + 1e-9 * abs(self._middle)).all(axis=1)
        return is_finite & (is_sane | (fitted.programs.sizes < 4) | (fitted.totals < 1e6 * self._exact))

    def merits(self, mean_errors: Floats, sizes: Indices) -> Floats:
        """Lower is better. A node must explain more than the best of many would by chance."""
        return self.objective.deviance(np.maximum(mean_errors, self._exact)) + self._price * sizes
