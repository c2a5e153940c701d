"""128-bit fingerprints of subtrees and programs. In practice, no two that differ share one."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastgp_kernels import bytecode as bc
from fastgp_kernels.bytecode import Indices, Packed
from fastgp_kernels.jit import helper, kernel

Prints: TypeAlias = NDArray[np.uint64]  # items x 2
_A, _B = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_HAS_OPERAND = np.array([0, 2**64 - 1], np.uint64)


@helper
def _absorbed(
    low: np.uint64, high: np.uint64, more_low: np.uint64, more_high: np.uint64
) -> tuple[np.uint64, np.uint64]:
    low, high = (low ^ more_low) * _A, (high + more_high) * _B
    low, high = (low ^ (high >> np.uint64(29))) * _B, (high ^ (low >> np.uint64(31))) * _A
    return low ^ (low >> np.uint64(32)), high ^ (high >> np.uint64(33))


@kernel
def fingerprint_programs(programs: Packed, prints: Prints) -> None:
    for program in range(len(prints)):
        low, high = _A, _B
        for node in range(programs.offsets[program], programs.offsets[program + 1]):
            opcode = np.uint64(programs.opcodes[np.uint64(node)])
            bits = np.float64(programs.operands[np.uint64(node)]).view(np.uint64)
            bits &= _HAS_OPERAND[np.uint64(opcode < bc.FIRST_PRIMITIVE)]
            low, high = _absorbed(low, high, bits, opcode)
        prints[program, 0], prints[program, 1] = low, high


@kernel
def fingerprint_subtrees(programs: Packed, sizes: Indices, prints: Prints) -> None:
    for node in range(len(prints)):
        bits = np.float64(programs.operands[node] if sizes[node] == 1 else 0.0).view(np.uint64)
        low, high = _absorbed(_A, _B, bits, np.uint64(programs.opcodes[node]))
        child = node - 1
        while child > node - sizes[node]:
            low, high = _absorbed(low, high, prints[child, 0], prints[child, 1])
            child -= sizes[child]
        prints[node, 0], prints[node, 1] = low, high


@kernel
def find_firsts(prints: Prints, table: NDArray[np.int32], firsts: Indices) -> None:
    """For each item, the first with its print. `table` is -1s, a power of 2 and more of them."""
    mask = np.uint64(len(table) - 1)
    for item in range(len(firsts)):
        place = prints[item, 0] & mask
        while table[place] >= 0:
            other = table[place]
            if prints[other, 0] == prints[item, 0] and prints[other, 1] == prints[item, 1]:
                break
            place = (place + np.uint64(1)) & mask
        else:
            table[place] = item
        firsts[item] = table[place]
