"""Checks users' arrays, without copying those that are already numbers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fastgp.programs.names import Names
from fastgp_kernels.bytecode import Floats


def _place(index: tuple[Any, ...], names: Names) -> str:
    if len(index) == 1:
        return f"row {index[0]}"
    return f"row {index[0]}, column {repr(names[index[1]]) if names else index[1]}"


def _unmasked(values: ArrayLike) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmask(values), np.nan, values.data)
    return np.asarray(values)


def _numbers(values: NDArray[Any], label: str, names: Names = None) -> NDArray[Any]:
    if values.dtype.kind in "OUS":
        try:
            values = values.astype(np.float64)
        except (TypeError, ValueError):
            for index, value in np.ndenumerate(values.astype(object)):
                try:
                    float(value)
                except (TypeError, ValueError):
                    raise ValueError(
                        f"{label} has {value!r} at {_place(index, names)}; "
                        "convert it to a number or leave it out"
                    ) from None
    if values.dtype.kind not in "biuf":
        raise ValueError(f"{label} must hold real numbers, not {values.dtype}")
    if np.isnan(values.min(initial=0)):
        index = np.unravel_index(np.argmin(values), values.shape)
        raise ValueError(
            f"{label} has NaN at {_place(index, names)}; fill it in, or else drop that row"
        )
    return values


def as_inputs(X: ArrayLike, names: Names) -> NDArray[Any]:
    inputs = _unmasked(X)
    if inputs.ndim != 2:
        hint = "; for one column, use X.reshape(-1, 1)" if inputs.ndim == 1 else ""
        raise ValueError(f"X must be rows x columns, but its shape is {inputs.shape}{hint}")
    if not len(inputs):
        raise ValueError("X has no rows")
    if names is not None and len(names) != inputs.shape[1]:
        raise ValueError(f"X has {inputs.shape[1]} columns, but there are {len(names)} names")
    return _numbers(inputs, "X", names)


def as_column(values: ArrayLike, label: str, rows: int) -> Floats:
    column = _unmasked(values)
    if column.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"X has {rows} rows, but the shape of {label} is {column.shape}")
    column = _numbers(column.reshape(rows), label).astype(np.float64, copy=False)
    if (infinite := np.isinf(column)).any():
        raise ValueError(f"{label} is infinite at row {infinite.argmax()}")
    return column


def as_weights(sample_weight: ArrayLike | None, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = as_column(sample_weight, "sample_weight", rows)
    if weights.min() < 0:
        raise ValueError(f"sample_weight is negative at row {weights.argmin()}")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row")
    if weights.max() > np.finfo(np.float64).max / rows:
        raise ValueError("sample_weight is too large to add up; divide it by its largest value")
    return weights


def as_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float64 or float32, not {np.dtype(dtype)}")
    return np.dtype(dtype)
