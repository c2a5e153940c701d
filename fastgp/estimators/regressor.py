"""The search for a formula as a scikit-learn regressor."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fastgp.estimators.forms import Forms
from fastgp.estimators.model import Model
from fastgp.evaluation.arrays import as_inputs
from fastgp.evaluation.evaluator import Evaluator
from fastgp.formulas.finding import find_front
from fastgp.formulas.settings import FormulaSettings
from fastgp.problems.regression import Regression
from fastgp.programs.names import column_names
from fastgp.programs.program import Program
from fastgp_kernels.bytecode import Floats


@dataclass(kw_only=True, eq=False, repr=False)
class SymbolicRegressor(RegressorMixin, BaseEstimator, Forms, FormulaSettings):  # type: ignore[misc]
    """Finds a front of formulas, from short to accurate, and picks one. See docs/regressor.md."""

    warm_start: bool = False

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        goes_on = self.warm_start and hasattr(self, "front_")
        target = getattr(y, "name", None)
        if names := column_names(X):
            as_inputs(X, names)  # its errors name the column
        X, y = validate_data(self, X, y, reset=not goes_on, y_numeric=True)
        names = tuple(getattr(self, "feature_names_in_", ())) or None
        problem = Regression(X, y, sample_weight=sample_weight, names=names)
        earlier = [entry.program for entry in vars(self)["front_"]] if goes_on else []
        found = find_front(problem, self, earlier)
        self.front_, self.n_iter_, self.evaluations_, self.stop_reason_, _ = found
        self.loss_ = found.front[found.front.pick].loss
        self.target_name_ = target if target and isinstance(target, str) else "y"
        return self

    def program_at(self, index: int | None) -> Program:
        check_is_fitted(self, "front_")
        return self.front_.program_at(index)

    def predict(self, X: Any, index: int | None = None) -> Floats:
        program = self.program_at(index)
        predictions: Floats = Evaluator(validate_data(self, X, reset=False)).predict(program)[0]
        return predictions

    def save(self, path: str | Path, index: int | None = None) -> None:
        """As JSON, with the whole front. `fastgp.load` reads it."""
        Model(self.program_at(index), self.target_name_, self.front_).save(path)
