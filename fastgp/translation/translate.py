"""Runs a function down every branch, and joins the outcomes into one primitive."""

import hashlib
from collections.abc import Callable, Sequence
from itertools import count, product
from typing import Any, NamedTuple

import numpy as np

from fastgp.programs.composites import define
from fastgp.programs.registry import Primitive, registry
from fastgp.translation import expressions as ex
from fastgp.translation.branches import ARGUMENTS, Branch, Untranslatable, current
from fastgp.translation.expressions import ONE, ZERO, Expression, call
from fastgp.translation.kinds import Form, Kind, Type
from fastgp.translation.semantics import Term, common_type
from fastgp.translation.stand_ins import stand_in
from fastgp.translation.symbols import Symbol, term_of

_MOST_BRANCHES = 100


class Translation(NamedTuple):
    primitive: Primitive
    kind: Kind  # of its result


class _Outcome(NamedTuple):
    value: Expression | None  # if any branch returns
    raises: Expression  # 0 or 1
    checks: tuple[Expression, ...]


def translate(
    function: Callable[..., Any], kinds: Sequence[Kind], strict: bool = False
) -> Translation:
    """The primitive that does what `function` does with such arguments.

    It fails on the rows where the function raises. With `strict`, NumPy is taken to raise on every
    floating-point error, and the primitive fails on all rows where it might.
    """
    if not 0 < len(kinds) <= len(ARGUMENTS):
        raise Untranslatable(f"has {len(kinds)} arguments")
    copy = stand_in(function, getattr(function, "__name__", type(function).__name__))
    results: set[Kind] = set()
    choices = [
        [kind._replace(form=form) for form in (Form.PYTHON, Form.NUMPY)]
        if kind.form == Form.EITHER
        else [kind]
        for kind in kinds
    ]
    outcomes = [_trace(copy, mix, strict, results) for mix in product(*choices)]
    if len({(outcome.value, outcome.raises) for outcome in outcomes}) > 1:
        raise Untranslatable("treats Python's numbers and NumPy's differently")
    checks = tuple(check for outcome in outcomes for check in outcome.checks)
    if strict and len(outcomes) > 1:  # a Python number that a check did not see goes on from here
        checks += (outcomes[0].value or ONE,)
    primitive = _defined(outcomes[0]._replace(checks=checks), ARGUMENTS[: len(kinds)])
    return Translation(primitive, _common_kind(results))


def _trace(
    function: Callable[..., Any], kinds: Sequence[Kind], strict: bool, results: set[Kind]
) -> _Outcome:
    branches = count()

    def explore(answers: dict[Expression, bool]) -> _Outcome:
        if next(branches) == _MOST_BRANCHES:
            raise Untranslatable("has too many branches")
        branch = Branch(dict(answers), strict)
        term = _run(function, kinds, branch)
        results.update([term.kind] if term else [])
        outcome = _Outcome(term and term.expression, ZERO if term else ONE, tuple(branch.checks))
        asked = list(branch.answers.items())
        while len(asked) > len(answers):
            question, _ = asked.pop()
            other = explore(dict([*asked, (question, False)]))
            both = outcome.value and other.value and ex.where(question, outcome.value, other.value)
            outcome = _Outcome(
                both or outcome.value or other.value,
                ex.where(question, outcome.raises, other.raises),
                outcome.checks + other.checks,
            )
        return outcome

    return explore({})


def _run(function: Callable[..., Any], kinds: Sequence[Kind], branch: Branch) -> Term | None:
    """What it returns, if it does not raise."""
    names, term = map(Expression, ARGUMENTS), None
    arguments = [Symbol(Term(next(names), kind), is_argument=True) for kind in kinds]
    previous = current.set(branch)
    try:
        with np.errstate(all="raise" if branch.strict else "ignore"):
            term = term_of(function(*arguments))
    except (ArithmeticError, ValueError, AssertionError):
        pass
    except Exception as error:  # which the symbols may have caused
        branch.refusal = branch.refusal or f"raises {type(error).__name__}"
    finally:
        current.reset(previous)
    if branch.refusal:
        raise Untranslatable(branch.refusal)
    return term


def _common_kind(kinds: set[Kind]) -> Kind:
    forms, types = {kind.form for kind in kinds}, {kind.type for kind in kinds}
    if not kinds:
        raise Untranslatable("always raises")
    if Form.ARRAY in forms and (len(forms) > 1 or (Type.BOOL in types and len(types) > 1)):
        raise Untranslatable("returns different kinds of value")
    return Kind(forms.pop() if len(forms) == 1 else Form.EITHER, common_type(list(types)))


def _defined(outcome: _Outcome, names: tuple[str, ...]) -> Primitive:
    value = outcome.value or ZERO
    checks = [("_fail_if_wild", c) for c in dict.fromkeys(outcome.checks) if c not in (ZERO, ONE)]
    match outcome.raises:
        case ("eq", (("abs", (tested,), _), ex.INFINITY), _):
            checks.append(("_fail_if_infinite", tested))
        case condition if condition != ZERO:
            checks.append(("_fail_if_true", condition))
    if not checks and value.arguments == tuple(map(Expression, names)):
        return registry[value.name]
    steps = []
    for check, tested in sorted(checks, key=lambda check: -check[1].size):
        # A check costs least on the way, where its value is in the accumulator anyway.
        checked = value.replaced(tested, call(check, tested))
        steps += [call(check, tested)] * (checked == value)
        value = checked
    formula = "; ".join(map(str, [*steps, value]))
    # Named after its meaning, so that the name is the same in every process.
    digest = hashlib.sha256(f"{len(names)} {formula}".encode()).hexdigest()
    try:
        return define(f"translated_{digest[:12]}", formula, names, steps=True)
    except ValueError:
        raise Untranslatable("is too long") from None
