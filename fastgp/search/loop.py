"""The generation loop."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from fastgp.evaluation.evaluator import Evaluator
from fastgp.evaluation.termination import BestSoFar, Termination
from fastgp.messages import unknown
from fastgp.problems.regression import Regression
from fastgp.programs.program import Population
from fastgp.search.breeding import TreeBreeder
from fastgp.search.records import Generation, Result, StopReason
from fastgp.search.selection import tournaments
from fastgp.search.settings import Settings

TERMINATIONS: dict[str, Callable[[], Termination | None]] = {
    "best-so-far": BestSoFar,
    "none": lambda: None,
}


def evolve(
    problem: Regression,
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
    if not isinstance(problem, Regression):
        raise TypeError('evolve takes a problem: fastgp.Regression(X, y) or fastgp.problem("Qrt")')
    if termination not in list(TERMINATIONS):
        raise ValueError(unknown("termination", termination, TERMINATIONS))
    chosen = Settings.from_keywords(problem.settings | settings)
    rng = np.random.default_rng(random_state)
    evaluator = problem.evaluator(rng, dtype, n_jobs)
    breeder = TreeBreeder(chosen, evaluator.columns, evaluator.names, rng)
    generations = _generations(evaluator, TERMINATIONS[termination](), breeder, chosen, rng)

    history: list[Generation] = []
    try:
        for record, population in generations:  # noqa: B007 (the last one is returned)
            history.append(record)
            if reason := "callback" if callback and callback(record) else _done(record, chosen):
                break
    except KeyboardInterrupt:
        if not history:
            raise
        reason = "interrupted"
    return Result(history, population, reason or "generations")


def _done(record: Generation, settings: Settings) -> StopReason | None:
    if settings.stopping_criteria is not None and record.best_loss <= settings.stopping_criteria:
        return "stopping_criteria"
    if settings.max_time is not None and record.seconds >= settings.max_time:
        return "max_time"
    return None


def _generations(
    evaluator: Evaluator,
    rule: Termination | None,
    breeder: TreeBreeder,
    settings: Settings,
    rng: np.random.Generator,
) -> Iterator[tuple[Generation, Population]]:
    started = time.perf_counter()
    children = breeder.first_generation(settings.population_size)
    best, best_loss = children[0], np.inf
    elites, elite_losses = Population(names=children.names), np.empty(0)
    for generation in range(settings.generations):
        scores, sizes = evaluator.score(children, rule), children.sizes
        exact_losses = np.where(scores.exact, scores.loss, np.inf)
        (tied,) = np.nonzero(exact_losses == exact_losses.min())
        leader = int(tied[sizes[tied].argmin()])
        if (exact_losses[leader], sizes[leader]) < (best_loss, best.size):
            best, best_loss = children[leader], float(exact_losses[leader])
        population, losses = elites + children, np.append(elite_losses, scores.loss)
        record = Generation(
            generation=generation,
            best=best,
            best_loss=best_loss,
            mean_size=len(population.packed.opcodes) / len(population),
            evaluations=len(children),
            stopped_early=int(np.count_nonzero(~scores.exact)),
            work=int(sizes @ scores.cases),
            full_work=int(sizes.sum()) * evaluator.rows,
            seconds=time.perf_counter() - started,
        )
        yield record, population
        if generation + 1 < settings.generations:
            fitness = losses + settings.parsimony_coefficient * population.sizes
            kept = fitness.argsort(kind="stable")[: settings.elites]
            elites, elite_losses = population[kept], losses[kept]
            select = partial(tournaments, fitness, settings.tournament_size, rng)
            children = breeder.children(population, len(population) - len(elites), select)
