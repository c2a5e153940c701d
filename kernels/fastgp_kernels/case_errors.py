"""The error of one case, from the prediction `p` and the target `y`.

Each is written once, with the primitives as attributes of `f`. It then runs on the interpreter's
vectors and on NumPy arrays alike.
"""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

from fastgp_kernels.primitives import PRIMITIVES
from fastgp_kernels.vector import Vector

_LEAST_CHANCE = 1e-15


def _on_vectors(function: Callable[..., Vector], *arguments: Any) -> Vector:
    example = next(argument for argument in arguments if isinstance(argument, Vector))
    return function(*map(example.like, arguments))


ON_VECTORS = SimpleNamespace(**{e.name: partial(_on_vectors, e.vector) for e in PRIMITIVES})
ON_ARRAYS = SimpleNamespace(**{entry.name: entry.numpy for entry in PRIMITIVES})


def sigmoid(f: Any, p: Any) -> Any:
    return f.div(1, f.add(1, f.exp(f.neg(p))))


def cross_entropy(f: Any, chance: Any, y: Any) -> Any:
    of_the_truth = f.where(y, chance, f.sub(1, chance))
    return f.neg(f.log(f.min(f.max(of_the_truth, _LEAST_CHANCE), 1 - _LEAST_CHANCE)))


CASE_ERRORS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "absolute": lambda f, p, y: f.abs(f.sub(p, y)),
    "squared": lambda f, p, y: f.square(f.sub(p, y)),
    "unequal": lambda f, p, y: f.ne(p, y),
    "wrong side": lambda f, p, y: f.ne(f.gt(p, 0), y),
    "logistic": lambda f, p, y: cross_entropy(f, sigmoid(f, p), y),
}
