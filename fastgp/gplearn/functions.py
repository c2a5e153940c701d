"""Function nodes. The built-in ones are translated from NumPy, just as users' are."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cloudpickle
import numpy as np

from fastgp.hosts.library import Library, Path
from fastgp.messages import unknown
from fastgp.translation.kinds import Form, Kind

_NEAR_ZERO = 0.001


class Portable:
    """Pickles its fields by value where it must, so that a lambda can be saved."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (type(self), cloudpickle.dumps(vars(self)))


def _restored(cls: type, fields: bytes) -> Any:
    return cls(**cloudpickle.loads(fields))


def unwrapped(function: Callable[..., Any]) -> Callable[..., Any]:
    """gplearn keeps users' functions in a wrapper of joblib's."""
    is_wrapped = type(function).__name__ == "CallableObjectWrapper"
    return function._obj if is_wrapped else function  # type: ignore[attr-defined]


@dataclass(frozen=True, repr=False)
class Function(Portable):
    function: Callable[..., Any]
    name: str
    arity: int

    @np.errstate(all="ignore")
    def __call__(self, *columns: Any) -> Any:
        return self.function(*columns)

    def __repr__(self) -> str:
        return f"<Function {self.name}>"

    @property
    def path(self) -> Path:
        library, (symbol,) = library_of((self,))
        return library.path(symbol, [Kind(Form.ARRAY)] * self.arity)


@lru_cache(maxsize=64)
def library_of(functions: tuple[Function, ...]) -> tuple[Library, list[int]]:
    """With each function's symbol. gplearn repeats a constant, so every argument is a column."""
    library = Library(on_rows=False, constants=Form.ARRAY)
    return library, [library.add(function.function) for function in functions]


def _divide(a: Any, b: Any) -> Any:
    return np.where(np.abs(b) > _NEAR_ZERO, a / b, 1.0)


def _invert(a: Any) -> Any:
    return np.where(np.abs(a) > _NEAR_ZERO, 1 / a, 0.0)


def _log(a: Any) -> Any:
    return np.where(np.abs(a) > _NEAR_ZERO, np.log(np.abs(a)), 0.0)


def _sqrt(a: Any) -> Any:
    return np.sqrt(np.abs(a))


_UNARY: dict[str, Any] = {"sqrt": _sqrt, "log": _log, "inv": _invert, "abs": np.abs}
_UNARY |= {"neg": np.negative, "sin": np.sin, "cos": np.cos, "tan": np.tan}
_BINARY: dict[str, Any] = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": _divide}
_BINARY |= {"max": np.maximum, "min": np.minimum}
BUILT_IN = {
    name: Function(function, name, arity)
    for arity, functions in ((2, _BINARY), (1, _UNARY))
    for name, function in functions.items()
}


def as_function(given: Any) -> Function:
    """From a name, or from either library's `make_function`."""
    if isinstance(given, str):
        if given not in BUILT_IN:
            raise ValueError(unknown("function", given, BUILT_IN))
        return BUILT_IN[given]
    if not all(hasattr(given, field) for field in ("function", "name", "arity")):
        raise ValueError(f"a function is a name or comes from make_function, not {given!r}")
    return Function(unwrapped(given.function), given.name, given.arity)


def make_function(
    *, function: Callable[..., Any], name: str, arity: int, wrap: bool = True
) -> Function:
    """A function of `arity` NumPy columns. It can be pickled whatever `wrap` says."""
    if not (isinstance(name, str) and isinstance(arity, int) and arity > 0):
        raise ValueError("name must be a string, and arity a whole number of 1 or more")
    made = Function(function, name, arity)
    for value in (1.0, 0.0, -1.0):
        try:
            result = made(*np.full((arity, 10), value))
        except (TypeError, ValueError) as error:
            raise ValueError(f"function {name} does not take {arity} columns: {error}") from None
        if np.shape(result) != (10,):
            raise ValueError(f"function {name} must return a NumPy column like its arguments")
        if not np.isfinite(result).all():
            raise ValueError(f"function {name} must be finite where its arguments are {value:g}")
    return made
