"""Scores one program a call, as hosts' own loops do, with every array made beforehand.

It runs the same kernels as a batch. Making their arrays and checking their types would take
several times as long as a small program does.
"""

import threading
from functools import lru_cache

import numpy as np

from fastgp.evaluation.scheduling import new_workspace
from fastgp.evaluation.scoring import FEWEST_BLOCKS, Scorer
from fastgp.evaluation.tally import Tally
from fastgp.hosts.library import Library
from fastgp.programs.packing import empty, frozen
from fastgp.programs.registry import registry
from fastgp_kernels import scoring, tokens
from fastgp_kernels.bytecode import Indices, Packed
from fastgp_kernels.jit import direct

_NODES, _INLINED_NODES, _DEPTH = 1024, 8192, 256
_REMEMBERED = 2048  # programs
_from_prefix, _resolve = direct(tokens.from_prefix), direct(tokens.resolve)
_score = direct(scoring.score_regression)


class Solo(threading.local):
    """Its methods return None where a program needs more than this, such as a new translation."""

    def __init__(self, library: Library, column_kinds: Indices, scorer: Scorer) -> None:
        self._postfix, self._waiting = empty(_NODES, 1), np.empty((_NODES, 2), np.int64)
        bytecode, self._inlined = empty(_NODES, 1), np.empty(2, np.int64)
        self._tally = Tally.new(1, np.inf)
        self._given = library, column_kinds, scorer
        self._resolving = np.empty(_NODES, np.int64), bytecode, self._inlined, np.empty(1, np.int64)
        self._bytecode = frozen(Packed._make(array.view() for array in bytecode))
        space, blocks = new_workspace(_INLINED_NODES, _DEPTH, 0), scorer.table.describe()
        self._scoring = 0, 1, space, blocks, scorer.targets, None, False, *self._tally
        self._remembered_loss = lru_cache(_REMEMBERED)(lambda *bytecode: self._loss())
        self._remembers = scorer.reuses and scorer.rows >= FEWEST_BLOCKS * scorer.table.block_rows

    def loss_of_prefix(self, prefix: list[bytes]) -> float | None:
        postfix = self._postfix
        postfix.offsets[1] = len(prefix)
        source = np.frombuffer(b"".join(prefix))
        if (
            len(prefix) > _NODES
            or _from_prefix(source, tokens.FIRST_FUNCTION, self._waiting, postfix) >= 0
        ):
            return None
        return self.loss(postfix)

    def loss(self, postfix: Packed) -> float | None:
        library, column_kinds, _ = self._given
        if len(postfix.opcodes) > _NODES:
            return None
        variants, definitions = library.variants, registry.definitions
        _, depth, kind = _resolve(postfix, variants, column_kinds, definitions, *self._resolving)
        if kind <= tokens.IN_PYTHON or depth > _DEPTH or self._inlined[1] > _INLINED_NODES:
            return None
        if not self._remembers:
            return self._loss()
        opcodes, operands, (_, end) = self._bytecode
        return self._remembered_loss(opcodes[:end].tobytes(), operands[:end].tobytes())

    def _loss(self) -> float:
        scorer, tally = self._given[-1], self._tally
        tally.totals[0], tally.cases[0], tally.complete_totals[0] = 0, 0, np.inf
        _score(self._bytecode, registry.definitions, *self._scoring)
        return float(scorer.loss.from_total(tally.complete_totals[0], scorer.weight))
