"""Tables of numeric and nominal columns, either of which may have missing values."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgp.programs.names import column_names, name_of
from fastgp_kernels.bytecode import Floats

Columns = Mapping[str, NDArray[Any]]


def columns_of(X: Any, names: Sequence[str] | None = None) -> Columns:
    """From a dictionary or a data frame, or else from rows whose columns are `names`."""
    if own := list(X) if isinstance(X, Mapping) else column_names(X):
        return {name: np.asarray(X[name]) for name in own}
    rows = X if isinstance(X, np.ndarray) else np.asarray(X, object)
    if rows.ndim != 2 or (names is not None and rows.shape[1] != len(names)):
        raise ValueError(f"X must be rows x {len(names or ()) or 'columns'}, not {rows.shape}")
    return {name_of(i, tuple(names) if names else None): c for i, c in enumerate(rows.T)}


def is_missing(value: Any) -> bool:
    if isinstance(value, Real):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def is_numeric(column: NDArray[Any]) -> bool:
    if column.dtype != object:
        return column.dtype.kind in "iuf"
    return all(is_missing(v) or (isinstance(v, Real) and not isinstance(v, bool)) for v in column)


def as_word(value: Any) -> str:
    """A nominal value or a class, as rules spell it. 1 and 1.0 are the same one."""
    return str(value).removesuffix(".0") if isinstance(value, Real) else str(value)


def as_words(column: NDArray[Any]) -> NDArray[Any]:
    return np.array([None if is_missing(v) else as_word(v) for v in column.tolist()], object)


def as_numbers(column: NDArray[Any], name: str) -> Floats:
    if column.dtype == object:
        column = np.array([np.nan if is_missing(value) else value for value in column], object)
    try:
        numbers: Floats = column.astype(np.float64, copy=False)
    except ValueError as error:
        raise ValueError(f"column {name!r} must hold numbers: {error}") from None
    if np.isinf(numbers).any():
        raise ValueError(f"column {name!r} has inf in row {np.isinf(numbers).argmax()}")
    return numbers
