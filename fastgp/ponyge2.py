"""Fitness classes for PonyGE2. They take its settings, data, functions and metrics as they are."""

import math
import re
from importlib import import_module
from typing import Any

import numpy as np
from scipy.optimize import minimize

from fastgp.evaluation.termination import rule_named
from fastgp.hosts.evaluator import HostEvaluator, Snapshot
from fastgp.hosts.in_python import failed
from fastgp.hosts.library import Library, Tokens
from fastgp.hosts.phenotypes import PhenotypeReader
from fastgp_kernels.bytecode import TAME, Floats

_FAILURES = (ArithmeticError, MemoryError)
_SLOT = re.compile(r"\bc\[(\d+)\]")


def _weighted_f1(y: Floats, outputs: Floats) -> float:
    """PonyGE2's F1 score, without the millisecond that scikit-learn spends on checks."""
    counts = np.bincount(2 * (y > 0) + (outputs > 0), minlength=4).reshape(2, 2)
    support = counts.sum(axis=1)
    return float(support @ (2 * counts.diagonal() / (support + counts.sum(axis=0))) / len(y))


class _Data:
    def __init__(self, library: Library, X: Floats, y: Floats, loss: str) -> None:
        self.snapshot, self.y = Snapshot(X, y), y
        self.evaluator = HostEvaluator(library, X, y, failures=_FAILURES, loss=loss)
        sizes = np.abs(np.append(X[X != 0], y[y != 0]))
        self.is_tame = bool(((sizes >= 1 / TAME) & (sizes <= TAME)).all())
        self.has_no_zeros = bool(y.all())  # so a squared error cannot underflow
        self.has_two_classes = set(np.unique(y).tolist()) in ({0, 1}, {-1, 1})

    def outputs(self, tokens: Tokens) -> Floats:
        """The interpreter only tells that NumPy might raise. NumPy then has the last word."""
        outputs = self.evaluator.outputs(tokens)
        values: Floats = outputs.values[0]
        if outputs.kinds[0] and (not self.is_tame or failed(values).any()):
            self.evaluator.fill_in_python(tokens, 0, values)
        if failed(values[:1]):
            raise FloatingPointError
        return values


class Regression:
    """In `src/fitness/fast.py`, write `from fastgp.ponyge2 import Regression as fast`."""

    default_fitness = math.nan
    default_metric = "rmse"
    termination = "none"

    def __init__(self) -> None:
        params = import_module("algorithm.parameters").params
        get_data = import_module("utilities.fitness.get_data").get_data
        data = get_data(params["DATASET_TRAIN"], params["DATASET_TEST"])
        self.training_in, self.training_exp, self.test_in, self.test_exp = data
        self.n_vars = np.shape(self.training_in)[1]
        if params["DATASET_TEST"]:
            self.training_test = True
        metrics = import_module("utilities.fitness.error_metric")
        if params["ERROR_METRIC"] is None:
            params["ERROR_METRIC"] = getattr(metrics, self.default_metric)
        self._metric, self._tunes = params["ERROR_METRIC"], params["OPTIMIZE_CONSTANTS"]
        self.maximise = self._metric.maximise
        self._name = next((n for n, metric in vars(metrics).items() if metric is self._metric), "")
        self._loss = self._name if self._name in ("mae", "mse", "rmse") else None
        if rule_named(self.termination) and (self._tunes or not self._loss):
            raise ValueError("early termination needs mae, mse or rmse, and no OPTIMIZE_CONSTANTS")
        self._start(self.termination)

    def _start(self, termination: str) -> None:
        functions = vars(import_module("utilities.fitness.math_functions"))
        self._library = Library(on_rows=False, strict=True)
        self._reader = PhenotypeReader(self._library, functions, "x[:, 0]")
        self._termination, self._rule = termination, rule_named(termination)
        self._prepared: dict[str, _Data] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {
            k: v for k, v in vars(self).items() if k not in ("_library", "_reader", "_prepared")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start(self._termination)

    def _data(self, dist: str) -> _Data:
        if dist not in ("training", "test"):
            raise ValueError(f"dist must be 'training' or 'test', not {dist!r}")
        X, y = getattr(self, f"{dist}_in"), getattr(self, f"{dist}_exp")
        if dist not in self._prepared or not self._prepared[dist].snapshot.matches(X, y):
            self._prepared[dist] = _Data(self._library, X, y, self._loss or "mae")
            self._rule = rule_named(self._termination)
        return self._prepared[dist]

    def __call__(self, ind: Any, dist: str = "training") -> float:
        data = self._data(dist)
        try:
            if self._tunes and dist == "training":
                return self._tune(ind, data)
            tokens = self._reader.read(ind.phenotype, self.n_vars)
            if self._rule and dist == "training" and data.is_tame:
                losses, scores = data.evaluator.losses(tokens, self._rule)
                ind.exact = bool(scores and scores.exact.item())
                if (loss := losses.item()) < math.inf:
                    return float(loss)
            return self._measure(tokens, data)
        except _FAILURES:
            ind.runtime_error = True
            return self.default_fitness

    def _measure(self, tokens: Tokens, data: _Data) -> float:
        is_quick = self._loss and data.is_tame and data.has_no_zeros
        if is_quick and (loss := data.evaluator.solo.loss(tokens.packed)) and loss < TAME:
            return loss
        metric = _weighted_f1 if self._name == "f1_score" and data.has_two_classes else self._metric
        with np.errstate(all="raise"):
            return float(metric(data.y, data.outputs(tokens)))

    def _tune(self, ind: Any, data: _Data) -> float:
        slots = sorted(set(map(int, _SLOT.findall(ind.phenotype))))
        ind.phenotype_original, ind.opt_consts = ind.phenotype, []
        template = _SLOT.sub(lambda slot: f"c[{slots.index(int(slot[1]))}]", ind.phenotype)
        ind.phenotype_consec_consts = template

        def written(constants: Any) -> str:
            return _SLOT.sub(lambda slot: f"({float(constants[int(slot[1])])})", template)

        def objective(constants: Any) -> float:
            return self._measure(self._reader.read(written(constants), self.n_vars), data)

        if slots:
            ind.opt_consts = minimize(objective, np.zeros(len(slots)), method="L-BFGS-B").x
            ind.phenotype = written(ind.opt_consts)
        return objective(ind.opt_consts)


class Classification(Regression):
    default_metric = "f1_score"
