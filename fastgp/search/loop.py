"""The generation loop."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from fastgp.evaluation.matching import Interface
from fastgp.evaluation.scoring import Scores
from fastgp.programs.program import Population, Program
from fastgp.search.breeding import breeder_for
from fastgp.search.cohorts import Breeder, Brood, Cohort
from fastgp.search.records import Generation, Result, StopReason
from fastgp.search.selection import roulette, tournaments
from fastgp.search.settings import Settings
from fastgp_kernels.bytecode import CONSTANT, Floats, Indices

Callback = Callable[[Generation], bool | None]


class Loop(ABC):
    """Iterating over it gives the record of each generation in turn, from `generation` on."""

    def __init__(
        self,
        interface: Interface,
        rows: int,
        settings: Settings,
        rng: np.random.Generator,
        breeder: Breeder | None = None,
    ) -> None:
        self.rows, self.settings, self.rng = rows, settings, rng
        self.breeder = breeder or breeder_for(interface, settings, rng)
        self.generation = 0
        self.cohort: Cohort | None = None  # the generation before that
        outputs = interface.outputs
        self.best = Program([CONSTANT] * outputs, [np.nan] * outputs, interface.names)
        self.best_loss = np.inf
        self.validate: Callable[[Program], float] | None = None
        self._best_validation = np.inf, 0  # and its generation

    @abstractmethod
    def score(self, brood: Brood) -> Scores:
        """Those of its fresh programs."""

    def fitness(self, cohort: Cohort) -> Floats:
        """What parents and survivors are chosen by."""
        price = self.settings.parsimony_coefficient
        return cohort.losses + price * cohort.sizes if price else cohort.losses

    def select(self, count: int) -> Indices:
        assert self.cohort
        fitness = self.fitness(self.cohort)
        if self.settings.selection == "roulette":
            return roulette(fitness, self.rng, count)
        return tournaments(fitness, self.settings.tournament_size, self.rng, count)

    def fittest(self, cohort: Cohort, count: int) -> Cohort:
        """Of equals, the older."""
        return cohort.take(self.fitness(cohort).argsort(kind="stable")[:count])

    def survivors(self, cohort: Cohort) -> Cohort:
        size = self.settings.population_size
        return self.fittest(cohort, size) if len(cohort.sizes) > size else cohort

    def population(self) -> Population:
        """That of the last record."""
        assert self.cohort
        return self.breeder.express(self.cohort.genomes)

    def breed(self) -> Brood:
        """The members that are kept, and then the children."""
        size, elites, cohort = self.settings.population_size, self.settings.elites, self.cohort
        if cohort is None:
            return self.breeder.first(size)
        if self.settings.is_steady:
            return self.breeder.children(cohort, size, self.select).after(cohort)
        brood = self.breeder.children(cohort, size - elites, self.select)
        return brood.after(self.fittest(cohort, elites)) if elites else brood

    def note_best(self, programs: Population, scores: Scores) -> None:
        losses = np.where(scores.exact, scores.loss, np.inf)
        if (lowest := float(losses.min(initial=np.inf))) <= self.best_loss and lowest < np.inf:
            (tied,) = np.nonzero(losses == lowest)
            sizes = programs.sizes[tied]
            if lowest < self.best_loss or sizes.min() < self.best.size:
                self.best, self.best_loss = programs[int(tied[sizes.argmin()])], lowest

    def __iter__(self) -> Iterator[Generation]:
        started = time.perf_counter()
        while self.generation < self.settings.generations:
            cohort, fresh, programs, evaluations = brood = self.breed()
            scores = self.score(brood)
            self.note_best(programs, scores)
            cohort.losses[fresh], work = scores.loss, int(cohort.sizes[fresh] @ scores.cases)
            self.cohort = self.survivors(cohort)
            self.generation += 1
            yield Generation(
                generation=self.generation - 1,
                best=self.best,
                best_loss=self.best_loss,
                mean_size=int(self.cohort.sizes.sum()) / len(self.cohort.sizes),
                evaluations=evaluations,
                stopped_early=len(programs) - int(np.count_nonzero(scores.exact)),
                work=work,
                full_work=len(programs.packed.opcodes) * self.rows,
                validation_loss=self._validation_loss(),
                seconds=time.perf_counter() - started,
            )

    def _validation_loss(self) -> float | None:
        if not self.validate:
            return None
        loss = self.validate(self.best)
        self._best_validation = min(self._best_validation, (loss, self.generation))
        return loss

    def run(self, callback: Callback | None = None) -> Result:
        history: list[Generation] = []
        reason: StopReason | None = None
        try:
            for record in self:
                history.append(record)
                reason = "callback" if callback and callback(record) else self.done(record)
                if reason:
                    break
        except KeyboardInterrupt:
            if not history:
                raise
            reason = "interrupted"
        return Result(history, self.population(), reason or "generations")

    def done(self, record: Generation) -> StopReason | None:
        target, seconds = self.settings.stopping_criteria, self.settings.max_time
        if target is not None and record.best_loss <= target:
            return "stopping_criteria"
        patience = self.settings.early_stopping
        if patience and self.generation - self._best_validation[1] >= patience:
            return "early_stopping"
        return "max_time" if seconds is not None and record.seconds >= seconds else None
