"""Finds the programs, or the subtrees, that are the same."""

import numpy as np

from fastgp.programs.program import Population
from fastgp_kernels import fingerprints
from fastgp_kernels.bytecode import Indices
from fastgp_kernels.fingerprints import Prints


def program_prints(population: Population) -> Prints:
    prints = np.empty((len(population), 2), np.uint64)
    fingerprints.fingerprint_programs(population.packed, prints)
    return prints


def subtree_prints(population: Population, sizes: Indices) -> Prints:
    prints = np.empty((len(sizes), 2), np.uint64)
    fingerprints.fingerprint_subtrees(population.packed, sizes, prints)
    return prints


def firsts_of(prints: Prints) -> Indices:
    """For each, the place of the first that is the same."""
    table = np.full(2 << len(prints).bit_length(), -1, np.int32)
    firsts = np.empty(len(prints), np.int64)
    fingerprints.find_firsts(prints, table, firsts)
    return firsts
