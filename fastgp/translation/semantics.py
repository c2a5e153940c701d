"""What each operation gives, and when it raises, in Python and in NumPy."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastgp.translation import expressions as ex
from fastgp.translation.branches import current, refuse
from fastgp.translation.expressions import ONE, ZERO, Expression, call
from fastgp.translation.kinds import Form, Kind, Type

_COMPARISONS = {"lt", "le", "gt", "ge", "eq", "ne"}
_LOGIC = {"and", "or", "xor", "not"}
_BITWISE = {"&": "and", "|": "or", "^": "xor"}
_TESTS = {"isnan": ex.is_nan, "isinf": ex.is_infinite, "isfinite": ex.is_finite}
_ON_NUMPY_BOOLS = {"add": "or", "mul": "and", "max": "or", "min": "and", "~": "not"}
_BASES = {"log2": 2, "log10": 10}
_EXACT = {"neg", "abs", "min", "max", "sign"}
_KEEP_INTEGERS = {*_EXACT, "add", "sub", "mul", "square"}


class Term(NamedTuple):
    expression: Expression
    kind: Kind


def _raise_if(condition: Expression, error: type[Exception]) -> None:
    if current.get().holds(condition):
        raise error


def common_type(types: Sequence[Type]) -> Type:
    return min(types)


def operate(name: str, terms: Sequence[Term], form: Form) -> Term:
    """An operator, or a function of NumPy's. `form` is that of the result."""
    x, type_ = [term.expression for term in terms], common_type([t.kind.type for t in terms])
    if type_ == Type.BOOL and form != Form.PYTHON and name in _ON_NUMPY_BOOLS:
        name = _ON_NUMPY_BOOLS[name]
    if name in _COMPARISONS or name in _LOGIC:
        return Term(call(name, *x), Kind(form, Type.BOOL))
    if name in _TESTS:
        return Term(_TESTS[name](*x), Kind(form, Type.BOOL))
    if name in _BITWISE and type_ >= Type.BIT:
        return Term(call(_BITWISE[name], *x), Kind(form, type_))
    if name in _BITWISE or name == "~":
        refuse(f"uses {name} on numbers")
    if type_ == Type.BOOL and form != Form.PYTHON:
        refuse(f"uses NumPy's {name} on truth values")
    if name == "pow" and form == Form.ARRAY and x[1] == ex.number(0.5):  # as NumPy does
        name, x = "sqrt", x[:1]
    result = _arithmetic(name, x)
    if form == Form.PYTHON:
        _raise_as_operators_do(name, x, result)
    elif name not in _EXACT:
        _note_numpy_errors(name, terms, result)
    if type_ == Type.NUMBER or name not in _KEEP_INTEGERS:
        return Term(result, Kind(form))
    may_be_negative_zero = name in ("mul", "neg")
    return Term(
        call("add", result, ZERO) if may_be_negative_zero else result, Kind(form, Type.INTEGER)
    )


def _arithmetic(name: str, x: list[Expression]) -> Expression:
    if name == "pow" and x[1] == ex.number(2):
        return call("square", x[0])
    if name in _BASES:
        return call("div", call("log", *x), ex.number(math.log(_BASES[name])))
    if name == "sign":
        sign = call("sub", call("gt", x[0], ZERO), call("lt", x[0], ZERO))
        return ex.where(ex.is_nan(x[0]), x[0], sign)
    return call(name, *x)


def _raise_as_operators_do(name: str, x: list[Expression], result: Expression) -> None:
    if name == "div":
        _raise_if(call("not", x[1]), ZeroDivisionError)
    if name == "pow":
        is_whole = not x[1].arguments and x[1].name.endswith(".0")
        if not is_whole and x[0].name != "abs" and current.get().holds(call("lt", x[0], ZERO)):
            refuse("takes a power that may be complex")
        _raise_as_powers_do(x, result, ZeroDivisionError)


def _raise_as_powers_do(x: list[Expression], result: Expression, at_zero: type[Exception]) -> None:
    branch = current.get()
    if branch.holds(ex.is_infinite(result)) and all(branch.holds(ex.is_finite(v)) for v in x):
        raise OverflowError if branch.holds(x[0]) else at_zero


def call_math(name: str, terms: Sequence[Term]) -> Term:
    """A function of the `math` module."""
    if any(term.kind.form == Form.ARRAY for term in terms):
        refuse("gives a column to the math module")
    x = [term.expression for term in terms]
    if name in _TESTS:
        return Term(_TESTS[name](*x), Kind(Form.PYTHON, Type.BOOL))
    result = _arithmetic(name, x)
    match name:
        case "sin" | "cos" | "tan":
            _raise_if(ex.is_infinite(*x), ValueError)
        case "sqrt" if x[0].name != "abs":
            _raise_if(call("lt", x[0], ZERO), ValueError)
        case "log" | "log2" | "log10":
            is_size = x[0].name == "abs"
            _raise_if(
                call("not", *x[0].arguments) if is_size else call("le", x[0], ZERO), ValueError
            )
        case "exp":
            _raise_if(
                call("and", call("eq", result, ex.INFINITY), call("lt", x[0], ex.INFINITY)),
                OverflowError,
            )
        case "pow":
            _raise_if(call("gt", ex.is_nan(result), call("or", *map(ex.is_nan, x))), ValueError)
            _raise_as_powers_do(x, result, ValueError)
    return Term(result, Kind(Form.PYTHON))


def _note_numpy_errors(name: str, terms: Sequence[Term], result: Expression) -> None:
    """Between tame values, no step overflows or underflows without leaving the tame range."""
    branch, errors = current.get(), np.geterr()
    if "raise" not in errors.values():
        return
    if not branch.strict:
        refuse("makes NumPy raise on errors")
    branch.checks += [t.expression for t in terms if t.kind.form == Form.PYTHON]
    if errors["divide"] == errors["invalid"] == "ignore" and name == "div":
        result = ex.where(terms[1].expression, result, ONE)
    elif errors["divide"] == "ignore" and name == "log":
        result = ex.where(terms[0].expression, result, ONE)
    elif name == "exp":  # it can underflow all the way to 0
        branch.checks.append(call("div", ONE, result))
    elif name == "pow":
        branch.checks.append(ex.where(terms[0].expression, call("div", ONE, result), ONE))
    branch.checks.append(result)


def choose(condition: Term, if_true: Term, if_false: Term) -> Term:
    """As `np.where`."""
    form = max(Form.NUMPY, condition.kind.form, if_true.kind.form, if_false.kind.form)
    kind = Kind(form, common_type([if_true.kind.type, if_false.kind.type]))
    tested, if_nonzero = ex.plain(condition.expression)
    if (answer := current.get().answers.get(tested)) is not None:
        return Term((if_true if answer == if_nonzero else if_false).expression, kind)
    return Term(ex.where(condition.expression, if_true.expression, if_false.expression), kind)
