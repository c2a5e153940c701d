"""A text column with few values, as a column of 0 and 1 for each value."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias
from unicodedata import normalize

import numpy as np

from fastgp.messages import unknown
from fastgp.rules.columns import is_missing

Categories: TypeAlias = Mapping[str, Sequence[str]]  # the values of each such column
MOST_VALUES, _ROWS_FOR_EACH = 12, 3


def indicator_name(column: str, value: str) -> str:
    return f"{column}={value}"


def _key(text: str) -> str:
    return normalize("NFKC", text).casefold()


def _distinct(cells: Sequence[Any]) -> tuple[list[str], np.ndarray]:
    """The texts in order of appearance, with "" for an empty cell, and each cell's place."""
    places: dict[Any, int] = {}
    codes = np.array([places.setdefault(cell, len(places)) for cell in cells], np.int64)
    return ["" if is_missing(cell) else str(cell).strip() for cell in places], codes


def few_values(cells: Sequence[Any]) -> list[str]:
    """There are none if they are many, as names are, or if all cells are the same."""
    values = {_key(text): text for text in reversed(_distinct(cells)[0])}
    is_few = 1 < len(values) <= min(MOST_VALUES + ("" in values), len(cells) // _ROWS_FOR_EACH)
    return [values[key] for key in sorted(values) if key] if is_few else []


def with_indicators(
    names: Sequence[str],
    categories: Categories,
    numbers: Callable[[str], Any],
    cells: Callable[[str], Sequence[Any]],
) -> list[Any]:
    """The columns of these names. Letter case does not count, and an empty cell is no value."""
    indicators = {}
    for column, values in categories.items():
        if any(indicator_name(column, value) in names for value in values):
            texts, codes = _distinct(cells(column))
            known = {"", *(_key(value) for value in values)}
            for text in (text for text in texts if _key(text) not in known):
                raise ValueError(f"column {column!r} has an {unknown('value', text, values)}")
            for value in values:
                matches = np.array([_key(text) == _key(value) for text in texts])
                indicators[indicator_name(column, value)] = matches[codes]
    return [indicators[name] if name in indicators else numbers(name) for name in names]
