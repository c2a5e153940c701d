"""One run on a problem."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from fastgp.evaluation.scoring import Scores
from fastgp.evaluation.termination import TERMINATIONS, Bound, score
from fastgp.messages import unknown
from fastgp.problems.problem import Problem
from fastgp.problems.regression import Regression
from fastgp.programs.program import Program
from fastgp.search.cohorts import Brood, Cohort
from fastgp.search.loop import Callback, Loop
from fastgp.search.race import FEWEST_ROWS, Race
from fastgp.search.records import Result
from fastgp.search.settings import RANDOM_CODONS, Settings
from fastgp_kernels.bytecode import Indices

RACE = "race"
RULES = (*TERMINATIONS, RACE)


def settings_for(problem: Problem, given: dict[str, Any]) -> Settings:
    """The caller's, over the problem's own."""
    if not isinstance(problem, Problem):
        raise TypeError('expected a problem: fastgp.Regression(X, y) or fastgp.problem("Qrt")')
    own = dict(problem.settings)
    if given.get("grammar"):  # its R needs a range, even on a problem without constants
        own["const_range"] = own.get("const_range") or Settings.const_range
    elif "function_set" in given:
        own |= {"grammar": None, "genome": "tree"}
    if own.get("init_method") == RANDOM_CODONS and (own | given)["genome"] == "tree":
        del own["init_method"]
    return Settings.from_keywords(own | given)


def is_large(problem: Problem) -> bool:
    """Whether a race would do anything but score every row."""
    return isinstance(problem, Regression) and len(problem.y) >= FEWEST_ROWS


def why_no_race(problem: Problem, settings: Settings) -> str:
    if problem.why_in_order:
        return f"it draws cases at random, but {problem.why_in_order}"
    if settings.is_steady or settings.selection != "tournament":
        return 'it needs selection="tournament" and replacement="generational"'
    return ""


def validated(
    problem: Problem, validation: Problem | None, settings: Settings, rng: np.random.Generator
) -> tuple[Any, Callable[[Program], float] | None]:
    """The problem to search on and, under early stopping, a program's loss on other cases."""
    if not settings.early_stopping:
        if validation is not None:
            raise ValueError("validation needs early_stopping, the generations to wait for a gain")
        return problem, None
    if validation is None:
        problem, validation = problem.split(int(rng.integers(2**31)))
    if not isinstance(validation, type(problem)):
        raise ValueError(f"early_stopping needs validation, as another {type(problem).__name__}")
    scorer = validation.scorer(None)
    return problem, lru_cache(1)(lambda program: float(score(scorer, program).loss[0]))


class Search(Loop):
    def __init__(
        self,
        problem: Problem,
        termination: str = "best-so-far",
        random_state: int | np.random.Generator | None = None,
        dtype: DTypeLike = "float64",
        n_jobs: int | None = 1,
        reuse: bool = True,
        validation: Problem | None = None,
        **settings: Any,
    ) -> None:
        checked, rng = settings_for(problem, settings), np.random.default_rng(random_state)
        if termination not in RULES:
            raise ValueError(unknown("termination", termination, RULES))
        if termination == RACE and (reason := why_no_race(problem, checked)):
            raise ValueError(f'termination="race" cannot be used here: {reason}')
        problem, validate = validated(problem, validation, checked, rng)
        self.rule = TERMINATIONS[termination]() if termination != RACE else None
        self.scorer = problem.scorer(rng, dtype, n_jobs)
        self.scorer.reuses = reuse
        super().__init__(self.scorer.interface, self.scorer.rows, checked, rng)
        self.validate, self.race = validate, None
        if termination == RACE and is_large(problem):
            self.race = Race(self.scorer, self.breeder, checked, rng)

    def select(self, count: int) -> Indices:
        return self.race.winners[:count] if self.race else super().select(count)

    def fittest(self, cohort: Cohort, count: int) -> Cohort:
        return cohort.take(self.race.elites) if self.race else super().fittest(cohort, count)

    def score(self, brood: Brood) -> Scores:
        if self.race:
            return self.race.score(brood)
        if not (self.rule and self.settings.is_steady):
            return score(self.scorer, brood.programs, self.rule)
        # A child behind the worst member is dropped anyway, so this bound changes nothing.
        worst = self.fitness(self.cohort).max() if self.cohort else np.inf
        price = self.settings.parsimony_coefficient
        bound = (worst - price * brood.programs.sizes).clip(0) if price else worst
        return score(self.scorer, brood.programs, Bound(bound))


def evolve(
    problem: Problem,
    *,
    termination: str = "best-so-far",
    random_state: int | np.random.Generator | None = None,
    callback: Callback | None = None,
    dtype: DTypeLike = "float64",
    n_jobs: int | None = 1,
    reuse: bool = True,
    validation: Problem | None = None,
    **settings: Any,
) -> Result:
    """Search for a program that solves `problem`. The other keywords are those of `Settings`.

    `callback` is given the record of each generation, and stops the run by returning True.
    Ctrl-C stops it too, and the result then holds the generations that were finished.
    """
    search = Search(
        problem, termination, random_state, dtype, n_jobs, reuse, validation, **settings
    )
    return search.run(callback)
