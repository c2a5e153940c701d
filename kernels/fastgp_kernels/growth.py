"""Grows the shapes of random trees."""

import numpy as np
from numpy.typing import NDArray

from fastgp_kernels.bytecode import Floats, Indices
from fastgp_kernels.jit import kernel


@kernel
def grow(
    depths: Indices,
    full_depths: Indices,
    max_size: int,
    function_arities: Indices,
    terminal_count: int,
    draws: Floats,
    open_levels: Indices,
    arities: NDArray[np.int32],
    offsets: Indices,
) -> int:
    """Write each node's arity in postfix order, using one uniform draw a node.

    Above a tree's full depth every node is a function, and at its depth every node is a leaf. In
    between, all functions and terminals are equally likely. Returns the number of nodes, or -1
    if the draws ran out.
    """
    at = offsets[0] = 0
    for tree in range(len(depths)):
        start, waiting = at, 1
        open_levels[0] = 0
        while waiting:
            if at == len(draws):
                return -1
            waiting -= 1
            level = open_levels[waiting]
            choices = len(function_arities) + (terminal_count if level >= full_depths[tree] else 0)
            choice = int(draws[at] * choices)
            arity = function_arities[choice] if choice < len(function_arities) else 0
            if level == depths[tree] or at - start + 1 + waiting + arity > max_size:
                arity = 0
            for _ in range(arity):
                open_levels[waiting] = level + 1
                waiting += 1
            arities[at] = arity
            at += 1
        # Prefix order, reversed, is the postfix order of the mirror image.
        for i in range((at - start) // 2):
            arities[start + i], arities[at - 1 - i] = arities[at - 1 - i], arities[start + i]
        offsets[tree + 1] = at
    return at
