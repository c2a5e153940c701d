"""Turns postfix bytecode into instructions.

The stack is simulated. A leaf costs no instruction: its entry only records where its value is,
and the operator that uses it reads it from there. Composite primitives are inlined.
"""

from typing import NamedTuple

import numpy as np

from fastgp_kernels import bytecode as bc
from fastgp_kernels.bytecode import Indices, Packed
from fastgp_kernels.cpu import BLOCK_BYTES
from fastgp_kernels.jit import helper

_EMPTY = -1


class Definitions(NamedTuple):
    """By opcode: its arity, and its body if it is a composite."""

    arities: Indices
    bodies: Packed


@helper
def _emit(code: Indices, at: int, handler: int, slot: int, operand: int) -> int:
    code[at + bc.HANDLER] = handler
    code[at + bc.SLOT] = slot * BLOCK_BYTES
    code[at + bc.OPERAND] = operand
    return at + bc.INSTRUCTION_WORDS


@helper
def _load(code: Indices, at: int, entries: Indices, entry: int, held: int) -> int:
    """Bring a stack entry into the accumulator, saving the one that is `held` there."""
    if entry == held:
        return at
    operation = bc.LOAD if held == _EMPTY else bc.PUSH
    return _emit(code, at, operation * bc.FORMS + entries[entry, 0], held, entries[entry, 1])


@helper
def lower(
    programs: Packed,
    program: int,
    definitions: Definitions,
    ending: int,
    entries: Indices,
    code: Indices,
    at: int,
) -> int:
    """Write a program's instructions to `code` from `at` on, and return where they end.

    `entries` is scratch space with a place and an operand for each level of the stack.
    There are at most two instructions a node, counting the nodes of composites' bodies.
    """
    arities, bodies = definitions
    top, held, checked = -1, _EMPTY, False
    node, end = programs.offsets[program], programs.offsets[program + 1]
    body, body_end = 0, 0
    while node < end or body < body_end:
        if body < body_end:
            opcode, operand = bodies.opcodes[body], bodies.operands[body]
            body += 1
        else:
            opcode, operand = programs.opcodes[node], programs.operands[node]
            node += 1

        if opcode == bc.VARIABLE or opcode == bc.CONSTANT:
            top += 1
            bits = np.float64(operand).view(np.int64)
            entries[top, 0] = opcode
            entries[top, 1] = bits if opcode == bc.CONSTANT else int(operand) * BLOCK_BYTES
            continue
        if opcode >= bc.FIRST_COMPOSITE:
            body, body_end = bodies.offsets[opcode], bodies.offsets[opcode + 1]
            continue
        if opcode == bc.PICK:
            source = top - int(operand)
            top += 1
            entries[top, 0], entries[top, 1] = entries[source, 0], entries[source, 1]
            continue

        if opcode == bc.ASSIGN:
            at = _load(code, at, entries, top, held)
            at = _emit(code, at, bc.OUTPUT * bc.FORMS, top, int(operand) * BLOCK_BYTES)
            top, held = top - 1, _EMPTY
            continue

        if opcode == bc.SLIDE:
            at = _load(code, at, entries, top, held)
            top -= int(operand)
        elif opcode == bc.CHECK:
            at = _load(code, at, entries, top, held)
            at, checked = _emit(code, at, bc.MARK * bc.FORMS + int(operand), top, top), True
        elif bc.READS_OPERAND[opcode] and max(entries[top - 1, 0], entries[top, 0]) < bc.IN_SLOT:
            top -= 1
            form = bc.LEAVES + 2 * entries[top, 0] + entries[top + 1, 0]
            code[at + bc.SECOND_OPERAND] = entries[top + 1, 1]
            slot = top if held == _EMPTY else held
            at = _emit(code, at, opcode * bc.FORMS + form, slot, entries[top, 1])
        elif bc.READS_OPERAND[opcode]:
            swapped = held == top
            other = top - swapped
            top -= 1
            at = _load(code, at, entries, top + swapped, held)
            form = swapped * bc.SWAPPED + entries[other, 0]
            at = _emit(code, at, opcode * bc.FORMS + form, top, entries[other, 1])
        else:
            at = _load(code, at, entries, top, held)
            for _ in range(arities[opcode] - 1):
                top -= 1
                if entries[top, 0] != bc.IN_SLOT or entries[top, 1] != top * BLOCK_BYTES:
                    at = _emit(code, at, bc.COPY * bc.FORMS + entries[top, 0], top, entries[top, 1])
            at = _emit(code, at, opcode * bc.FORMS + bc.STACKED, top, top)
        # The result will be in this slot by the time anything reads it from memory.
        held, entries[top, 0], entries[top, 1] = top, bc.IN_SLOT, top * BLOCK_BYTES

    at = _load(code, at, entries, top, held)  # nothing, if every value has been assigned
    if checked:
        at = _emit(code, at, bc.SPOIL * bc.FORMS, top, top)
    return _emit(code, at, ending * bc.FORMS, top, top)
