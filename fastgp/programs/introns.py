"""The effective size of programs."""

import numpy as np

from fastgp.programs.program import Population
from fastgp.programs.registry import registry
from fastgp_kernels.bytecode import Indices
from fastgp_kernels.introns import count_effective


def effective_sizes(programs: Population) -> Indices:
    """The nodes that are left once the subtrees that cannot affect the output are one leaf each."""
    sizes = np.empty(len(programs), np.int64)
    stack = np.empty((programs.needs.stack_depth + 1, 3), np.int64)
    count_effective(programs.packed, registry.definitions.arities, stack, sizes)
    return sizes
