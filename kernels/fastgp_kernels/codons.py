"""Grammatical evolution's mapping, from lists of codons to derivation trees."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgp_kernels.bytecode import Indices, Opcodes, Packed
from fastgp_kernels.growth import Productions
from fastgp_kernels.jit import kernel

CODON_BITS = 8


class Mapping(NamedTuple):
    choices: Opcodes  # kinds x codons: the production
    takes_codon: NDArray[np.bool_]  # by kind
    max_wraps: int
    needs_a_spare: bool  # whether even a kind that takes no codon fails once they have run out
    max_depth: int
    max_size: int


@kernel
def derive(
    genomes: Packed,
    rules: Productions,
    mapping: Mapping,
    open_nodes: Indices,
    used: Indices,
    trees: Packed,
) -> bool:
    """Expand the leftmost non-terminal. A node's operand is its codon; an invalid tree is empty.

    `used` gets the number of codons read. Returns whether `trees` and `open_nodes` had room.
    """
    at = trees.offsets[0] = 0
    for genome in range(len(used)):
        codons = genomes.opcodes[genomes.offsets[genome] : genomes.offsets[genome + 1]]
        start, top, kind, read, place = at, -1, 0, 0, 0
        available, level, valid = len(codons) * (1 + mapping.max_wraps), 0, True
        while valid:
            if at + top + 1 >= len(trees.opcodes):
                return False
            takes, codon = mapping.takes_codon[kind], 0
            if read == available and (takes or mapping.needs_a_spare or not available):
                valid = False
                break
            if takes:
                codon, read, place = codons[place], read + 1, place + 1
                place = 0 if place == len(codons) else place
            production, done = mapping.choices[kind, codon], 0
            level += rules.labels[production] & 1
            valid = level <= mapping.max_depth and at - start + top + 1 < mapping.max_size
            while done == rules.arities[production]:
                trees.opcodes[at], trees.operands[at] = production, codon
                at, level = at + 1, level - (rules.labels[production] & 1)
                if top < 0:
                    break
                production, codon = open_nodes[top, 0], open_nodes[top, 1]
                done, top = open_nodes[top, 2] + 1, top - 1
            else:
                top += 1
                open_nodes[top, 0], open_nodes[top, 1], open_nodes[top, 2] = production, codon, done
                kind = rules.children[production, done]
                continue
            break
        at = at if valid else start
        trees.offsets[genome + 1], used[genome] = at, read
    return True


@kernel
def flip(codons: Opcodes, offsets: Indices, gaps: Indices, touched: NDArray[np.bool_]) -> None:
    """Flip the bits that `gaps` lead to, counted through all the genomes."""
    bit, genome = -1, 0
    for gap in gaps:
        bit += gap
        if bit >= CODON_BITS * len(codons):
            break
        codons[bit // CODON_BITS] ^= 1 << (bit % CODON_BITS)
        while offsets[genome + 1] <= bit // CODON_BITS:
            genome += 1
        touched[genome] = True
