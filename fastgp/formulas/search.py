"""The regressor's search. A member is a formula without its outer scale and offset.

Members survive unless several others are both smaller and better. A search that has stalled is
put aside, and another starts.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastgp.evaluation.matching import Interface
from fastgp.evaluation.scoring import Scores
from fastgp.formulas.algebra import scaled, simplified
from fastgp.formulas.breeding import P, Nursery, pruned
from fastgp.formulas.edits import Edits
from fastgp.formulas.rows import Rows
from fastgp.formulas.selection import Judge, bounds_by_size, undominated
from fastgp.formulas.tuning import Fitted, Tuner
from fastgp.programs.identity import firsts_of, program_prints
from fastgp.programs.program import Population, Program
from fastgp.search.cohorts import Breeder, Brood, Cohort, Select
from fastgp.search.loop import Loop
from fastgp.search.records import Generation, StopReason
from fastgp.search.settings import Settings
from fastgp_kernels.bytecode import CONSTANT, Indices, Packed

_SAMPLE_LIFE = 10  # generations
_AFTER_EXACT = 5  # generations, in which an exact formula can still shrink


class FormulaBreeder(Breeder):
    """Its children come with their constants fitted, and only if they may survive."""

    def __init__(self, tuner: Tuner, edits: Edits, judge: Judge, rng: np.random.Generator) -> None:
        self.tuner, self.edits, self.judge, self.rng = tuner, edits, judge, rng
        self.starts = Population()

    def express(self, genomes: Packed) -> Population:
        return Population.from_bytecode(*genomes)

    def lengths(self, cohort: Cohort) -> tuple[Indices, Indices]:
        return cohort.sizes, cohort.sizes

    def brood(self, programs: Population, bounds: Any = np.inf, iterations: int = 0) -> Brood:
        count, tuner, judge = len(programs), self.tuner, self.judge
        is_new = firsts_of(program_prints(programs)) == np.arange(count)
        kept = is_new & judge.allows(programs)
        fitted = tuner.fit(programs.part(kept), np.broadcast_to(bounds, count)[kept], iterations or P["IT"])
        fitted = fitted.take(fitted.totals < np.inf)
        programs, is_finite = tuner.tidied(fitted.programs)
        kept = judge.trusts(fitted, is_finite)
        programs, totals = programs.part(kept), np.maximum(fitted.totals[kept], judge.exact(tuner))
        cohort = Cohort(programs.packed, totals, programs.sizes, programs.sizes)
        return Brood(cohort, np.arange(len(programs)), programs, count)

    def first(self, count: int) -> Brood:
        columns = (f"x{column}" for column in range(len(self.tuner.box)))
        return self.brood(Population(["1", *columns]) + self.starts, iterations=30)

    def _drawn(self, sizes: Indices, count: int, power: float) -> Indices:
        chances = (sizes + 4.0) ** -power
        return self.rng.choice(len(sizes), count, p=chances / chances.sum())

    def children(self, parents: Cohort, count: int, select: Select) -> Brood:
        programs, tuner = self.express(parents.genomes), self.tuner
        nursery = Nursery(programs, tuner, self.edits, self.rng)
        chosen = np.unique(self._drawn(parents.sizes, P["GUIDED"], P["GP"]))
        fitted = tuner.fit(programs.part(chosen), iterations=0)
        children = (
            nursery.blind(self._drawn(parents.sizes, P["BLIND"], P["BP"]))
            + nursery.guided(chosen, fitted, self.judge.largest_body - parents.sizes[chosen])
            + tuner.tidied(pruned(fitted, self.rng))[0]
            + [simplified(program, self.edits.opcodes, True) for program in fitted.programs]
        )
        return self.brood(children, bounds_by_size(parents, P["K"], children.sizes))


class FormulaSearch(Loop):
    breeder: FormulaBreeder

    def __init__(
        self,
        rows: Rows,
        breeder: FormulaBreeder,
        settings: Settings,
        max_evaluations: float,
    ) -> None:
        self._rows, self._left = rows, max_evaluations
        super().__init__(Interface(rows.X.shape[1], None), len(rows.y), settings, breeder.rng, breeder)
        self._sample_size = min(len(rows.y), int((P["ROWS"] * len(rows.y)) ** 0.5), 4096)
        self._sample_size = len(rows.y) if self._sample_size > 0.8 * len(rows.y) else self._sample_size
        self._put_aside = Population()
        self._last_gain, self._merit, self._exact_since = 0, np.inf, np.inf
        self.reached = None

    def candidates(self) -> Population:
        """The best of each size, of this start and the earlier ones."""
        assert self.cohort
        front = undominated(self.cohort, 1)
        return self._put_aside + self.breeder.express(front.genomes)

    def _refitted(self, programs: Population) -> Brood:
        return self.breeder.brood(programs + ["1"])

    def breed(self) -> Brood:
        if self.generation % _SAMPLE_LIFE == 0 and self._sample_size < self.rows:
            index = self.rng.choice(self.rows, self._sample_size, replace=False)
            self.breeder.tuner.aim_at(self._rows.take(index))
            if self.cohort:
                self.cohort = self._refitted(self.population()).cohort
        if self.cohort and self.generation - self._last_gain > P["PAT"]:
            front = undominated(self._refitted(self.candidates()).cohort, 2)
            self._put_aside, self.cohort = self.breeder.express(front.genomes), None
            self._last_gain, self._merit = self.generation, np.inf
        if self.cohort is None:
            return self.breeder.first(0)
        return self.breeder.children(self.cohort, 0, self.select).after(self.cohort)

    def score(self, brood: Brood) -> Scores:
        """Its totals are those on the sample."""
        count, self._left = len(brood.fresh), self._left - brood.evaluations
        cases = np.full(count, self._sample_size)
        return Scores(brood.cohort.losses[brood.fresh], cases, np.zeros(count, np.bool_))

    def survivors(self, cohort: Cohort) -> Cohort:
        cohort, judge, tuner = undominated(cohort, P["K"]), self.breeder.judge, self.breeder.tuner
        merits = judge.merits(cohort.losses / len(tuner.rows.y), cohort.sizes)
        if merits.min() < self._merit - P["GAIN"]:
            self._last_gain, self._merit = self.generation, merits.min()
        if cohort.losses.min() <= judge.exact(tuner):
            self._exact_since = min(self._exact_since, self.generation)
        return cohort

    def done(self, record: Generation) -> StopReason | None:
        if self.generation > self._exact_since + _AFTER_EXACT:
            return "stopping_criteria"
        return "generations" if self._left <= 0 else super().done(record)
