"""One run of a function on symbols, with an answer to each question that it asks of them."""

from contextvars import ContextVar
from typing import NoReturn

import numpy as np

from fastgp.evaluation.evaluator import Evaluator
from fastgp.translation.expressions import Expression, number, plain

ARGUMENTS = tuple("abcdefghi")
_MOST_QUESTIONS = 24


class Untranslatable(Exception):
    """Its text finishes the sentence "it is called in Python, because it ..."."""


class Branch:
    def __init__(self, answers: dict[Expression, bool], strict: bool) -> None:
        self.answers = answers  # in the order asked: whether each expression is other than 0
        self.strict = strict  # whether NumPy's floating-point errors are to be noticed
        self.checks: list[Expression] = []  # values that must be tame for NumPy not to raise
        self.refusal = ""  # outlasts an `except` in the function

    def holds(self, condition: Expression) -> bool:
        tested, if_nonzero = plain(condition)
        if tested not in self.answers:
            if (value := _value(tested)) is not None:
                return bool(value) == if_nonzero
            if not self._may_be_zero(tested):
                return if_nonzero
            if len(self.answers) == _MOST_QUESTIONS:
                refuse("has too many branches")
            self.answers[tested] = True
        return self.answers[tested] == if_nonzero

    def _may_be_zero(self, x: Expression) -> bool:
        """This spares a division the test for zero that a threshold has made already."""
        return any(
            all(
                (value := _value(asked.replaced(x, number(zero)))) is None or bool(value) == answer
                for asked, answer in self.answers.items()
            )
            for zero in (0.0, -0.0)
        )


def _value(x: Expression) -> float | None:
    """That of a constant expression."""
    if _reads_arguments(x):
        return None
    return float(Evaluator(np.empty((1, 0))).predict(str(x)).item())


def _reads_arguments(x: Expression) -> bool:
    return x.name in ARGUMENTS or any(map(_reads_arguments, x.arguments))


current: ContextVar[Branch] = ContextVar("branch")


def refuse(reason: str) -> NoReturn:
    if branch := current.get(None):
        branch.refusal = branch.refusal or reason
    raise Untranslatable(reason)
