"""A host's functions, and the bytecode that stands for them."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastgp.programs.packing import empty, frozen
from fastgp.programs.program import Population
from fastgp.programs.registry import registry
from fastgp.programs.validation import Needs
from fastgp.translation.branches import Untranslatable
from fastgp.translation.kinds import KINDS, Form, Kind, Type
from fastgp.translation.translate import Translation, translate
from fastgp_kernels import tokens as tk
from fastgp_kernels.bytecode import CONSTANT, Indices, Packed
from fastgp_kernels.jit import direct

_resolve = direct(tk.resolve)
_NO_KEY = np.iinfo(np.int64).max


class Tokens(NamedTuple):
    """Programs in postfix order. The operand of an OBJECT is its place in `objects`."""

    packed: Packed
    objects: Sequence[Any] = ()


class Path(NamedTuple):
    """How a function is run: "built in", "translated" or "python"."""

    route: str
    detail: str  # the primitive's name, its formula, or why it has none


def kind_number(kind: Kind) -> int:
    return 1 + KINDS.index(kind)


class Library:
    """With `on_rows`, each function is given one row of Python numbers, and otherwise columns.

    Constants have the form `constants`. `strict` is as for `translate`.
    """

    def __init__(self, on_rows: bool, constants: Form = Form.PYTHON, strict: bool = False) -> None:
        self.on_rows, self.constants, self.strict = on_rows, constants, strict
        self.functions: dict[int, Callable[..., Any]] = {}
        self.wants_columns: set[int] = set()  # on rows, the functions that do not accept numbers
        self._translations: dict[int, Translation | Untranslatable] = {}
        self._lock = threading.Lock()
        self._constant_kinds = np.full(tk.FIRST_FUNCTION + 1, tk.IN_PYTHON)
        self._constant_kinds[[CONSTANT, tk.INTEGER, tk.BOOLEAN, tk.FIRST_FUNCTION]] = [
            kind_number(Kind(constants, type_))
            for type_ in (Type.NUMBER, Type.INTEGER, Type.BOOL, Type.BIT)
        ]
        self.variants = self._tabulated()

    def add(self, function: Callable[..., Any]) -> int:
        """Returns its symbol."""
        with self._lock:
            symbol = tk.FIRST_FUNCTION + len(self.functions)
            self.functions[symbol] = function
        return symbol

    def translation(self, symbol: int, kinds: Sequence[Kind]) -> Translation | Untranslatable:
        places = range(tk.SYMBOL_BITS, 64, tk.KIND_BITS)
        if len(kinds) > tk.MOST_ARGUMENTS:
            return Untranslatable(f"has {len(kinds)} arguments")
        key = symbol + sum(kind_number(kind) << at for kind, at in zip(kinds, places, strict=False))
        if key not in self._translations:
            outcome = self._translate(symbol, kinds)
            with self._lock:
                self._translations[key] = outcome
                self.variants = self._tabulated()
        return self._translations[key]

    def _translate(self, symbol: int, kinds: Sequence[Kind]) -> Translation | Untranslatable:
        if symbol in self.wants_columns:
            kinds = [kind._replace(form=Form.ARRAY) for kind in kinds]
        try:
            primitive, kind = translate(self.functions[symbol], kinds, self.strict)
        except Untranslatable as refusal:
            return refusal.with_traceback(None)
        return Translation(primitive, kind._replace(form=Form.PYTHON) if self.on_rows else kind)

    def path(self, symbol: int, kinds: Sequence[Kind]) -> Path:
        match self.translation(symbol, kinds):
            case Translation(primitive, _) if primitive.formula:
                return Path("translated", primitive.formula)
            case Translation(primitive, _):
                return Path("built in", primitive.name)
            case refusal:
                return Path("python", f"it {refusal}")

    def _tabulated(self) -> tk.Variants:
        rows = [
            (key, outcome.primitive.opcode, kind_number(outcome.kind))
            if isinstance(outcome, Translation)
            else (key, 0, tk.IN_PYTHON)
            for key, outcome in self._translations.items()
        ]
        keys, opcodes, kinds = np.array([*sorted(rows), (_NO_KEY, 0, 0)]).T.copy()
        return tk.Variants(keys, opcodes, kinds, self._constant_kinds)

    def resolve(self, tokens: Packed, column_kinds: Indices) -> tuple[Population, Indices, bool]:
        """The bytecode, the number of each program's kind of output, and whether all have one."""
        room, count = len(tokens.opcodes), len(tokens.offsets) - 1
        out, stack = empty(room, count), np.empty(room, np.int64)
        inlined_offsets, results = np.empty(count + 1, np.int64), np.empty(count, np.int64)
        while True:
            nodes, depth, lowest = _resolve(
                tokens, self.variants, column_kinds, registry.definitions, stack, out,
                inlined_offsets, results,
            )  # fmt: skip
            if lowest >= tk.IN_PYTHON:
                break
            for key in set((-results[results < 0]).tolist()):
                self._learn(key)
        packed = frozen(Packed(out.opcodes[:nodes], out.operands[:nodes], out.offsets))
        needs = Needs(len(column_kinds), depth, 1, inlined_offsets)
        return Population.unchecked(packed, needs), results, lowest > tk.IN_PYTHON

    def _learn(self, key: int) -> None:
        (digits, symbol), kinds = divmod(key, 1 << tk.SYMBOL_BITS), []
        while digits:
            digits, digit = divmod(digits, 1 << tk.KIND_BITS)
            kinds.append(KINDS[digit - 1])
        self.translation(symbol, kinds)
