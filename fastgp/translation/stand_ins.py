"""Copies a function with stand-ins for all that it reads, so that it can run on symbols.

Only what is known to be pure has a stand-in. So a function that reads or changes any state, such
as a random generator, is never translated.
"""

import builtins
import dis
import math
import operator
from collections.abc import Callable, Iterator
from functools import partial
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from fastgp.translation import semantics
from fastgp.translation.branches import refuse
from fastgp.translation.expressions import number
from fastgp.translation.kinds import Form, Kind, Type
from fastgp.translation.symbols import Symbol, converted, operate, term_of, where

_IMPURE = {
    "STORE_GLOBAL": "changes a global variable",
    "DELETE_GLOBAL": "changes a global variable",
    "STORE_ATTR": "changes an attribute",
    "IMPORT_NAME": "imports a module",
    "IS_OP": "uses is",
    "MATCH_CLASS": "matches on classes",
}
_MOST_NESTING = 10


class _StandIn:
    """Calls the original, unless an argument is a symbol."""

    def __init__(self, original: Any, on_symbols: Callable[..., Any]) -> None:
        self.original, self._on_symbols = original, on_symbols

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if not any(isinstance(value, Symbol) for value in (*arguments, *options.values())):
            return self.original(*arguments, **options)
        try:
            return self._on_symbols(*arguments, **options)
        except TypeError:
            refuse(f"calls {self.original.__name__} in an unusual way")

    def __or__(self, other: Any) -> Any:
        refuse("joins types with |")

    __ror__ = __or__


def _math(name: str, arity: int = 1) -> Callable[..., Symbol]:
    def call(*arguments: Any) -> Symbol:
        if len(arguments) != arity:
            raise TypeError
        return Symbol(semantics.call_math(name, list(map(term_of, arguments))))

    return call


def _is_instance(value: Any, classes: Any) -> bool:
    choices: tuple[Any, ...] = classes if isinstance(classes, tuple) else (classes,)
    originals = tuple(c.original if isinstance(c, _StandIn) else c for c in choices)
    return isinstance(
        term_of(value).kind.example() if isinstance(value, Symbol) else value, originals
    )


def _filled_like(value: Any, filling: Any, dtype: Any = None) -> Symbol:
    form, type_ = term_of(value).kind
    if isinstance(filling, Symbol) or (type_ != Type.NUMBER and filling not in (0, 1)):
        raise TypeError
    filled = Symbol(semantics.Term(number(filling), Kind(max(form, Form.NUMPY), type_)))
    return filled if dtype is None else converted(filled, dtype, max(form, Form.NUMPY))


def _clip(value: Any, a_min: Any, a_max: Any) -> Any:
    value = value if a_min is None else operate("max", value, a_min, least_form=Form.NUMPY)
    return value if a_max is None else operate("min", value, a_max, least_form=Form.NUMPY)


def _nan_to_num(x: Any, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Symbol:
    largest = np.finfo(np.float64).max
    infinite = where(
        x > 0, largest if posinf is None else posinf, -largest if neginf is None else neginf
    )
    return where(np.isfinite(x), x, where(np.isnan(x), nan, infinite))


def _as_array(value: Any, dtype: Any = None) -> Symbol:
    """Marked as an argument, so that it is never written to: it may be the caller's own array."""
    expression, kind = term_of(value)
    if kind.form != Form.ARRAY:
        refuse("makes an array of one number")
    term = (expression, kind) if dtype is None else term_of(converted(value, dtype, Form.ARRAY))
    return Symbol(semantics.Term(*term), is_argument=True)


def _is_close(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    return (np.abs(np.subtract(a, b)) <= atol + rtol * np.abs(b)) & np.isfinite(b) | np.equal(a, b)


_MATH = "sin cos tan tanh exp log log2 log10 sqrt isnan isinf isfinite"
_ON_SYMBOLS: dict[Any, Callable[..., Any]] = {
    **{getattr(math, name): _math(name) for name in _MATH.split()},
    math.fabs: _math("abs"),
    math.pow: _math("pow", 2),
    float: lambda value: converted(value, float, Form.PYTHON),
    int: lambda value: converted(value, int, Form.PYTHON),
    np.float64: lambda value: converted(value, float, max(Form.NUMPY, term_of(value).kind.form)),
    np.copy: _as_array,
    np.array: _as_array,
    np.asarray: _as_array,
    np.isclose: _is_close,
    np.where: where,
    np.clip: _clip,
    np.nan_to_num: _nan_to_num,
    np.isscalar: lambda value: term_of(value).kind.form != Form.ARRAY,
    np.ones_like: lambda value, **options: _filled_like(value, 1, **options),
    np.zeros_like: lambda value, **options: _filled_like(value, 0, **options),
    np.full_like: _filled_like,
}
_PURE = (abs, min, max, pow, bool, sum, range, np.errstate, np.ndarray, np.floating)


class _Module:
    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return stand_in(getattr(self._module, name), f"{self._module.__name__}.{name}")


def stand_in(value: Any, name: str, nesting: int = 0) -> Any:
    if value is None or isinstance(value, int | float | str | np.number | np.ufunc):
        return value
    if nesting > _MOST_NESTING:
        refuse("is recursive")
    inner = partial(stand_in, name=name, nesting=nesting + 1)
    if any(value is module for module in (math, operator, np)):
        return _Module(value)
    if value is isinstance:
        return _is_instance
    for original, on_symbols in _ON_SYMBOLS.items():
        if value is original:
            return _StandIn(original, on_symbols)
    is_exception = isinstance(value, type) and issubclass(value, BaseException)
    if isinstance(value, BuiltinFunctionType) and value.__module__ == "math":
        return _StandIn(value, lambda *_: refuse(f"uses math.{value.__name__}"))
    is_pure = isinstance(value, BuiltinFunctionType) and value.__module__ == "_operator"
    if is_exception or is_pure or any(value is pure for pure in _PURE):
        return value
    if type(value) is tuple:
        return tuple(map(inner, value))
    if type(value) is partial:
        options = {key: inner(option) for key, option in value.keywords.items()}
        return partial(inner(value.func), *map(inner, value.args), **options)
    if isinstance(value, FunctionType) and not (value.__module__ or "").startswith("numpy"):
        return _copied(value, nesting + 1)
    refuse(f"uses {name}")


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _copied(function: FunctionType, nesting: int) -> FunctionType:
    code, scope = function.__code__, vars(builtins) | function.__globals__
    names: dict[str, Any] = {}
    for instruction in _instructions(code):
        operation, name = instruction.opname, instruction.argval
        if operation in _IMPURE:
            refuse(_IMPURE[operation])
        if operation == "STORE_DEREF" and name in code.co_freevars:
            refuse(f"changes {name}")
        if operation == "LOAD_GLOBAL" and name not in names:
            names[name] = stand_in(scope.get(name, ...), name, nesting)
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    closure = tuple(CellType(stand_in(cell.cell_contents, name, nesting)) for name, cell in cells)
    defaults = stand_in(function.__defaults__, "a default that can change", nesting)
    copy = FunctionType(code, names, function.__name__, defaults, closure)
    copy.__kwdefaults__ = {
        name: stand_in(value, name, nesting)
        for name, value in (function.__kwdefaults__ or {}).items()
    }
    return copy
