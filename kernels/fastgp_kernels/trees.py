"""The shape of packed postfix programs. A subtree is the run of nodes that ends at its root."""

from typing import NamedTuple

from fastgp_kernels import bytecode as bc
from fastgp_kernels.bytecode import Floats, Indices, Opcodes, Packed
from fastgp_kernels.jit import kernel
from fastgp_kernels.lowering import Definitions

VALID, UNKNOWN_OPCODE, BAD_COLUMN, MISSING_ARGUMENT, NOT_ONE_TREE = range(5)
MAX_COLUMN = 2**31 - 1


@kernel
def validate(
    programs: Packed, definitions: Definitions, inlined_offsets: Indices
) -> tuple[int, int, int, int]:
    """Check programs whose offsets are in order, and count their nodes with composites inlined.

    Returns a verdict, the node that it is about, the columns needed and the deepest stack.
    """
    arities, body_offsets = definitions.arities, definitions.bodies.offsets
    last_column, deepest, inlined = -1, 0, 0
    inlined_offsets[0] = 0
    for program in range(len(programs.offsets) - 1):
        depth = 0
        for node in range(programs.offsets[program], programs.offsets[program + 1]):
            opcode = programs.opcodes[node]
            if opcode < 0 or opcode >= len(arities):
                return UNKNOWN_OPCODE, node, 0, 0
            # Written without a branch on the kind of node, which would be unpredictable.
            column = programs.operands[node] if opcode == bc.VARIABLE else 0.0
            if not 0 <= column <= MAX_COLUMN or column != int(column):
                return BAD_COLUMN, node, 0, 0
            last_column = max(last_column, int(column) - (opcode != bc.VARIABLE))
            depth += 1 - arities[opcode]
            if depth < 1:
                return MISSING_ARGUMENT, node, 0, 0
            body_size = body_offsets[opcode + 1] - body_offsets[opcode]
            deepest = max(deepest, depth + arities[opcode] + body_size)
            inlined += 1 + body_size
        if depth != 1:
            return NOT_ONE_TREE, programs.offsets[program + 1] - 1, 0, 0
        inlined_offsets[program + 1] = inlined
    return VALID, 0, last_column + 1, deepest


class Shapes(NamedTuple):
    """For each node: its subtree's size and height, and its distance from the root."""

    sizes: Indices
    heights: Indices
    levels: Indices


@kernel
def measure(opcodes: Opcodes, arities: Indices, shapes: Shapes) -> None:
    sizes, heights, levels = shapes
    for node in range(len(opcodes)):
        child, height = node - 1, 0
        for _ in range(arities[opcodes[node]]):
            height = max(height, heights[child] + 1)
            child -= sizes[child]
        sizes[node], heights[node], levels[node] = node - child, height, 0
    for node in range(len(opcodes) - 1, -1, -1):
        child = node - 1
        while child > node - sizes[node]:
            levels[child] = levels[node] + 1
            child -= sizes[child]


@kernel
def gather(
    source: Packed, starts: Indices, ends: Indices, opcodes: Opcodes, operands: Floats
) -> None:
    """Copy runs of nodes, one after another."""
    at = 0
    for run in range(len(starts)):
        for node in range(starts[run], ends[run]):
            opcodes[at], operands[at] = source.opcodes[node], source.operands[node]
            at += 1
