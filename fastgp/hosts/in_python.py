"""Runs a program that has no bytecode, by calling the host's functions as they are."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgp.evaluation.layout import BlockedTable
from fastgp.evaluation.scheduling import predict_into
from fastgp.hosts.library import Library, Tokens
from fastgp.programs.program import Population
from fastgp.translation.kinds import Form, Kind
from fastgp.translation.translate import Translation
from fastgp_kernels import tokens as tk
from fastgp_kernels.bytecode import CONSTANT, FAILED_BITS, PICK, SLIDE, VARIABLE, Floats

_NUMBER = Kind(Form.PYTHON)


def failed(outputs: Floats) -> NDArray[np.bool_]:
    """Where a function raised, as opposed to giving NaN."""
    flags: NDArray[np.bool_] = outputs.view(np.int64) == FAILED_BITS
    return flags


def mark_failed(outputs: Floats, rows: Any = ...) -> None:
    outputs.view(np.int64)[rows] = FAILED_BITS


class Call(NamedTuple):
    """One program on some columns. `failures` are the exceptions that fail it."""

    library: Library
    tokens: Tokens
    program: int
    columns: Sequence[NDArray[Any]]
    failures: tuple[type[Exception], ...]

    def _nodes(self) -> Iterator[tuple[int, float]]:
        symbols, operands, offsets = self.tokens.packed
        nodes = slice(*offsets[self.program : self.program + 2])
        return zip(symbols[nodes].tolist(), operands[nodes].tolist(), strict=True)

    def _evaluate(
        self, constant: Callable[[Any], Any], apply: Callable[[int, list[Any]], Any]
    ) -> Any:
        constants = {CONSTANT: float, tk.INTEGER: int, tk.BOOLEAN: bool}
        stack: list[Any] = []
        for symbol, operand in self._nodes():
            if symbol >= tk.FIRST_FUNCTION:
                first = len(stack) - int(operand)
                stack[first:] = [apply(symbol, stack[first:])]
            elif symbol == VARIABLE:
                stack.append(self.columns[int(operand)].copy())  # the function may write to it
            elif symbol == PICK:
                stack.append(stack[-1 - int(operand)])
            elif symbol == SLIDE:
                del stack[-1 - int(operand) : -1]
            elif symbol == tk.OBJECT:
                stack.append(constant(self.tokens.objects[int(operand)]))
            else:
                stack.append(constant(constants[symbol](operand)))
        return stack.pop()

    def fill(self, out: Floats) -> bool:
        """Write its outputs. Returns whether it gave a value for each row, and not one for all."""
        with np.errstate(all="raise" if self.library.strict else "ignore"):
            try:
                return self._fill_by_rows(out) if self.library.on_rows else self._fill_at_once(out)
            except self.failures:
                mark_failed(out)
                return True

    def _fill_at_once(self, out: Floats) -> bool:
        repeated = self.library.constants == Form.ARRAY
        result = self._evaluate(
            lambda value: np.full(len(out), value) if repeated else value,
            lambda symbol, arguments: self.library.functions[symbol](*arguments),
        )
        np.copyto(out, result)
        return bool(np.shape(result) == out.shape)

    def _fill_by_rows(self, out: Floats) -> bool:
        """A value is an array, or else a list of Python objects."""
        rows, raised = len(out), np.zeros(len(out), np.bool_)

        def call(function: Callable[..., Any], arguments: list[Any]) -> Any:
            lists = [a.tolist() if isinstance(a, np.ndarray) else a for a in arguments]
            results = []
            for row, *values in zip(range(rows), *lists, strict=True):
                try:
                    result = function(*values)
                except self.failures:
                    result, raised[row] = math.nan, True
                is_numpy = isinstance(result, (np.generic, np.ndarray)) and not result.ndim
                results.append(result.item() if is_numpy else result)
            return np.array(results) if set(map(type, results)) == {float} else results

        def apply(symbol: int, arguments: list[Any]) -> Any:
            function = self.library.functions[symbol]
            if symbol in self.library.wants_columns:
                return np.broadcast_to(function(*map(np.array, arguments)), rows)
            if (results := self._interpreted(symbol, arguments)) is None:
                return call(function, arguments)
            raised[failed(results)] = True
            return results

        result = self._evaluate(lambda value: [value] * rows, apply)
        out[:] = result if isinstance(result, np.ndarray) else call(float, [result])
        mark_failed(out, raised)
        return True

    def _interpreted(self, symbol: int, arguments: list[Any]) -> Floats | None:
        """A translated function stays on the interpreter, where it is given a column of floats."""
        is_floats = [isinstance(a, np.ndarray) and a.dtype == np.float64 for a in arguments]
        others = [a for a, floats in zip(arguments, is_floats, strict=True) if not floats]
        if not any(is_floats) or any(set(map(type, a)) - {int, float} for a in others):
            return None
        translation = self.library.translation(symbol, [_NUMBER] * len(arguments))
        if not isinstance(translation, Translation) or translation.kind != _NUMBER:
            return None
        opcodes = [VARIABLE] * len(arguments) + [translation.primitive.opcode]
        program = Population.from_bytecode(opcodes, range(len(opcodes)), [0, len(opcodes)])
        table = BlockedTable(np.array(arguments, np.float64).T, np.dtype(np.float64))
        results: Floats = predict_into(np.empty((1, table.rows)), program, table, 1)[0]
        return results
