"""cAnt-MinerPB as a scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fastgp.messages import unknown
from fastgp.rules.colony import Colony, ColonySettings
from fastgp.rules.columns import Columns, as_word, columns_of

_ANY_VALUES = {"dtype": None, "ensure_all_finite": False}


@dataclass(kw_only=True, eq=False, repr=False)
class AntMinerClassifier(ClassifierMixin, BaseEstimator, ColonySettings):  # type: ignore[misc]
    """Columns of text or truth values are nominal, and so are those listed in `nominal`."""

    nominal: Sequence[str | int] = ()
    random_state: Any = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        rows, y = validate_data(self, _mixed(X), y, **_ANY_VALUES)
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        columns = self._columns(rows)
        names = list(columns)
        nominal = [dict(enumerate(names)).get(key, key) for key in self.nominal]  # type: ignore[arg-type]
        kinds = zip(names, getattr(X, "dtypes", ()), strict=False)
        nominal += [name for name, kind in kinds if str(kind) == "category"]
        for name in set(nominal) - set(names):
            raise ValueError(f"nominal has an {unknown('column', name, names)}")
        seed = check_random_state(self.random_state).randint(2**31)
        colony = Colony(columns, classes, list(map(as_word, self.classes_)), self, seed, nominal)
        self.rules_ = colony.search()
        self.n_iter_ = colony.iterations
        return self

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        rows = validate_data(self, _mixed(X), reset=False, **_ANY_VALUES)
        places = {as_word(label): place for place, label in enumerate(self.classes_)}
        return self.classes_[[places[word] for word in self.rules_.predict(self._columns(rows))]]

    def _columns(self, rows: Any) -> Columns:
        return columns_of(rows, list(getattr(self, "feature_names_in_", ())) or None)


def _mixed(X: Any) -> Any:
    """Otherwise numbers would turn into text beside it, or truth values into numbers."""
    if isinstance(X, list):
        return np.array(X, object)
    return X.astype(object) if hasattr(X, "iloc") else X
