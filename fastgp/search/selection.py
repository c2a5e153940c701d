"""Choosing parents."""

import numpy as np

from fastgp_kernels.bytecode import Floats, Indices

_BEST_OVER_MEAN = 1.2


def tournaments(fitness: Floats, size: int, rng: np.random.Generator, count: int) -> Indices:
    """The winners of `count` tournaments, whose entrants are drawn with replacement. Low wins."""
    entrants = rng.integers(len(fitness), size=(count, size))
    winners: Indices = entrants[np.arange(count), fitness[entrants].argmin(axis=1)]
    return winners


def fitness_of(losses: Floats) -> Floats:
    """From 0 for a failed program to 1 for a perfect one."""
    return 1 / (1 + losses)


def linearly_scaled(fitness: Floats) -> Floats:
    """Goldberg's scaling: the mean stays, and the best gets a fixed multiple of it if it can."""
    mean, highest, lowest = fitness.mean(), fitness.max(), fitness.min()
    if not lowest < mean < highest:
        return np.ones(len(fitness))
    slope = min((_BEST_OVER_MEAN - 1) * mean / (highest - mean), mean / (mean - lowest))
    scaled: Floats = np.maximum(mean + slope * (fitness - mean), 0)
    return scaled


def spin(wheel: Floats, rng: np.random.Generator, count: int) -> Indices:
    """`wheel` has the running total of the chances."""
    chosen: Indices = wheel[:-1].searchsorted(wheel[-1] * rng.random(count), side="right")
    return chosen


def roulette(losses: Floats, rng: np.random.Generator, count: int) -> Indices:
    return spin(linearly_scaled(fitness_of(losses)).cumsum(), rng, count)
