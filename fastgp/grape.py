"""A fitness function for GRAPE."""

import importlib
import math
import sys
from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import Any, Self

import cloudpickle
import numpy as np

from fastgp.evaluation.losses import loss_named
from fastgp.evaluation.termination import rule_named
from fastgp.hosts.evaluator import HostEvaluator, Snapshot
from fastgp.hosts.library import Library, Path
from fastgp.hosts.phenotypes import PhenotypeReader

_FAILURES = (ArithmeticError, MemoryError, ValueError)


class _Cases(list[Any]):
    """A list, since GRAPE compares these with ==. A clone shares it, which saves copying it."""

    def __deepcopy__(self, _: Any) -> Self:
        return self


class Fitness:
    """`toolbox.register("evaluate", Fitness(loss="mse"))`; for classes, `loss="error rate"`.

    Phenotypes' names are looked up in `functions`, then in the module that makes this object, and
    then in `grape.functions`.
    """

    # A toolbox would copy a __dict__, and then try to pickle it.
    __slots__ = (
        "_classifies", "_evaluator", "_library", "_loss", "_loss_name", "_module", "_options",
        "_per_case", "_reader", "_rule", "_snapshot", "_termination",
    )  # fmt: skip

    def __init__(
        self,
        loss: str = "mse",
        termination: str = "none",
        per_case: bool | None = None,
        functions: Mapping[str, Any] | None = None,
    ) -> None:
        self._options = loss, termination, per_case, dict(functions or {})
        self._start(sys._getframe(1).f_globals)

    def _start(self, script: dict[str, Any]) -> None:
        self._loss_name, self._termination, per_case, functions = self._options
        self._loss, self._rule = loss_named(self._loss_name), rule_named(self._termination)
        self._classifies = self._loss_name in ("error rate", "mismatches")
        self._per_case = self._classifies and not self._rule if per_case is None else per_case
        if self._per_case and self._rule:
            raise ValueError("per_case needs every case, so it cannot go with early termination")
        self._module = script.get("__name__")
        stock = vars(importlib.import_module("grape.functions"))
        self._library = Library(on_rows=False)
        self._reader = PhenotypeReader(self._library, ChainMap(functions, script, stock), "x[0]")
        self._snapshot: Snapshot | None = None

    def path(self, name: str, arity: int) -> Path:
        return self._reader.path(name, arity)

    def _load(self, X: Any, y: Any) -> None:
        if np.ndim(X) != 2 or np.shape(X)[1] != len(y):
            raise ValueError(f"X must be features x {len(y)} rows, but its shape is {np.shape(X)}")
        self._evaluator = HostEvaluator(
            self._library, np.transpose(X), y, failures=_FAILURES, loss=self._loss_name
        )
        self._snapshot, self._rule = Snapshot(X, y), rule_named(self._termination)

    def __call__(self, individual: Any, points: Sequence[Any], **options: Any) -> tuple[float]:
        if unused := [name for name, value in options.items() if value is not None]:
            raise TypeError(f"the fitness is the loss alone, so {unused[0]} must be None")
        if individual.invalid:
            return (math.nan,)
        if not (self._snapshot and self._snapshot.matches(points[0], points[1])):
            self._load(points[0], points[1])
        evaluator = self._evaluator
        tokens = self._reader.read(individual.phenotype, evaluator.columns)
        if self._loss_name == "error rate" and not evaluator.gives_column(tokens):
            return (math.nan,)
        if self._per_case:
            errors = evaluator.errors(evaluator.outputs(tokens).values[0])
            cases = errors == 0 if self._classifies else -errors
            individual.fitness_each_sample = _Cases(cases.tolist())
            loss = float(self._loss.from_errors(errors))
        elif not self._rule and (quick := evaluator.solo.loss(tokens.packed)) is not None:
            loss = quick
        else:
            losses, scores = evaluator.losses(tokens, self._rule)
            loss = losses.item()
            if scores:
                individual.exact = scores.exact.item()
        return (loss if loss < math.inf else math.nan,)

    def __getstate__(self) -> tuple[bytes, str | None]:
        return cloudpickle.dumps(self._options), self._module

    def __setstate__(self, state: tuple[bytes, str]) -> None:
        loss, _, per_case, functions = cloudpickle.loads(state[0])
        # A worker could neither share its bound nor mark an estimate, so it is exact.
        self._options = loss, "none", per_case, functions
        self._start(vars(importlib.import_module(state[1])))
