"""The objects that a function is run on. They record what is done with them, or refuse it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from fastgp.translation import semantics
from fastgp.translation.branches import current, refuse
from fastgp.translation.expressions import number
from fastgp.translation.kinds import Form, Type, kind_of
from fastgp.translation.semantics import Term
from fastgp_kernels.primitives import PRIMITIVES

_MOST_NODES = 1000

_UFUNCS = {entry.numpy: entry.name for entry in PRIMITIVES} | {
    getattr(np, ufunc): name
    for ufunc, name in {
        **{name: name for name in ("isnan", "isinf", "isfinite", "sign", "log2", "log10")},
        **{f"logical_{name}": name for name in ("and", "or", "xor", "not")},
        **{"less": "lt", "less_equal": "le", "greater": "gt", "greater_equal": "ge"},
        **{"equal": "eq", "not_equal": "ne", "fabs": "abs"},
        **{"bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^", "invert": "~"},
    }.items()
}


def term_of(value: Any) -> Term:
    if isinstance(value, Symbol):
        return value._term
    if kind := kind_of(value):
        return Term(number(value), kind)
    refuse(f"works with a {type(value).__name__}")


def operate(name: str, *operands: Any, least_form: Form = Form.PYTHON) -> Symbol:
    terms = list(map(term_of, operands))
    return Symbol(semantics.operate(name, terms, max(least_form, *(t.kind.form for t in terms))))


def where(condition: Any, if_true: Any, if_false: Any) -> Symbol:
    return Symbol(semantics.choose(*map(term_of, (condition, if_true, if_false))))


class Symbol:
    def __init__(self, term: Term, is_argument: bool = False) -> None:
        if term.expression.size > _MOST_NODES:
            refuse("is too long")
        self._term, self._is_argument = term, is_argument

    def __bool__(self) -> bool:
        if self._term.kind.form == Form.ARRAY:
            refuse("branches on a whole column")
        return current.get().holds(self._term.expression)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        if ufunc not in _UFUNCS or method != "__call__" or options.keys() - {"out", "where"}:
            refuse(f"uses np.{ufunc.__name__}")
        result = operate(_UFUNCS[ufunc], *operands, least_form=Form.NUMPY)
        match options:
            case {"out": (Symbol() as out,), "where": mask}:
                return out._become(where(mask, result, out))
            case {"out": (Symbol() as out,)}:
                return out._become(result)
        return refuse(f"uses np.{ufunc.__name__} with options") if options else result

    def __setitem__(self, mask: Any, value: Any) -> None:
        if term_of(mask).kind != (Form.ARRAY, Type.BOOL) or term_of(value).kind.form == Form.ARRAY:
            refuse("assigns to part of a column")
        self._become(where(mask, value, self))

    def _become(self, other: Symbol) -> Symbol:
        if self._is_argument or not self._term.kind == other._term.kind == (
            Form.ARRAY,
            Type.NUMBER,
        ):
            refuse("changes a value in place")
        self._term = other._term
        return self

    def __getattr__(self, name: str) -> Any:
        if name == "copy" and self._term.kind.form != Form.PYTHON:
            return lambda: Symbol(self._term)
        if name == "astype" and self._term.kind.form != Form.PYTHON:
            return lambda type_: converted(self, type_, self._term.kind.form)
        refuse(f"reads the attribute {name}")


def converted(value: Any, type_: Any, form: Form) -> Symbol:
    expression, kind = term_of(value)
    if kind.form == Form.ARRAY != form:
        refuse("takes a column for one number")
    type_ = getattr(type_, "original", type_)
    if type_ in (float, np.float64):
        return Symbol(Term(expression, kind._replace(form=form, type=Type.NUMBER)))
    if type_ is int and kind.type != Type.NUMBER:
        return Symbol(Term(expression, kind._replace(form=form, type=min(kind.type, Type.BIT))))
    refuse(f"converts to {getattr(type_, '__name__', type_)}")


def _in_place(name: str) -> Callable[[Symbol, Any], Symbol]:
    def method(self: Symbol, other: Any) -> Symbol:
        result = operate(name, self, other)
        return self._become(result) if self._term.kind.form == Form.ARRAY else result

    return method


def _refusing(name: str) -> Callable[..., NoReturn]:
    return lambda *_, **__: refuse(f"uses {name}")


def _define_operators() -> None:
    arithmetic = {"add": "add", "sub": "sub", "mul": "mul", "truediv": "div", "pow": "pow"}
    methods: dict[str, Callable[..., Any]] = {}
    for method, name in (arithmetic | {"and": "&", "or": "|", "xor": "^"}).items():
        methods[method] = lambda a, b, name=name: operate(name, a, b)
        methods["r" + method] = lambda a, b, name=name: operate(name, b, a)
        methods["i" + method] = _in_place(name)
    plain = ("lt", "le", "gt", "ge", "eq", "ne", "neg", "abs")
    for method, name in (*zip(plain, plain, strict=True), ("invert", "~")):
        methods[method] = lambda *operands, name=name: operate(name, *operands)
    # Left undefined, these would raise a TypeError that the function might catch.
    for method in ("mod", "floordiv", "divmod", "matmul", "lshift", "rshift"):
        methods[method] = methods["r" + method] = _refusing(method)
    others = "float int complex index round trunc floor ceil pos hash len iter contains getitem"
    for method in (*others.split(), "call", "format", "repr", "array", "array_function"):
        methods[method] = _refusing(method)
    for method, function in methods.items():
        setattr(Symbol, f"__{method}__", function)


_define_operators()
