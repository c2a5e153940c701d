"""Reads the Python expressions of grammatical evolution, with the one parser and never `eval`."""

import math
import operator
import re
from collections import ChainMap
from collections.abc import Mapping
from typing import Any

import numpy as np

from fastgp.hosts.library import Library, Path, Tokens
from fastgp.messages import unknown
from fastgp.programs.parsing import parse_error, run_parser, vocabulary_of
from fastgp.translation.kinds import Form, Kind
from fastgp_kernels import parser
from fastgp_kernels.bytecode import CONSTANT
from fastgp_kernels.parser import Fault
from fastgp_kernels.primitives import Precedence
from fastgp_kernels.tokens import BOOLEAN, FIRST_FUNCTION, INTEGER

_OPERATORS = {
    Precedence.COMPARISON: {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"},
    Precedence.OR: {"|": "or_"},
    Precedence.AND: {"&": "and_"},
    Precedence.SUM: {"+": "add", "-": "sub"},
    Precedence.PRODUCT: {"*": "mul", "/": "truediv", "//": "floordiv", "%": "mod"},
    Precedence.PREFIX: {"-": "neg", "~": "invert"},
    Precedence.POWER: {"**": "pow"},
}
_ALWAYS_KNOWN = {
    **{"np": np, "numpy": np, "math": math, "abs": abs, "min": min, "max": max, "pow": pow},
    **{"True": True, "False": False, "inf": math.inf, "nan": math.nan},
}


class PhenotypeReader:
    """Names are looked up in `namespace` when they are first met.

    A column is written as `variable`, with its number in place of the 0.
    """

    def __init__(self, library: Library, namespace: Mapping[str, Any], variable: str) -> None:
        self._library, self._variable = library, variable
        self._namespace = ChainMap(namespace, _ALWAYS_KNOWN)  # type: ignore[arg-type]
        self._meanings: dict[tuple[str, int], int] = {}
        self._precedences = dict.fromkeys(range(FIRST_FUNCTION), 0)
        self.columns = 0  # that the phenotypes so far have needed
        for precedence, operators in _OPERATORS.items():
            role = parser.PREFIX if precedence == Precedence.PREFIX else parser.INFIX
            for word, name in operators.items():
                self._add_function(word, role, getattr(operator, name), precedence)
        self._vocabulary = self._tabulated()

    def _add_function(self, word: str, role: int, function: Any, precedence: int = 0) -> None:
        symbol = self._meanings[word, role] = self._library.add(function)
        self._precedences[symbol] = precedence

    def _tabulated(self) -> parser.Vocabulary:
        precedences = list(self._precedences.values())
        return vocabulary_of(
            self._meanings, np.full(len(precedences), parser.ANY_ARITY), precedences
        )

    def read(self, phenotype: str, columns: int) -> Tokens:
        source = phenotype.encode() + b"\0"
        ends = np.array([len(source) - 1])
        while (parsed := run_parser(source, ends, self._vocabulary)).fault:
            if parsed.fault not in (Fault.UNKNOWN_FUNCTION, Fault.UNKNOWN_VARIABLE):
                raise parse_error(source, ends, parsed, None)
            self._learn(source[parsed.start : parsed.end].decode(), Fault(parsed.fault))
        if ";" in phenotype:
            raise ValueError("a phenotype is one expression, with no semicolon")
        symbols, operands, _ = parsed.packed
        if self.columns > columns and (last := operands[symbols == 0].max(initial=-1)) >= columns:
            name = self._variable.replace("0", f"{last:.0f}")
            raise ValueError(f"a phenotype uses {name}, but the data has {columns} features")
        if parsed.literals:
            (at,) = (symbols == CONSTANT).nonzero()
            symbols[at], operands[at] = zip(*map(self._constant, parsed.literals), strict=True)
        return Tokens(parsed.packed)

    def _constant(self, literal: bytes) -> tuple[int, float]:
        try:
            return INTEGER if literal.lstrip(b"-").isdigit() else CONSTANT, float(literal)
        except ValueError:
            value = self._look_up(literal.lstrip(b"-").decode(), "variable")
            value = -value if literal.startswith(b"-") else value
            return {bool: BOOLEAN, int: INTEGER}.get(type(value), CONSTANT), value

    def _learn(self, word: str, fault: Fault) -> None:
        pattern = re.escape(self._variable.replace(" ", "")).replace("0", r"(\d{1,9})")
        if fault == Fault.UNKNOWN_FUNCTION:
            self._add_function(word, parser.FUNCTION, self._look_up(word, "function"))
        elif match := re.fullmatch(pattern, "".join(word.split())):
            self._meanings[word, parser.COLUMN] = int(match[1])
            self.columns = max(self.columns, int(match[1]) + 1)
        elif "[" in word:
            raise ValueError(f"a phenotype has {word}, but a feature is written {self._variable}")
        else:
            self._look_up(word, "variable")
            self._meanings[word, parser.LITERAL] = CONSTANT
        self._vocabulary = self._tabulated()

    def _look_up(self, word: str, role: str) -> Any:
        first, _, attribute = word.partition(".")
        value = self._namespace.get(first)
        if attribute:  # only mathematics is reached through a module
            value = getattr(value, attribute, None) if value is np or value is math else None
            is_mathematics = isinstance(value, np.ufunc | float) or hasattr(math, attribute)
            value = value if is_mathematics or attribute in ("where", "clip", "mean") else None
        if callable(value) if role == "function" else isinstance(value, int | float):
            return value
        known = [name for name, other in self._namespace.items() if callable(other)]
        raise ValueError(f"a phenotype has an {unknown(role, word, known)}")

    def path(self, name: str, arity: int) -> Path:
        """How a function is run on columns of numbers."""
        if (name, parser.FUNCTION) not in self._meanings:
            self._learn(name, Fault.UNKNOWN_FUNCTION)
        return self._library.path(self._meanings[name, parser.FUNCTION], [Kind(Form.ARRAY)] * arity)
