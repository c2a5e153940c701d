"""One timed search, tested on unseen cases."""

from typing import Any

from fastgp.problems.benchmarks import search_and_test
from fastgp.problems.problem import Problem
from fastgp.runs.store import Record
from fastgp.search.evolution import evolve
from fastgp.search.records import Result


def finished(result: Result) -> Result:
    """A run that Ctrl-C cut short must not pass for a whole one."""
    if result.stop_reason == "interrupted":
        raise KeyboardInterrupt
    return result


def warm_up(problem: Problem, **settings: Any) -> None:
    """Load or compile the kernels, so that no run is timed with that."""
    settings.update(population_size=20, elites=1, generations=2)
    finished(evolve(problem, **settings))


def trial(given: Problem | str, seed: int, **settings: Any) -> Record:
    """The seed fixes the data, the split and the first generation, whatever the rule."""
    problem, test = search_and_test(given, seed)
    warm_up(problem, **settings)
    result = finished(evolve(problem, random_state=seed, **settings))
    bests = [result.best, *(record.best for record in result.history)]
    held_out_loss, *held_out_losses = test.score(bests).loss.tolist() if test else [None]
    return {
        "formula": str(result.best),
        "loss": result.loss,
        "held_out_loss": held_out_loss,
        "seconds": result.history[-1].seconds,
        "work": result.work,
        "full_work": result.full_work,
        "times": [record.seconds for record in result.history],
        "held_out_losses": held_out_losses,
        "best_losses": [record.best_loss for record in result.history],
    }
