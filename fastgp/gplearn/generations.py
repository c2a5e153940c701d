"""The generations of a fit, kept as arrays. Programs are made only when they are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastgp.gplearn.functions import Function
from fastgp.gplearn.programs import Program, Sample
from fastgp.programs import packing
from fastgp.search.breeding import Lineage
from fastgp_kernels import grafting
from fastgp_kernels.bytecode import Indices, Packed

_METHODS = {
    grafting.CROSSOVER: "Crossover",
    grafting.SUBTREE_MUTATION: "Subtree Mutation",
    grafting.HOIST_MUTATION: "Hoist Mutation",
    grafting.POINT_MUTATION: "Point Mutation",
    grafting.COPY: "Reproduction",
}


def ancestry_of(lineage: Lineage) -> Indices:
    """A row for each child. Nodes are counted in prefix order, from the root of their tree."""
    methods, parents, donors, offsets, sizes, cuts, grafts, _ = lineage
    places = packing.prefix_places(sizes)
    sources = np.where(methods == grafting.HOIST_MUTATION, parents, donors)
    cut, graft = places[cuts] - offsets[parents], places[grafts] - offsets[sources]
    donor_sizes = offsets[donors + 1] - offsets[donors]
    return np.column_stack(
        [methods, parents, donors, cut, sizes[cuts], graft, sizes[grafts], donor_sizes]
    )


@dataclass(eq=False, repr=False)
class Members(Sequence[Program | None]):
    """One generation. A program that is nobody's ancestor any more is None."""

    nodes: list[Function | int | None]  # by production; None is a constant
    feature_names: Sequence[str] | None
    genomes: Packed
    redrawn: Packed  # as `genomes`, with an opcode of 1 where a point mutation drew the node
    measures: NDArray[Any]  # programs x raw, penalised and out-of-bag fitness, exactness, shift
    ancestry: Indices | None
    sample: Sample

    def __post_init__(self) -> None:
        self._count, self._kept = len(self.measures), np.arange(len(self.measures))

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        (found,) = np.nonzero(self._kept == range(len(self))[index])
        return self._program(found.item()) if len(found) else None

    def _program(self, row: int) -> Program:
        span = slice(*self.genomes.offsets[row : row + 2])
        productions, operands = self.genomes.opcodes[span], self.genomes.operands[span]
        arities = np.array([getattr(node, "arity", 0) for node in self.nodes])
        order = packing.prefix_places(
            packing.measure(productions, arities, arities).sizes
        ).argsort()
        program = [
            operand if (node := self.nodes[production]) is None else node
            for production, operand in zip(
                productions[order], operands[order].tolist(), strict=True
            )
        ]
        raw, penalised, out_of_bag, exact, shift = self.measures[row].tolist()
        redrawn = np.flatnonzero(self.redrawn.opcodes[span][order]).tolist()
        parents = None if self.ancestry is None else _parents(self.ancestry[row].tolist(), redrawn)
        sample = self.sample._replace(shift=int(shift))
        return Program(
            program, self.feature_names, raw, penalised, out_of_bag, bool(exact), parents, sample
        )

    def ancestors(self) -> Indices:
        """The members of the generation before from which those kept here descend."""
        assert self.ancestry is not None
        methods, parents, donors = self.ancestry.T[:3]
        return np.append(parents, donors[methods == grafting.CROSSOVER])

    def keep(self, members: Indices) -> bool:
        """Drop all others. Returns whether there were any."""
        (rows,) = np.nonzero(np.isin(self._kept, members))
        if len(rows) == len(self._kept):
            return False
        self.genomes, self.redrawn = (packing.take(p, rows) for p in (self.genomes, self.redrawn))
        self.measures, self._kept = self.measures[rows], self._kept[rows]
        self.ancestry = None if self.ancestry is None else self.ancestry[rows]
        return True


def _parents(ancestry: list[int], redrawn: list[int]) -> dict[str, Any]:
    method, parent, donor, cut, cut_size, graft, graft_size, donor_size = ancestry
    removed, grafted = range(cut, cut + cut_size), range(graft, graft + graft_size)
    nodes = {
        grafting.HOIST_MUTATION: [node for node in removed if node not in grafted],
        grafting.POINT_MUTATION: redrawn,
        grafting.COPY: [],
    }.get(method, removed)
    parents = {"method": _METHODS[method], "parent_idx": parent, "parent_nodes": nodes}
    if method == grafting.CROSSOVER:
        left_behind = [node for node in range(donor_size) if node not in grafted]
        parents |= {"donor_idx": donor, "donor_nodes": left_behind}
    return parents
