"""Cutting and joining packed trees. Callers pass only runs of nodes that exist."""

from typing import Any

import numpy as np

from fastgp_kernels import trees
from fastgp_kernels.bytecode import Indices, Opcodes, Packed


def empty(nodes: int, programs: int) -> Packed:
    return Packed(np.empty(nodes, np.int32), np.empty(nodes), np.zeros(programs + 1, np.int64))


def trimmed(packed: Packed) -> Packed:
    """Without the room that a kernel did not use."""
    opcodes, operands, offsets = packed
    return Packed(opcodes[: offsets[-1]], operands[: offsets[-1]], offsets)


def frozen(packed: Packed) -> Packed:
    """Read-only, like validated bytecode. numba would compile again for writable arrays."""
    for array in packed:
        array.flags.writeable = False
    return packed


def concatenate(first: Packed, second: Packed) -> Packed:
    both = Packed(
        np.concatenate([first.opcodes, second.opcodes]),
        np.concatenate([first.operands, second.operands]),
        np.concatenate([first.offsets, second.offsets[1:] + first.offsets[-1]]),
    )
    return frozen(both)


def assemble(source: Packed, starts: Indices, ends: Indices) -> Packed:
    """New trees made of runs of nodes. Row i of both arrays gives the runs of tree i."""
    nodes = (ends - starts).sum()
    operands = np.empty(nodes if len(source.operands) else 0)  # codons have none
    out = Packed(np.empty(nodes, np.int32), operands, np.empty(len(starts) + 1, np.int64))
    trees.gather(source, starts, ends, out)
    return frozen(out)


def take(source: Packed, index: Any) -> Packed:
    starts, ends = source.offsets[:-1][index], source.offsets[1:][index]
    return assemble(source, starts[:, None].copy(), ends[:, None].copy())


def subtrees(source: Packed, sizes: Indices, roots: Indices) -> Packed:
    ends = roots[:, None] + 1
    return assemble(source, ends - sizes[roots, None], ends)


def measure(opcodes: Opcodes, arities: Indices, labels: Indices) -> trees.Shapes:
    shapes = trees.Shapes(*np.empty((3, len(opcodes)), np.int64))
    trees.measure(opcodes, arities, labels, shapes)
    return shapes


def prefix_places(sizes: Indices) -> Indices:
    """Each postfix node's place in prefix order: after its ancestors and earlier subtrees."""
    nodes = np.arange(1, len(sizes) + 1)
    firsts = nodes - sizes
    places: Indices = firsts + np.bincount(firsts, minlength=len(sizes)).cumsum() - nodes
    return places
