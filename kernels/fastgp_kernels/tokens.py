"""Turns the tokens of other GP code into bytecode.

A token is a symbol and an operand. A function's operand is its number of arguments. What a Python
function does depends on the kinds of its arguments, so each mix of kinds has its own opcode.
"""

from typing import NamedTuple

import numpy as np

from fastgp_kernels import bytecode as bc
from fastgp_kernels.bytecode import Floats, Indices, Packed
from fastgp_kernels.jit import kernel
from fastgp_kernels.lowering import Definitions

# Symbols, after VARIABLE and CONSTANT. PICK and SLIDE are symbols too.
INTEGER, BOOLEAN, OBJECT, FIRST_FUNCTION = range(2, 6)

# A variant's key is its symbol, and above that the kind of each argument. Kinds count from 1.
SYMBOL_BITS, KIND_BITS, MOST_ARGUMENTS = 17, 5, 9
IN_PYTHON = 0  # in place of a kind


class Variants(NamedTuple):
    keys: Indices  # sorted, and ending in one above any other
    opcodes: Indices
    kinds: Indices  # of the result
    constant_kinds: Indices  # by symbol, and last that of the integers 0 and 1


@kernel
def from_prefix(tokens: Floats, first_function: int, waiting: Indices, out: Packed) -> int:
    """`tokens` has a symbol and an operand in turn, and `out` has its offsets already.

    Returns the first program that is not one whole tree, or else -1.
    """
    at = 0
    for program in range(len(out.offsets) - 1):
        top, end = -1, out.offsets[program + 1]
        if at == end:
            return program
        for node in range(at, end):
            top += 1
            waiting[top, 0] = node
            waiting[top, 1] = tokens[2 * node + 1] if tokens[2 * node] >= first_function else 0
            while top >= 0 and waiting[top, 1] == 0:
                done = waiting[top, 0]
                out.opcodes[at], out.operands[at] = tokens[2 * done], tokens[2 * done + 1]
                at, top = at + 1, top - 1
                waiting[max(top, 0), 1] -= 1
            if (top < 0) != (node == end - 1):
                return program
    return -1


@kernel
def resolve(
    tokens: Packed,
    variants: Variants,
    column_kinds: Indices,
    definitions: Definitions,
    stack: Indices,
    out: Packed,
    inlined_offsets: Indices,
    results: Indices,
) -> tuple[int, int, int]:
    """The tokens are whole trees in postfix order, and their columns exist.

    A program's result is the kind of its output, or IN_PYTHON, or minus a key that is missing.
    In the last two cases its bytecode is a NaN. Returns the number of nodes, the deepest stack and
    the lowest result.
    """
    body_offsets = definitions.bodies.offsets
    at, deepest, lowest = 0, 1, 1
    out.offsets[0] = inlined_offsets[0] = 0
    for program in range(len(results)):
        top, inlined, kind = -1, 0, IN_PYTHON
        for node in range(tokens.offsets[program], tokens.offsets[program + 1]):
            symbol, operand = tokens.opcodes[node], tokens.operands[node]
            opcode, body = np.int64(symbol), 0
            if symbol >= FIRST_FUNCTION:
                arity, key, kind = int(operand), int(opcode), IN_PYTHON
                if arity <= MOST_ARGUMENTS:
                    top -= arity
                    for i in range(arity):
                        key += stack[top + 1 + i] << (SYMBOL_BITS + KIND_BITS * i)
                    found, span = 0, len(variants.keys)
                    while span > 1:
                        half = span >> 1
                        found += half * (variants.keys[found + half - 1] < key)
                        span -= half
                    kind = variants.kinds[found] if variants.keys[found] == key else -key
                    opcode = variants.opcodes[found]
                    body = body_offsets[opcode + 1] - body_offsets[opcode]
                    deepest = max(deepest, top + 1 + arity + body)
            elif symbol == bc.VARIABLE:
                kind = column_kinds[int(operand)]
            elif symbol == bc.PICK:
                kind = stack[top - int(operand)]
            elif symbol == bc.SLIDE:
                kind, top = stack[top], top - int(operand) - 1
            else:
                is_bit = symbol == INTEGER and 0 <= operand <= 1
                kind = variants.constant_kinds[FIRST_FUNCTION if is_bit else symbol]
                opcode = np.int64(bc.CONSTANT)
            if kind <= IN_PYTHON:
                at, inlined = out.offsets[program] + 1, 1
                out.opcodes[at - 1], out.operands[at - 1] = bc.CONSTANT, np.nan
                break
            out.opcodes[at], out.operands[at] = opcode, operand
            at, top, inlined = at + 1, top + 1, inlined + 1 + body
            stack[top], deepest = kind, max(deepest, top + 1)
        results[program], lowest = kind, min(lowest, kind)
        out.offsets[program + 1] = at
        inlined_offsets[program + 1] = inlined_offsets[program] + inlined
    return at, deepest, lowest
