"""The generation loop."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from fastgp.evaluation.termination import BestSoFar, Termination, score
from fastgp.messages import unknown
from fastgp.problems.problem import Problem
from fastgp.programs import packing
from fastgp.programs.program import Population
from fastgp.search.breeding import Breeder
from fastgp.search.records import Generation, Result, StopReason
from fastgp.search.selection import tournaments
from fastgp.search.settings import Settings

TERMINATIONS: dict[str, Callable[[], Termination | None]] = {
    "best-so-far": BestSoFar,
    "none": lambda: None,
}


class Search:
    """One run. Iterating over it gives the record of each generation in turn."""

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
        if termination not in list(TERMINATIONS):
            raise ValueError(unknown("termination", termination, TERMINATIONS))
        self.rule = TERMINATIONS[termination]()
        # A function set of the caller's replaces a grammar of the problem's.
        replaced = {"grammar": None} if "function_set" in settings else {}
        self.settings = Settings.from_keywords(problem.settings | replaced | settings)
        self.rng = np.random.default_rng(random_state)
        self.scorer = problem.scorer(self.rng, dtype, n_jobs)
        self.breeder = Breeder(self.scorer.interface, self.settings, self.rng)

    def population(self) -> Population:
        """That of the last record."""
        return self.breeder.language.express(self._genomes)

    def __iter__(self) -> Iterator[Generation]:
        settings, breeder, started = self.settings, self.breeder, time.perf_counter()
        children = breeder.random.ramped(settings.population_size)
        kept, losses, sizes = np.empty(0, np.int64), np.empty(0), np.empty(0, np.int64)
        elites, best_so_far = packing.take(children, kept), (np.inf, np.inf)
        for generation in range(settings.generations):
            programs = breeder.language.express(children)
            scores, new_sizes = score(self.scorer, programs, self.rule), programs.sizes
            exact_losses = np.where(scores.exact, scores.loss, np.inf)
            (tied,) = np.nonzero(exact_losses == exact_losses.min())
            leader = int(tied[new_sizes[tied].argmin()])
            if (rank := (float(exact_losses[leader]), new_sizes[leader])) < best_so_far:
                best, best_so_far = programs[leader], rank
            self._genomes = packing.concatenate(elites, children)
            losses = np.concatenate([losses[kept], scores.loss])
            sizes = np.concatenate([sizes[kept], new_sizes])
            yield Generation(
                generation=generation,
                best=best,
                best_loss=best_so_far[0],
                mean_size=int(sizes.sum()) / len(sizes),
                evaluations=len(programs),
                stopped_early=len(programs) - int(np.count_nonzero(scores.exact)),
                work=int(new_sizes @ scores.cases),
                full_work=len(programs.packed.opcodes) * self.scorer.rows,
                seconds=time.perf_counter() - started,
            )
            if generation + 1 < settings.generations:
                fitness = losses + settings.parsimony_coefficient * sizes
                kept = fitness.argsort(kind="stable")[: settings.elites]
                elites = packing.take(self._genomes, kept)
                select = partial(tournaments, fitness, settings.tournament_size, self.rng)
                children = breeder.children(self._genomes, len(sizes) - len(kept), select)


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
