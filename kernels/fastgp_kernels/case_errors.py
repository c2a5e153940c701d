"""The error of one case. These run on the interpreter's vectors and on NumPy arrays alike."""

from collections.abc import Callable
from typing import Any


def _squared(prediction: Any, target: Any) -> Any:
    difference = prediction - target
    return difference * difference


CASE_ERRORS: dict[str, Callable[[Any, Any], Any]] = {
    "absolute": lambda prediction, target: abs(prediction - target),
    "squared": _squared,
}
