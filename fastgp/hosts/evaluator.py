"""Predictions and losses of a host's programs, by whichever path each one takes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastgp.evaluation.arrays import as_inputs
from fastgp.evaluation.evaluator import Evaluator
from fastgp.evaluation.scoring import Scores
from fastgp.evaluation.termination import Termination, score
from fastgp.hosts.in_python import Call, failed
from fastgp.hosts.library import Library, Tokens, kind_number
from fastgp.hosts.solo import Solo
from fastgp.translation.kinds import KINDS, Form, Kind, Type
from fastgp_kernels.bytecode import Floats, Indices
from fastgp_kernels.tokens import IN_PYTHON

_IS_COLUMN = np.array([False, *(kind.form == Form.ARRAY for kind in KINDS)])
# A TypeError can come from a complex power. Others, such as a NameError, are the code's own faults.
_ABOUT_VALUES = (
    ArithmeticError, ValueError, TypeError, AssertionError, LookupError, RuntimeError, MemoryError
)  # fmt: skip


class Snapshot:
    """Tells whether arrays still hold what they did, at the speed of comparing memory."""

    def __init__(self, *arrays: ArrayLike) -> None:
        self._seen = [
            (array.shape, array.strides, array.dtype, array.ravel("K").tobytes())
            for array in map(np.asarray, arrays)
        ]

    def matches(self, *arrays: ArrayLike) -> bool:
        for (shape, strides, dtype, contents), values in zip(self._seen, arrays, strict=True):
            array: Any = np.asarray(values)
            if array.shape != shape or array.strides != strides or array.dtype != dtype:
                return False
            if not contents.startswith(array.ravel("K")):
                return False
        return True


class Outputs(NamedTuple):
    values: Floats  # programs x rows; see `failed`
    is_column: NDArray[np.bool_]  # whether a program gives a value for each row, or one for all
    kinds: Indices


class HostEvaluator:
    """One table. A column's type is that in `types`, or else follows from the table's dtype."""

    def __init__(
        self,
        library: Library,
        X: ArrayLike,
        y: ArrayLike | None = None,
        types: Sequence[Type | None] = (),
        failures: tuple[type[Exception], ...] = _ABOUT_VALUES,
        **options: Any,
    ) -> None:
        self.library, self._failures, inputs = library, failures, as_inputs(X, None)
        self._evaluator = Evaluator(inputs, y, **options)
        self.rows, self.columns = inputs.shape
        declared = types or [None] * self.columns
        self._columns = list(map(_typed, inputs.T, declared))
        form = Form.PYTHON if library.on_rows else Form.ARRAY
        self.column_kinds = [Kind(form, _type_of(column)) for column in self._columns]
        self._kind_numbers = np.array(list(map(kind_number, self.column_kinds)), np.int64)

    @cached_property
    def solo(self) -> Solo:
        return Solo(self.library, self._kind_numbers, self._evaluator.scorer)

    def outputs(self, tokens: Tokens) -> Outputs:
        population, kinds, all_resolved = self.library.resolve(tokens.packed, self._kind_numbers)
        outputs = Outputs(self._evaluator.predict(population), _IS_COLUMN[kinds], kinds)
        for program in () if all_resolved else np.flatnonzero(kinds == IN_PYTHON).tolist():
            outputs.is_column[program] = self.fill_in_python(
                tokens, program, outputs.values[program]
            )
        return outputs

    def gives_column(self, tokens: Tokens) -> bool:
        """Whether one program gives a value for each row, and not one for all."""
        (kind,) = self.library.resolve(tokens.packed, self._kind_numbers)[1]
        return bool(_IS_COLUMN[kind] if kind else self.outputs(tokens).is_column[0])

    def fill_in_python(self, tokens: Tokens, program: int, out: Floats) -> bool:
        return Call(self.library, tokens, program, self._columns, self._failures).fill(out)

    def errors(self, outputs: Floats) -> Floats:
        """Each case's error, with inf where it is NaN or the program failed."""
        scorer = self._evaluator.scorer
        errors = scorer.loss.errors(outputs, scorer.targets.values[: self.rows])
        errors[failed(outputs)] = np.inf
        return errors

    def losses(
        self, tokens: Tokens, rule: Termination | None = None
    ) -> tuple[Floats, Scores | None]:
        """The losses and, under a rule, all that is known of them."""
        population, kinds, all_resolved = self.library.resolve(tokens.packed, self._kind_numbers)
        scorer = self._evaluator.scorer
        scores = score(scorer, population, rule) if rule else None
        losses = scores.loss if scores else scorer.losses(population)
        for program in () if all_resolved else np.flatnonzero(kinds == IN_PYTHON).tolist():
            self.fill_in_python(tokens, program, out := np.empty(self.rows))
            losses[program] = scorer.loss.from_errors(self.errors(out), scorer.weights)
        return losses, scores


def _typed(column: NDArray[Any], declared: Type | None) -> NDArray[Any]:
    if declared is None:
        return column.astype({"b": np.bool_, "f": np.float64}.get(column.dtype.kind, np.int64))
    typed = column.astype((np.float64, np.int64, np.int64, np.bool_)[declared])
    if declared != Type.NUMBER and (other := typed != column).any():
        raise ValueError(f"a column of truth values has {column[other][0]} in row {other.argmax()}")
    return typed


def _type_of(column: NDArray[Any]) -> Type:
    if column.dtype == np.int64:
        return Type.BIT if column.min() >= 0 and column.max() <= 1 else Type.INTEGER
    return Type.BOOL if column.dtype == np.bool_ else Type.NUMBER
