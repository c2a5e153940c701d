"""The three estimators. Their parameters and defaults are gplearn's."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.base import ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from fastgp.evaluation.arrays import as_weights
from fastgp.gplearn.base import BaseSymbolic, OneProgram
from fastgp.gplearn.functions import as_function
from fastgp.gplearn.programs import Program, execute
from fastgp.gplearn.search import SIGMOID
from fastgp_kernels.bytecode import Floats


@dataclass(kw_only=True, eq=False, repr=False)
class SymbolicRegressor(RegressorMixin, OneProgram):  # type: ignore[misc]
    _metrics = ("mean absolute error", "mse", "rmse", "pearson", "spearman")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._find_program(*validate_data(self, X, y, y_numeric=True), sample_weight)
        return self

    def predict(self, X: Any) -> Floats:
        X = self._checked(X)
        return self._program.execute(X)


@dataclass(kw_only=True, eq=False, repr=False)
class SymbolicClassifier(ClassifierMixin, OneProgram):  # type: ignore[misc]
    metric: Any = "log loss"
    transformer: Any = "sigmoid"
    class_weight: Any = None

    _metrics = ("log loss",)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y)
        check_classification_targets(y)
        weights = as_weights(sample_weight, len(y))
        if self.class_weight:
            weights = compute_sample_weight(self.class_weight, y) * (
                1 if weights is None else weights
            )
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.n_classes_, present = (
            len(self.classes_),
            np.count_nonzero(np.bincount(labels, weights)),
        )
        if not self.n_classes_ == present == 2:
            count = self.n_classes_ if self.n_classes_ > 2 else present
            raise ValueError(
                f"Only binary classification is supported, but y has {count} class(es)"
            )
        self._transformer = (
            SIGMOID if self.transformer == "sigmoid" else as_function(self.transformer)
        )
        if self._transformer.arity != 1:
            raise ValueError("transformer must be 'sigmoid', or a function of one argument")
        self._find_program(X, labels, weights, self._transformer)
        return self

    def predict_proba(self, X: Any) -> Floats:
        X = self._checked(X)
        chances = self._transformer(self._program.execute(X))
        return np.column_stack([1 - chances, chances])

    def predict(self, X: Any) -> Any:
        labels = self.predict_proba(X).argmax(axis=1)
        return self.classes_[labels]


@dataclass(kw_only=True, eq=False, repr=False)
class SymbolicTransformer(TransformerMixin, BaseSymbolic):  # type: ignore[misc]
    metric: Any = "pearson"
    stopping_criteria: float = 1.0
    hall_of_fame: int = 100
    n_components: int = 10

    _metrics = ("pearson", "spearman")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True)
        if not 1 <= self.n_components <= self.hall_of_fame <= self.population_size:
            raise ValueError("n_components, hall_of_fame and population_size must rise from 1 up")
        last = self._evolve(X, y, sample_weight)
        famous = [last[index] for index in self._ranking(last)[: self.hall_of_fame]]
        outputs = execute(famous, X)
        outputs = rankdata(outputs, axis=1) if self.metric == "spearman" else outputs
        self._best_programs = [famous[i] for i in _least_alike(outputs, self.n_components)]
        return self

    def transform(self, X: Any) -> Floats:
        X = self._checked(X)
        return execute(self._best_programs, X).T

    def fit_transform(self, X: Any, y: Any, sample_weight: Any = None) -> Floats:
        return self.fit(X, y, sample_weight).transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return np.array([f"symbolictransformer{i}" for i in range(len(self))], object)

    def __len__(self) -> int:
        return len(getattr(self, "_best_programs", ()))

    def __getitem__(self, index: int) -> Program:
        program: Program = getattr(self, "_best_programs", [])[index]
        return program

    def __str__(self) -> str:
        return "[" + ",\n ".join(map(str, self._best_programs)) + "]" if len(self) else repr(self)


@np.errstate(all="ignore")
def _least_alike(outputs: Floats, count: int) -> list[int]:
    """Of the most correlated pair, drop the later row, until `count` are left."""
    with warnings.catch_warnings(action="ignore"):  # about a single row, or a single column
        alike = np.abs(np.atleast_2d(np.corrcoef(outputs)))
    alike = np.triu(np.nan_to_num(alike, nan=2) + 1, 1)  # a constant goes first
    kept = list(range(len(outputs)))
    while len(kept) > count:
        kept.remove(later := int(alike.argmax()) % len(outputs))
        alike[later] = alike[:, later] = 0
    return kept
