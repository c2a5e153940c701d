"""What every kind of problem has."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from fastgp.evaluation.matching import Programs
from fastgp.evaluation.scoring import Scorer, Scores
from fastgp.evaluation.termination import Termination, score

HELD_OUT_SHARE = 0.2


class Problem(ABC):
    loss: str
    settings: dict[str, Any]  # its own defaults for the keywords of `evolve`
    why_in_order = ""  # if its cases cannot be taken in any order

    @abstractmethod
    def scorer(
        self, rng: np.random.Generator | None, dtype: DTypeLike = "float64", n_jobs: int | None = 1
    ) -> Scorer:
        """With `rng`, independent cases are shuffled: the first of a sorted table mislead."""

    @abstractmethod
    def split(self, seed: int) -> tuple[Self, Self | None]:
        """A problem to search on, and one with unseen cases to test on, if there can be any."""

    def score(
        self, programs: Programs, termination: Termination | None = None, n_jobs: int | None = 1
    ) -> Scores:
        """As `Evaluator.score`, with the cases in their given order."""
        return score(self.scorer(None, n_jobs=n_jobs), programs, termination)


def require_float64(dtype: DTypeLike, problem: str) -> None:
    if np.dtype(dtype) != np.float64:
        raise ValueError(f"{problem} is computed in float64 only, since its rounding errors grow")
