"""Rules for abandoning a program before its last case."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fastgp.evaluation.matching import Programs
from fastgp.evaluation.scoring import Scorer, Scores
from fastgp.evaluation.tally import lowest_before
from fastgp.messages import unknown
from fastgp.programs.program import Population
from fastgp_kernels.bytecode import Floats


class Termination(ABC):
    @abstractmethod
    def score(self, scorer: Scorer, population: Population) -> Scores: ...


def score(scorer: Scorer, programs: Programs, termination: Termination | None = None) -> Scores:
    population = scorer.interface.matched(programs)
    if termination is None:
        everything = np.full(len(population), scorer.rows), np.ones(len(population), np.bool_)
        return Scores(scorer.losses(population), *everything)
    if not isinstance(termination, Termination):
        raise TypeError("termination must be None, fastgp.Bound(loss) or fastgp.BestSoFar()")
    return termination.score(scorer, population)


def _as_bounds(bound: ArrayLike) -> Floats:
    bounds = np.array(bound, np.float64)
    if bounds.ndim > 1 or not (bounds >= 0).all():
        raise ValueError(
            "a bound is a loss of 0 or more, or a flat array with one for each program"
        )
    return bounds


class Bound(Termination):
    """Stop a program once its loss must exceed `bound`: one number, or one for each program."""

    def __init__(self, bound: ArrayLike) -> None:
        self.bound = _as_bounds(bound)

    def score(self, scorer: Scorer, population: Population) -> Scores:
        if self.bound.ndim and len(self.bound) != len(population):
            raise ValueError(f"there are {len(self.bound)} bounds for {len(population)} programs")
        return scorer.scores(scorer.tally(population, scorer.to_total(self.bound)))

    def __repr__(self) -> str:
        return f"Bound({self.bound})"


@dataclass
class BestSoFar(Termination):
    """Stop a program once its loss must exceed the best exact loss of any program before it.

    This is the rule of Park, Kim and McKay. `bound` is that loss, and lasts from call to call.
    """

    bound: float = math.inf

    def score(self, scorer: Scorer, population: Population) -> Scores:
        start = scorer.to_total(_as_bounds(float(self.bound)))
        tally = scorer.tally(population, start, tighten=True)
        # A program may have begun before an earlier one, on another thread or in its own group,
        # lowered the bound. That is rare, so those that would have stopped sooner run again.
        due = lowest_before(tally.complete_totals, start)
        (late,) = np.nonzero((due < tally.bounds) & ~(tally.totals <= due))
        if len(late):
            again = scorer.tally(population.part(late), due[late])
            tally.totals[late], tally.cases[late] = again.totals, again.cases
        scores = scorer.scores(tally)
        self.bound = float(scores.loss.min(initial=self.bound, where=scores.exact))
        return scores


TERMINATIONS: dict[str, Callable[[], Termination | None]] = {
    "best-so-far": BestSoFar,
    "none": lambda: None,
}


def rule_named(name: str) -> Termination | None:
    """A new one."""
    if name not in list(TERMINATIONS):
        raise ValueError(unknown("termination", name, TERMINATIONS))
    return TERMINATIONS[name]()
