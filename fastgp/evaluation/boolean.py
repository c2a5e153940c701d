"""Counts a program's wrong cases on a truth table, many cases to a machine word."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgp.evaluation.layout import BlockedTable, pack_bits, padded
from fastgp.evaluation.losses import LOSSES
from fastgp.evaluation.matching import Interface
from fastgp.evaluation.scheduling import run_kernel
from fastgp.evaluation.scoring import Scorer
from fastgp.programs.names import Names
from fastgp.programs.program import Population
from fastgp.programs.registry import registry
from fastgp_kernels.boolean import score_boolean
from fastgp_kernels.bytecode import (
    CONSTANT,
    FIRST_COMPOSITE,
    FIRST_PRIMITIVE,
    PICK,
    SLIDE,
    Floats,
    Opcodes,
)
from fastgp_kernels.primitives import PRIMITIVES


def _has_other_constants(opcodes: Opcodes, operands: Floats) -> bool:
    constants = operands[opcodes == CONSTANT]
    return bool(((constants != 0) & (constants != 1)).any())


@lru_cache(maxsize=1)
def _is_boolean(opcode_count: int) -> NDArray[np.bool_]:
    """By opcode. A composite is Boolean if all of its body is."""
    flags = [True] * FIRST_PRIMITIVE + [entry.bits is not None for entry in PRIMITIVES]
    opcodes, operands, offsets = registry.definitions.bodies
    for composite in range(FIRST_COMPOSITE, opcode_count):
        body = slice(*offsets[composite : composite + 2])
        primitives_are = all(
            opcode in (PICK, SLIDE) or (opcode >= 0 and flags[opcode]) for opcode in opcodes[body]
        )
        flags.append(primitives_are and not _has_other_constants(opcodes[body], operands[body]))
    return np.array(flags)


class BooleanScorer(Scorer):
    def __init__(
        self, X: NDArray[np.bool_], y: NDArray[np.bool_], names: Names, threads: int
    ) -> None:
        table = BlockedTable(X, X.dtype)
        super().__init__(Interface(table.columns, names), table, y, None, LOSSES["sae"], threads)

    def _encode(self, values: NDArray[Any], rows: int) -> Floats:
        return padded(pack_bits(values != 0), rows // 8).view(np.float64)

    def _run(self, population: Population, progress: tuple[Any, ...]) -> None:
        opcodes, operands, _ = population.packed
        if not (allowed := _is_boolean(len(registry.definitions.arities)).take(opcodes)).all():
            name = registry.by_opcode[opcodes[allowed.argmin()]].name
            names = ", ".join(entry.name for entry in PRIMITIVES if entry.bits)
            raise ValueError(
                f"{name} is not Boolean; a truth table takes {names}, and formulas of those"
            )
        if _has_other_constants(opcodes, operands):
            raise ValueError("the only constants of a Boolean program are 0 and 1")
        arguments = self.table.describe(), self.targets, None, *progress
        words = self.targets.rows // 32 + 1  # as much work as so many rows of floats
        run_kernel(score_boolean, population, words, self.threads, arguments)
