"""The generation loop."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from fastgp.evaluation.matching import Interface
from fastgp.evaluation.scoring import Scores
from fastgp.evaluation.termination import rule_named, score
from fastgp.problems.problem import Problem
from fastgp.programs import packing
from fastgp.programs.program import Population
from fastgp.search.breeding import Breeder
from fastgp.search.records import Generation, Result, StopReason
from fastgp.search.selection import tournaments
from fastgp.search.settings import Settings
from fastgp_kernels.bytecode import Floats, Indices, Packed


class Cohort(NamedTuple):
    """A scored generation."""

    generation: int
    genomes: Packed
    losses: Floats
    sizes: Indices

    def take(self, index: Indices) -> "Cohort":
        genomes = packing.take(self.genomes, index)
        return Cohort(self.generation, genomes, self.losses[index], self.sizes[index])

    def joined(self, later: "Cohort") -> "Cohort":
        return Cohort(
            later.generation,
            packing.concatenate(self.genomes, later.genomes),
            np.concatenate([self.losses, later.losses]),
            np.concatenate([self.sizes, later.sizes]),
        )


class Loop(ABC):
    """Iterating over it gives the record of each generation in turn, after that of `cohort`."""

    def __init__(
        self,
        interface: Interface,
        rows: int,
        settings: Settings,
        rng: np.random.Generator,
        cohort: Cohort | None = None,
    ) -> None:
        self.rows, self.settings, self.rng, self.cohort = rows, settings, rng, cohort
        self.breeder = Breeder(interface, settings, rng)

    @abstractmethod
    def score(self, programs: Population) -> Scores: ...

    def fitness(self, cohort: Cohort) -> Floats:
        """What parents and elites are chosen by."""
        return cohort.losses + self.settings.parsimony_coefficient * cohort.sizes

    def population(self) -> Population:
        """That of the last record."""
        assert self.cohort
        return self.breeder.language.express(self.cohort.genomes)

    def _breed(self) -> tuple[Cohort | None, Packed]:
        """The elites, and the children that fill up the next generation."""
        settings, cohort = self.settings, self.cohort
        if cohort is None:
            return None, self.breeder.random.ramped(settings.population_size)
        fitness, count = self.fitness(cohort), settings.population_size - settings.elites
        select = partial(tournaments, fitness, settings.tournament_size, self.rng)
        elites = settings.elites and cohort.take(fitness.argsort(kind="stable")[: settings.elites])
        return elites or None, self.breeder.children(cohort.genomes, count, select)

    def __iter__(self) -> Iterator[Generation]:
        started, best_so_far = time.perf_counter(), (np.inf, np.inf)
        first = self.cohort.generation + 1 if self.cohort else 0
        for generation in range(first, self.settings.generations):
            elites, children = self._breed()
            programs = self.breeder.language.express(children)
            scores, sizes = self.score(programs), programs.sizes
            exact_losses = np.where(scores.exact, scores.loss, np.inf)
            (tied,) = np.nonzero(exact_losses == exact_losses.min())
            leader = int(tied[sizes[tied].argmin()])
            if (rank := (float(exact_losses[leader]), sizes[leader])) < best_so_far:
                best, best_so_far = programs[leader], rank
            scored = Cohort(generation, children, scores.loss, sizes)
            self.cohort = cohort = elites.joined(scored) if elites else scored
            yield Generation(
                generation=generation,
                best=best,
                best_loss=best_so_far[0],
                mean_size=int(cohort.sizes.sum()) / len(cohort.sizes),
                evaluations=len(programs),
                stopped_early=len(programs) - int(np.count_nonzero(scores.exact)),
                work=int(sizes @ scores.cases),
                full_work=len(programs.packed.opcodes) * self.rows,
                seconds=time.perf_counter() - started,
            )


class Search(Loop):
    """One run on a problem."""

    def __init__(
        self,
        problem: Problem,
        termination: str = "best-so-far",
        random_state: int | np.random.Generator | None = None,
        dtype: DTypeLike = "float64",
        n_jobs: int | None = 1,
        **settings: Any,
    ) -> None:
        if not isinstance(problem, Problem):
            raise TypeError(
                'evolve takes a problem: fastgp.Regression(X, y) or fastgp.problem("Qrt")'
            )
        self.rule = rule_named(termination)
        # A function set of the caller's replaces a grammar of the problem's.
        replaced: dict[str, Any] = {"grammar": None} if "function_set" in settings else {}
        if settings.get("grammar"):  # its R needs a range, even on a problem without constants
            replaced = {"const_range": problem.settings.get("const_range") or Settings.const_range}
        checked = Settings.from_keywords(problem.settings | replaced | settings)
        rng = np.random.default_rng(random_state)
        self.scorer = problem.scorer(rng, dtype, n_jobs)
        super().__init__(self.scorer.interface, self.scorer.rows, checked, rng)

    def score(self, programs: Population) -> Scores:
        return score(self.scorer, programs, self.rule)


def evolve(
    problem: Problem,
    *,
    termination: str = "best-so-far",
    random_state: int | np.random.Generator | None = None,
    callback: Callable[[Generation], bool | None] | None = None,
    dtype: DTypeLike = "float64",
    n_jobs: int | None = 1,
    **settings: Any,
) -> Result:
    """Search for a program that solves `problem`. The other keywords are those of `Settings`.

    `callback` is given the record of each generation, and stops the run by returning True.
    Ctrl-C stops it too, and the result then holds the generations that were finished.
    """
    search = Search(problem, termination, random_state, dtype, n_jobs, **settings)
    history: list[Generation] = []
    try:
        for record in search:
            history.append(record)
            if (
                reason := "callback"
                if callback and callback(record)
                else _done(record, search.settings)
            ):
                break
    except KeyboardInterrupt:
        if not history:
            raise
        reason = "interrupted"
    return Result(history, search.population(), reason or "generations")


def _done(record: Generation, settings: Settings) -> StopReason | None:
    if settings.stopping_criteria is not None and record.best_loss <= settings.stopping_criteria:
        return "stopping_criteria"
    if settings.max_time is not None and record.seconds >= settings.max_time:
        return "max_time"
    return None
