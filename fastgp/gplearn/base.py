"""The parameters and the fit that the three estimators share."""

import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from fastgp.evaluation.arrays import as_weights
from fastgp.gplearn.fitness import as_fitness
from fastgp.gplearn.functions import Function, as_function
from fastgp.gplearn.generations import Members
from fastgp.gplearn.programs import Program
from fastgp.gplearn.search import Evolution, Task, placeholders
from fastgp.search.cohorts import Cohort
from fastgp.search.settings import Settings
from fastgp_kernels.bytecode import Floats

_SHARED_SETTINGS = (
    "population_size generations tournament_size const_range init_depth init_method p_crossover "
    "p_subtree_mutation p_hoist_mutation p_point_mutation p_point_replace"
)
_DETAILS = (
    "generation average_length average_fitness best_length best_fitness best_oob_fitness "
    "generation_time"
)
_PRUNE_EVERY = 16  # generations


@dataclass(kw_only=True, eq=False, repr=False)
class BaseSymbolic(BaseEstimator):  # type: ignore[misc]
    population_size: int = 1000
    generations: int = 20
    tournament_size: int = 20
    stopping_criteria: float = 0.0
    const_range: tuple[float, float] | None = (-1.0, 1.0)
    init_depth: tuple[int, int] = (2, 6)
    init_method: str = "half and half"
    function_set: Sequence[Any] = ("add", "sub", "mul", "div")
    metric: Any = "mean absolute error"
    parsimony_coefficient: Any = 0.001
    p_crossover: float = 0.9
    p_subtree_mutation: float = 0.01
    p_hoist_mutation: float = 0.01
    p_point_mutation: float = 0.01
    p_point_replace: float = 0.05
    max_samples: float = 1.0
    feature_names: Sequence[str] | None = None
    warm_start: bool = False
    low_memory: bool = False
    n_jobs: int | None = 1
    verbose: int = 0
    random_state: Any = None
    termination: str = "none"

    _metrics: ClassVar[tuple[str, ...]]

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self, "run_details_")
        return validate_data(self, X, reset=False)

    def _resolve_parameters(self, rows: int) -> Settings:
        if isinstance(self.function_set, str) or not len(self.function_set):
            raise ValueError("function_set must be a list of at least one function")
        self._function_set = list(map(as_function, self.function_set))
        self._arities = {
            arity: [function for function in self._function_set if function.arity == arity]
            for arity in {function.arity for function in self._function_set}
        }
        self._metric = as_fitness(self.metric, self._metrics)
        if not (
            isinstance(self.parsimony_coefficient, Real) or self.parsimony_coefficient == "auto"
        ):
            raise ValueError("parsimony_coefficient must be a number or 'auto'")
        if not 1 <= self.max_samples * rows <= rows:
            raise ValueError(
                f"max_samples must be at most 1, and leave a row of the n_samples={rows}"
            )
        names, columns = self.feature_names, self.n_features_in_
        if names is not None and [isinstance(name, str) for name in names] != [True] * columns:
            raise ValueError(f"feature_names must be {columns} strings, one for each column")
        functions = len(self._function_set)
        settings = Settings(
            **{name: getattr(self, name) for name in _SHARED_SETTINGS.split()},
            function_set=placeholders(tuple(self._function_set)),
            elites=0,
            max_depth=None,
            max_size=None,
            mutation_depth=None,
            cut_points="by node",
            p_function=min(1, (functions + 1) / (functions + columns)),
        )
        shares = (
            self.p_crossover,
            self.p_subtree_mutation,
            self.p_hoist_mutation,
            self.p_point_mutation,
        )
        self._method_probs = np.cumsum(shares)
        return settings

    def _evolve(
        self, X: Any, y: Any, sample_weight: Any, transformer: Function | None = None
    ) -> Members:
        """Returns the last generation."""
        X, y = np.asarray(X, np.float64), np.array(y, np.float64)
        settings, functions = self._resolve_parameters(len(X)), tuple(self._function_set)
        task = Task(
            X, y, as_weights(sample_weight, len(X)), functions, self._metric, transformer,
            self.max_samples, self.parsimony_coefficient, self.termination, self.n_jobs,
        )  # fmt: skip
        cohort = self._resumed((X.shape[1], self.const_range is None, functions))
        evolution = Evolution(task, settings, self._rng)
        evolution.cohort, evolution.generation = cohort, len(self._programs)
        if self.verbose:
            print(*(f"{name:>16}" for name in _DETAILS.split()))
        started, done = time.perf_counter(), len(self._programs)
        try:
            for _ in evolution:
                best = self._record(evolution, time.perf_counter() - started)
                if self._metric.sign * (best - self.stopping_criteria) >= 0:
                    break
                started = time.perf_counter()
        except KeyboardInterrupt:  # the generations that were finished are the result
            if len(self._programs) == done:
                raise
            warnings.warn("the fit was interrupted", stacklevel=3)
        self._prune()
        last = self._programs[-1]
        assert last is not None
        return last

    def _resumed(self, language: Any) -> Cohort | None:
        """The generation to go on from, under a warm start."""
        if not (self.warm_start and getattr(self, "_programs", None)):
            seed = check_random_state(self.random_state).randint(2**31, size=4)
            self._rng, self._language = np.random.default_rng(seed), language
            self._programs: list[Members | None] = []
            self.run_details_: dict[str, list[Any]] = {name: [] for name in _DETAILS.split()}
            return None
        last, done = self._programs[-1], len(self._programs)
        if _outline(language) != _outline(self._language):
            raise ValueError("a warm start needs the same columns, functions and use of constants")
        if self.generations < done:
            raise ValueError(f"generations must be at least the {done} that a warm start has")
        if self.generations == done:
            warnings.warn("a warm start does nothing unless generations is raised", stacklevel=4)
        assert last is not None
        sizes = np.diff(last.genomes.offsets)
        return Cohort(last.genomes, -self._metric.sign * last.measures[:, 0], sizes, sizes)

    def _record(self, evolution: Evolution, seconds: float) -> float:
        """Returns the best raw fitness."""
        members = evolution.members(self.feature_names)
        if self.low_memory and self._programs:
            self._programs[-1] = None
        self._programs.append(members)
        if len(self._programs) % _PRUNE_EVERY == 0:
            self._prune()
        raw, _, out_of_bag = members.measures.T[:3]
        lengths, best = np.diff(members.genomes.offsets), self._ranking(members)[0]
        with np.errstate(all="ignore"):
            averages = lengths.mean(), raw.mean()
        values = (
            len(self._programs) - 1,
            *averages,
            lengths[best],
            raw[best],
            out_of_bag[best],
            seconds,
        )
        for column, value in zip(self.run_details_.values(), values, strict=True):
            column.append(np.asarray(value).item())
        if self.verbose:
            print(*(f"{value:>16.6g}" for value in values))
        return float(raw[best])

    def _prune(self) -> None:
        for later, earlier in pairwise(reversed(self._programs)):
            if later is None or earlier is None or not earlier.keep(later.ancestors()):
                break

    def _ranking(self, members: Members) -> Any:
        """By raw fitness, from the best."""
        raw: Floats = members.measures[:, 0]
        return (-self._metric.sign * raw).argsort(kind="stable")


class OneProgram(BaseSymbolic):
    _program: Program

    def __str__(self) -> str:
        return str(self._program) if hasattr(self, "_program") else repr(self)

    def _find_program(self, *task: Any) -> None:
        last = self._evolve(*task)
        self._program = last[self._ranking(last)[0]]


def _outline(language: Any) -> Any:
    *leaves, functions = language
    return leaves, [(function.name, function.arity) for function in functions]
