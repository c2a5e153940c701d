"""Spells out derivation trees as text for the parser."""

from fastgp_kernels.bytecode import Bytes, Indices, Packed
from fastgp_kernels.jit import kernel


@kernel
def spell(
    trees: Packed,
    first_pieces: Indices,
    piece_offsets: Indices,
    pieces: Bytes,
    waiting: Indices,
    text: Bytes,
    ends: Indices,
) -> None:
    """Fill `text` exactly, with a zero byte after each tree, at `ends`.

    A production has a piece of text before each child, and one after the last. Postfix order is
    easiest to read from the root, so the text is written from right to left.
    """
    at = len(text)
    for tree in range(len(ends) - 1, -1, -1):
        at -= 1
        text[at], ends[tree], top = 0, at, -1
        for node in range(trees.offsets[tree + 1] - 1, trees.offsets[tree] - 1, -1):
            top += 1
            waiting[top, 0] = first_pieces[trees.opcodes[node]]
            waiting[top, 1] = first_pieces[trees.opcodes[node] + 1] - 1
            while top >= 0:
                piece = waiting[top, 1]
                for byte in range(piece_offsets[piece + 1] - 1, piece_offsets[piece] - 1, -1):
                    at -= 1
                    text[at] = pieces[byte]
                if piece > waiting[top, 0]:  # a child comes next
                    waiting[top, 1] = piece - 1
                    break
                top -= 1
