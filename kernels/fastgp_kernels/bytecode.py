"""The two forms of a program.

*Postfix bytecode* is what programs are stored and bred in: an opcode and an operand a node.
*Instructions* are what the interpreter runs. They are made afresh for each evaluation, for a
machine with one accumulator, and name their other operand directly.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastgp_kernels.case_errors import CASE_ERRORS
from fastgp_kernels.primitives import PRIMITIVES

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Opcodes: TypeAlias = NDArray[np.int32]
Bytes: TypeAlias = NDArray[np.uint8]

# Opcodes. The operand of a variable is its column, and that of a constant is its value.
VARIABLE, CONSTANT, FIRST_PRIMITIVE = 0, 1, 2
FIRST_COMPOSITE = FIRST_PRIMITIVE + len(PRIMITIVES)
# Only in the body of a composite. PICK repeats the value so many places below the top of the
# stack, and SLIDE drops so many values from under the top.
PICK, SLIDE = -1, -2
# Only in the parts of a dynamic model: moves the top of the stack to a column of the output.
ASSIGN = -3
# Only in the body of a composite. The whole program fails on the rows where the top of the stack is
# what the operand says, and its output there is one particular NaN. A wild value is NaN, or other
# than 0 and of a size outside 1 / TAME to TAME.
CHECK = -4
CHECKS = ("true", "infinite", "wild")
TAME, FAILED_BITS = 1e100, 0x7FF8_0000_0FA1_1ED0


class Packed(NamedTuple):
    """Programs laid end to end. Program i has the nodes from offsets[i] up to offsets[i + 1]."""

    opcodes: Opcodes
    operands: Floats
    offsets: Indices


# An instruction is four integers: which handler runs it, a stack slot, and up to two operands.
HANDLER, SLOT, OPERAND, SECOND_OPERAND, INSTRUCTION_WORDS = range(5)

# Where an operand is. Columns and slots are given in bytes, and constants by their bits.
IN_COLUMN, IN_CONSTANT, IN_SLOT = VARIABLE, CONSTANT, 2
PLACES = 3

# A handler is an operation times FORMS, plus a form. Most operations are a primitive's opcode.
# Form `place` is "accumulator op operand", and SWAPPED + `place` is "operand op accumulator".
# LEAVES + 2 * `place` + `second place` saves the accumulator in the slot, and is "operand op
# second operand", both being columns or constants.
# STACKED has the last argument in the accumulator, and the others in slots from `slot` up.
SWAPPED, LEAVES = PLACES, 2 * PLACES
STACKED = LEAVES + 4
FORMS = STACKED + 1
LOAD = FIRST_COMPOSITE  # accumulator = operand
PUSH = LOAD + 1  # slot = accumulator, then accumulator = operand
COPY = LOAD + 2  # slot = operand
OUTPUT = LOAD + 3  # the operand's column of the output = accumulator
MARK = LOAD + 4  # notes the lanes of the accumulator that fail; its form is which check
SPOIL = LOAD + 5  # fails the lanes that were noted
# These end a block, and start the program again on the next.
NEXT = LOAD + 6
WRITE = LOAD + 7
SUM_ERRORS = {name: WRITE + 1 + index for index, name in enumerate(CASE_ERRORS)}

READS_OPERAND = np.zeros(FIRST_COMPOSITE, np.bool_)
READS_OPERAND[FIRST_PRIMITIVE:] = [entry.arity == 2 and not entry.bulky for entry in PRIMITIVES]


def opcode_of(name: str) -> int:
    return FIRST_PRIMITIVE + [entry.name for entry in PRIMITIVES].index(name)
