"""Finds introns: the parts of a program that cannot affect its output."""

import numpy as np

from fastgp_kernels import bytecode as bc
from fastgp_kernels.bytecode import Indices, Packed
from fastgp_kernels.jit import helper, kernel

_SUB, _MUL, _DIV, _PDIV, _XOR = map(bc.opcode_of, ("sub", "mul", "div", "pdiv", "xor"))


@helper
def _same(programs: Packed, first: int, second: int, size: int) -> bool:
    for back in range(size):
        opcode = programs.opcodes[first - back]
        if opcode != programs.opcodes[second - back] or (
            opcode < bc.FIRST_PRIMITIVE
            and programs.operands[first - back] != programs.operands[second - back]
        ):
            return False
    return True


@kernel
def count_effective(programs: Packed, arities: Indices, stack: Indices, effective: Indices) -> None:
    """Count each program's nodes, with what cannot affect its output cut down to one leaf.

    That is a - a, a/a and xor(a, a), and a product with such a zero or a quotient of one.
    """
    for program in range(len(effective)):
        top = -1
        for node in range(programs.offsets[program], programs.offsets[program + 1]):
            opcode, size, count = programs.opcodes[node], 1, 1
            top += 1 - arities[np.uint32(opcode)]
            for child in range(top, top + arities[np.uint32(opcode)]):
                size, count = size + stack[child, 0], count + stack[child, 1]
            is_zero = opcode == bc.CONSTANT and programs.operands[node] == 0
            if opcode in (_SUB, _DIV, _PDIV, _XOR):
                last = stack[top + 1, 0]
                if stack[top, 0] == last and _same(programs, node - 1, node - 1 - last, last):
                    count, is_zero = 1, opcode in (_SUB, _XOR)
                elif opcode in (_DIV, _PDIV) and stack[top, 2]:
                    count, is_zero = 1, True
            elif opcode == _MUL and (stack[top, 2] or stack[top + 1, 2]):
                count, is_zero = 1, True
            stack[top, 0], stack[top, 1], stack[top, 2] = size, count, is_zero
        effective[program] = 0
        for output in range(top + 1):
            effective[program] += stack[output, 1]
