"""An ordered list of rules. The first that matches a row gives its class."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastgp.files import read_text, save_text
from fastgp.messages import unknown
from fastgp.rules.columns import Columns, as_numbers, as_words, columns_of
from fastgp.rules.text import Condition, Rule, parse_rules

_TRUTHS = (("True", "true", "TRUE", "1"), ("False", "false", "FALSE", "0"))
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def _holds(condition: Condition, columns: Columns) -> Any:
    feature, symbol, value = condition
    if feature not in columns:
        raise ValueError(f"a rule has an {unknown('feature', feature, columns)}")
    if symbol == "=":
        words = as_words(columns[feature])
        if value in words:  # or else another spelling of a truth value will do
            return words == value
        alike = next((group for group in _TRUTHS if value in group), (value,))
        return np.any([words == word for word in alike], axis=0)
    return _COMPARE[symbol](as_numbers(columns[feature], feature), value)


def matches(rule: Rule, columns: Columns) -> NDArray[np.bool_]:
    """A missing value meets no condition."""
    matched = np.ones(len(next(iter(columns.values()))), np.bool_)
    for condition in rule.conditions:
        matched &= _holds(condition, columns)
    return matched


@dataclass(frozen=True)
class RuleList:
    rules: tuple[Rule, ...]  # the last has no conditions

    @classmethod
    def parse(cls, text: str, features: Iterable[str] | None = None) -> Self:
        """With `features`, a rule that names any other is refused."""
        return cls(parse_rules(text, features))

    @classmethod
    def read(cls, path: str | Path, features: Iterable[str] | None = None) -> Self:
        try:
            return cls.parse(read_text(path), features)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    def save(self, path: str | Path) -> None:
        save_text(path, f"{self}\n")

    def predict(self, X: Any, names: Sequence[str] | None = None) -> NDArray[np.str_]:
        """Each row's class, as text. An array's columns are `names`, or else x0, x1 and so on."""
        columns = columns_of(X, names)
        first = np.argmax([matches(rule, columns) for rule in self.rules], axis=0)
        outcomes: NDArray[np.str_] = np.array([rule.outcome for rule in self.rules])[first]
        return outcomes

    def __str__(self) -> str:
        return "\n".join(map(str, self.rules))
