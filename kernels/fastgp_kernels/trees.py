"""The shape of packed postfix programs. A subtree is the run of nodes that ends at its root."""

from typing import NamedTuple

import numpy as np

from fastgp_kernels import bytecode as bc
from fastgp_kernels.bytecode import Indices, Opcodes, Packed
from fastgp_kernels.jit import helper, kernel
from fastgp_kernels.lowering import Definitions

VALID, UNKNOWN_OPCODE, BAD_COLUMN, MISSING_ARGUMENT, UNEVEN_OUTPUTS = range(5)
MAX_COLUMN = 2**31 - 1
_MASKS = np.array([0, -1])


@helper
def _mask(value: int, limit: int) -> int:
    """All ones if `value` is above `limit`, and otherwise 0.

    The kind of a node is unpredictable, and LLVM would turn a comparison into a branch on it.
    """
    mask: int = _MASKS[np.uint64(value > limit)]
    return mask


@kernel
def validate(
    programs: Packed, definitions: Definitions, inlined_offsets: Indices
) -> tuple[int, int, int, int, int]:
    """Check programs whose offsets are in order, and count their nodes with composites inlined.

    Returns a verdict, the node that it is about, the columns needed, the deepest stack, and the
    number of values that each program leaves on it.
    """
    arities, body_offsets = definitions.arities, definitions.bodies.offsets
    last_column, deepest, inlined, outputs = -1, 0, 0, 0
    inlined_offsets[0] = 0
    for program in range(len(programs.offsets) - 1):
        depth = 0
        for node in range(programs.offsets[program], programs.offsets[program + 1]):
            opcode = programs.opcodes[node]
            if opcode < 0 or opcode >= len(arities):
                return UNKNOWN_OPCODE, node, 0, 0, 0
            bits = np.float64(programs.operands[node]).view(np.int64) & ~_mask(opcode, bc.VARIABLE)
            column = np.int64(bits).view(np.float64)
            if not 0 <= column <= MAX_COLUMN or column != int(column):
                return BAD_COLUMN, node, 0, 0, 0
            last_column = max(last_column, int(column) - (opcode != bc.VARIABLE))
            depth += 1 - arities[opcode]
            if depth < 1:
                return MISSING_ARGUMENT, node, 0, 0, 0
            body_size = body_offsets[opcode + 1] - body_offsets[opcode]
            deepest = max(deepest, depth + arities[opcode] + body_size)
            inlined += 1 + body_size
        outputs = outputs or depth
        if depth != outputs:
            return UNEVEN_OUTPUTS, programs.offsets[program + 1] - 1, 0, 0, 0
        inlined_offsets[program + 1] = inlined
    return VALID, 0, last_column + 1, deepest, outputs


class Shapes(NamedTuple):
    """For each node: the size and height of its subtree, and its label.

    A label is twice the node's kind, plus 1 if the node adds a level of depth.
    """

    sizes: Indices
    heights: Indices
    labels: Indices


@kernel
def measure(opcodes: Opcodes, arities: Indices, labels: Indices, shapes: Shapes) -> None:
    sizes, heights, _ = shapes
    size, height = 0, 0
    for node in range(len(opcodes)):
        arity, label = arities[np.uint32(opcodes[node])], labels[np.uint32(opcodes[node])]
        second = np.uint64(max(0, node - 1 - size))
        size = 1 + (size & _mask(arity, 0)) + (sizes[second] & _mask(arity, 1))
        height = max(height & _mask(arity, 0), heights[second] & _mask(arity, 1))
        for _child in range(2, arity):
            height = max(height, heights[node - size])
            size += sizes[node - size]
        height += label & 1
        sizes[node], heights[node], shapes.labels[node] = size, height, label


@kernel
def gather(source: Packed, starts: Indices, ends: Indices, out: Packed) -> None:
    """Make program i of the runs of nodes in row i of `starts` and `ends`."""
    at = np.uint64(0)  # numba checks a signed index for being negative
    out.offsets[0] = 0
    for program in range(len(starts)):
        for run in range(starts.shape[1]):
            start = np.uint64(starts[program, run])
            count = np.uint64(ends[program, run]) - start
            for i in range(count):
                out.opcodes[at + i] = source.opcodes[start + i]
            for i in range(count if len(out.operands) else np.uint64(0)):
                out.operands[at + i] = source.operands[start + i]
            at += count
        out.offsets[program + 1] = at
