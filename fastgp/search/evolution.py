"""One run on a problem."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from fastgp.evaluation.scoring import Scores
from fastgp.evaluation.termination import Bound, rule_named, score
from fastgp.problems.problem import Problem
from fastgp.search.cohorts import Brood
from fastgp.search.loop import Callback, Loop
from fastgp.search.records import Result
from fastgp.search.settings import Settings


def settings_for(problem: Problem, given: dict[str, Any]) -> Settings:
    """The caller's, over the problem's own."""
    if not isinstance(problem, Problem):
        raise TypeError('expected a problem: fastgp.Regression(X, y) or fastgp.problem("Qrt")')
    own = dict(problem.settings)
    if given.get("grammar"):  # its R needs a range, even on a problem without constants
        own["const_range"] = own.get("const_range") or Settings.const_range
    elif "function_set" in given:
        own |= {"grammar": None, "genome": "tree"}
    if own.get("init_method") == "random codons" and (own | given)["genome"] == "tree":
        del own["init_method"]
    return Settings.from_keywords(own | given)


class Search(Loop):
    def __init__(
        self,
        problem: Problem,
        termination: str = "best-so-far",
        random_state: int | np.random.Generator | None = None,
        dtype: DTypeLike = "float64",
        n_jobs: int | None = 1,
        **settings: Any,
    ) -> None:
        checked, rng = settings_for(problem, settings), np.random.default_rng(random_state)
        self.rule = rule_named(termination)
        self.scorer = problem.scorer(rng, dtype, n_jobs)
        super().__init__(self.scorer.interface, self.scorer.rows, checked, rng)

    def score(self, brood: Brood) -> Scores:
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
    **settings: Any,
) -> Result:
    """Search for a program that solves `problem`. The other keywords are those of `Settings`.

    `callback` is given the record of each generation, and stops the run by returning True.
    Ctrl-C stops it too, and the result then holds the generations that were finished.
    """
    return Search(problem, termination, random_state, dtype, n_jobs, **settings).run(callback)
