"""Which formulas are allowed, which survive, and which is the best for its size."""

import numpy as np
from numpy.typing import NDArray

from fastgp.evaluation.evaluator import Evaluator
from fastgp.formulas.settings import FormulaSettings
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
_SCALING_NODES, _LINE_NODES = 4, 5
_RIVALS = 3
# A node must explain more than the best of many would by chance: the squares of so many rows,
# and at least this share.
_PRICE, _LEAST_PRICE = 3.0, 3e-4


def undominated(cohort: Cohort, rivals: int = _RIVALS) -> Cohort:
    """The members for which fewer than `rivals` others are better, and no larger."""
    order = np.lexsort((cohort.losses, cohort.sizes))
    losses = cohort.losses[order]
    ratios, is_earlier = losses[None, :] / losses[:, None], np.tri(len(order), k=-1, dtype=bool)
    is_distinct = ~(is_earlier & (np.abs(ratios - 1) < _ALIKE)).any(axis=1)
    beaten_by = (is_earlier & (ratios < 1) & is_distinct).sum(axis=1)
    return cohort.take(order[is_distinct & (beaten_by < rivals)])


def bounds_by_size(cohort: Cohort, sizes: Indices) -> Floats:
    """The loss that a newcomer of each size must beat."""
    every = np.arange(sizes.max(initial=0) + 1)[:, None]
    losses = np.where(cohort.sizes <= every, cohort.losses, np.inf)
    losses = np.pad(losses, ((0, 0), (0, _RIVALS)), constant_values=np.inf)
    bounds: Floats = np.partition(losses, _RIVALS - 1)[sizes, _RIVALS - 1]
    return bounds


class Judge:
    def __init__(
        self, tuner: Tuner, settings: FormulaSettings, count: float, rng: np.random.Generator
    ) -> None:
        self._tuner, self._settings, rows = tuner, settings, tuner.rows
        self.count = count  # of rows, as evidence
        # A small limit must not shut out the formulas that need no scaling. With more nodes than
        # rows, a formula could pass through them all.
        largest = max(min(settings.max_size, 20), settings.max_size - _SCALING_NODES)
        self.largest_body = min(largest, max(len(rows.y), int(count)))
        # Mostly each column's own values in new combinations, and else anywhere in the box.
        drawn = rng.integers(len(rows.y), size=(_PROBES, len(tuner.box)))
        probes = np.take_along_axis(rows.X, drawn, axis=0)
        probes[::4] = rng.uniform(tuner.box[:, 0], tuner.box[:, 1], probes[::4].shape)
        self._probes, self._middle = Evaluator(probes), tuner.middle
        self._reach = _REACH * np.ptp(rows.y) + 1e-9 * abs(self._middle)
        residual = max(_EXACT * rows.y.std(), 1e-14 * np.abs(rows.y).max(), 1e-150)
        self.exact_error = tuner.objective.error_of(residual, self._middle)

    @property
    def exact_total(self) -> float:
        """A fit with no more, on the tuner's rows, counts as exact."""
        return self.exact_error * len(self._tuner.rows.y)

    def allows(self, programs: Population, largest: int) -> NDArray[np.bool_]:
        arities = registry.definitions.arities
        nests = np.sign(arities)
        nests[[registry[name].opcode for name in _ARITHMETIC]] = 0
        heights = packing.measure(programs.packed.opcodes, arities, nests).heights
        is_shallow = heights[programs.packed.offsets[1:] - 1] <= self._settings.max_nesting
        return is_shallow & (programs.sizes <= largest)

    @np.errstate(all="ignore")
    def trusts(self, fitted: Fitted, is_finite: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Whether each has no pole in the box, and stays near the target's range on new rows."""
        if self._settings.allow_poles:
            return np.ones(len(is_finite), np.bool_)
        scales, offsets = (part[:, None] for part in fitted.lines())
        gaps = np.abs(scales * self._probes.predict(fitted.programs) + offsets - self._middle)
        is_sane = (gaps <= self._reach).all(axis=1) | (fitted.programs.sizes == 1)
        trusted: NDArray[np.bool_] = is_finite & (is_sane | (fitted.totals <= self.exact_total))
        return trusted

    def merits(self, mean_errors: Floats, sizes: Indices) -> Floats:
        """Lower is better. Nodes cost more as their constants use up the rows."""
        prices = np.maximum(_PRICE / np.maximum(self.count - sizes / 2, 1), _LEAST_PRICE)
        errors = np.maximum(mean_errors, self.exact_error)
        # A straight line is the first thing that anyone would try, even on a handful of rows.
        nodes = sizes - 0.6 * np.minimum(sizes, _LINE_NODES) * (self.count < 10)
        return self._tuner.objective.deviance(errors) + prices * nodes
