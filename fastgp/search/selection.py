"""Choosing parents. Lower fitness is better."""

import numpy as np

from fastgp_kernels.bytecode import Floats, Indices


def tournaments(fitness: Floats, size: int, rng: np.random.Generator, count: int) -> Indices:
    """The winners of `count` tournaments, whose entrants are drawn with replacement."""
    entrants = rng.integers(len(fitness), size=(count, size))
    winners: Indices = entrants[np.arange(count), fitness[entrants].argmin(axis=1)]
    return winners
