"""The regressor's search. A member is a formula without its outer scale and offset.

A member survives unless several others are both smaller and better. A search that has stalled is
put aside, and another starts. Losses are totals on a sample of the rows.
"""

import math
from dataclasses import replace

import numpy as np

from fastgp.evaluation.matching import Interface
from fastgp.evaluation.scoring import Scores
from fastgp.formulas.algebra import scaled
from fastgp.formulas.breeding import FormulaBreeder
from fastgp.formulas.rows import Rows
from fastgp.formulas.selection import undominated
from fastgp.problems.problem import HELD_OUT_SHARE
from fastgp.programs.program import Population
from fastgp.search.cohorts import Brood, Cohort
from fastgp.search.loop import Loop
from fastgp.search.records import Generation, StopReason
from fastgp.search.settings import Settings

_ALL_ROWS_UP_TO, _MOST_SAMPLED = 1600, 4096
_SAMPLE_LIFE = 10  # generations
_PATIENCE, _GAIN = 20, 0.05  # a start is given up after so many generations with no such gain
_AFTER_EXACT = 6  # generations in which an exact formula has not shrunk
# Without noise, a wrong formula can be refined for ever. Gains stop counting at residuals of this
# share of the target's spread, and an exact fit that is larger than this is tried for once more.
_NEARLY_EXACT, _SURE_SIZE = 3e-4, 25


class FormulaSearch(Loop):
    breeder: FormulaBreeder

    def __init__(self, breeder: FormulaBreeder, settings: Settings, budget: float) -> None:
        self._tuner, self._judge, self._budget = breeder.tuner, breeder.judge, budget
        self._pool = rows = breeder.tuner.rows
        # A target is checked on exact losses, which this loop does not have.
        settings = replace(settings, stopping_criteria=None)
        interface = Interface(rows.X.shape[1], None)
        super().__init__(interface, len(rows.y), settings, breeder.rng, breeder)
        if settings.early_stopping:
            self._hold_out(rows)
        count = len(self._pool.y)
        self._sample_size = min(
            count, max(_ALL_ROWS_UP_TO, math.isqrt(1024 * count)), _MOST_SAMPLED
        )
        self._put_aside = Population("1")
        self._last_gain, self._merit = 0, math.inf
        self._is_exact = self._doubted = False
        self._near_error = self._tuner.objective.error_of(_NEARLY_EXACT * rows.y.std(), rows.y[0])

    def _hold_out(self, rows: Rows) -> None:
        held = round(HELD_OUT_SHARE * len(rows.y))
        if not held:
            raise ValueError("early_stopping needs at least 3 different rows")
        self._pool, unseen = rows.take(slice(held, None)), rows.take(slice(held))
        self._tuner.aim_at(self._pool)
        losses = self._tuner.objective.losses
        self.validate = lambda program: float(losses(Population(program), *unseen)[0])

    def candidates(self) -> Population:
        """The best of each size from this start and earlier ones, on the tuner's rows."""
        assert self.cohort
        present = self.breeder.express(undominated(self.cohort, 2).genomes)
        refitted = self.breeder.brood(self._put_aside + present).cohort
        return self.breeder.express(undominated(refitted, 1).genomes) + Population("1")

    def lowest_error(self) -> float:
        """An estimate of the best member's mean error."""
        assert self.cohort
        return float(self.cohort.losses.min()) / len(self._tuner.rows.y)

    def _draw_sample(self) -> None:
        index = self.rng.choice(len(self._pool.y), self._sample_size, replace=False)
        self._tuner.aim_at(self._pool.take(index))
        if self.cohort:
            self.cohort = self.breeder.brood(self.population() + Population("1")).cohort

    def breed(self) -> Brood:
        is_due = self.generation % _SAMPLE_LIFE == 0 and self._sample_size < len(self._pool.y)
        if is_due:
            self._draw_sample()
        if self.cohort is None:
            return self.breeder.first(0)
        if self.generation - self._last_gain > _PATIENCE:
            self._put_aside, self._merit = self.candidates(), math.inf
            return self.breeder.first(0)
        return self.breeder.children(self.cohort, 0, self.select).after(self.cohort)

    def score(self, brood: Brood) -> Scores:
        count, self._budget = len(brood.fresh), self._budget - brood.evaluations
        cases = np.full(count, self._sample_size)
        return Scores(brood.cohort.losses[brood.fresh], cases, np.zeros(count, np.bool_))

    def survivors(self, cohort: Cohort) -> Cohort:
        cohort = undominated(cohort)
        self._is_exact = cohort.losses.min() <= self._judge.exact_total
        errors = cohort.losses / len(self._tuner.rows.y)
        merits = self._judge.merits(errors, cohort.sizes)
        is_near = errors.min() < self._near_error and self._merit < math.inf
        if merits.min() < self._merit - (0 if self._is_exact else math.inf if is_near else _GAIN):
            self._last_gain, self._merit = self.generation, merits.min()
        if self.validate:
            best = self._tuner.fit(self.breeder.express(cohort.genomes).part([merits.argmin()]))
            (self.best,) = map(scaled, best.programs, *best.lines())
        return cohort

    def done(self, record: Generation) -> StopReason | None:
        if self._is_exact and self.generation - self._last_gain > _AFTER_EXACT:
            if self._sample_size < len(self._pool.y):  # it must hold on the other rows too
                self._sample_size, self._last_gain = len(self._pool.y), self.generation
                self._draw_sample()
                assert self.cohort
                self.cohort = self.survivors(self.cohort)
            if self._is_exact:
                assert self.cohort
                if self._doubted or self.cohort.sizes[self.cohort.losses.argmin()] <= _SURE_SIZE:
                    return "exact_fit"
                self._doubted, self._last_gain = True, -_PATIENCE - 1
        return "max_evaluations" if self._budget <= 0 else super().done(record)
