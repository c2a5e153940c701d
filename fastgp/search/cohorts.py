"""What passes between the loop and a breeder."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fastgp.programs import packing
from fastgp.programs.program import Population
from fastgp_kernels.bytecode import Floats, Indices, Packed

Select: TypeAlias = Callable[[int], Indices]  # gives so many parents


class Cohort(NamedTuple):
    genomes: Packed
    losses: Floats
    sizes: Indices  # of the programs; 0 for a genome that gives none
    used: Indices  # how many of a genome's nodes or codons were read

    def take(self, index: Indices) -> "Cohort":
        genomes = packing.take(self.genomes, index)
        return Cohort(genomes, self.losses[index], self.sizes[index], self.used[index])

    def joined(self, later: "Cohort") -> "Cohort":
        parts: Any = map(np.concatenate, zip(self[1:], later[1:], strict=True))
        return Cohort(packing.concatenate(self.genomes, later.genomes), *parts)


class Brood(NamedTuple):
    """A cohort whose `fresh` members are still to be scored. Until then their loss is infinite."""

    cohort: Cohort
    fresh: Indices
    programs: Population  # of those
    evaluations: int  # they, and any new genomes that give no program

    def after(self, kept: Cohort) -> "Brood":
        return self._replace(cohort=kept.joined(self.cohort), fresh=self.fresh + len(kept.sizes))


class Breeder(ABC):
    parents_per_child = 2

    @abstractmethod
    def first(self, count: int) -> Brood: ...

    @abstractmethod
    def children(self, parents: Cohort, count: int, select: Select) -> Brood: ...

    @abstractmethod
    def express(self, genomes: Packed) -> Population:
        """The programs of those that give one."""

    @abstractmethod
    def lengths(self, cohort: Cohort) -> tuple[Indices, Indices]:
        """The actual and effective length of each member."""
