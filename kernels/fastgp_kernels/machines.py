"""The kinds of interpreter. They run the same instructions, on different accumulators."""

from typing import NamedTuple

from llvmlite import ir

from fastgp_kernels.cpu import BLOCK_REGISTERS, REGISTER_BYTES
from fastgp_kernels.vector import FLOATS, WORD


class Machine(NamedTuple):
    name: str
    value_bits: int
    register_bytes: int = REGISTER_BYTES
    registers: int = BLOCK_REGISTERS

    @property
    def block_rows(self) -> int:
        return 8 * self.register_bytes * self.registers // self.value_bits

    @property
    def register_type(self) -> ir.Type:
        element = FLOATS.get(self.value_bits, WORD)
        lanes = self.register_bytes // (4 if self.value_bits == 32 else 8)
        return ir.VectorType(element, lanes) if lanes > 1 else element


FLOAT32 = Machine("float32", 32)
FLOAT64 = Machine("float64", 64)
BITS = Machine("bits", 1)  # a truth value is one bit
SCALAR = Machine("scalar", 64, 8, 1)  # a row at a time, for rows that depend on the one before
