"""Makes a whole generation of genomes at once.

Crossover, subtree mutation and hoist mutation are one operation: a subtree of the parent is cut
out, and another of its kind is grafted in. They differ only in where the graft comes from.
"""

from typing import NamedTuple

import numpy as np

from fastgp.evaluation.matching import Interface
from fastgp.grammars.grammar import Grammar
from fastgp.grammars.languages import GrammarLanguage, Language, TreeLanguage
from fastgp.programs import packing
from fastgp.programs.introns import effective_sizes
from fastgp.programs.program import Population
from fastgp.search.codon_breeding import CodonBreeder
from fastgp.search.cohorts import Breeder, Brood, Cohort, Select
from fastgp.search.random_genomes import RandomGenomes
from fastgp.search.settings import Settings
from fastgp_kernels import grafting
from fastgp_kernels.bytecode import Indices, Packed


def breeder_for(interface: Interface, settings: Settings, rng: np.random.Generator) -> Breeder:
    grammar = settings.grammar
    if grammar is None:
        trees = TreeLanguage(interface, settings.function_set, settings.const_range is not None)
        return TreeBreeder(trees, settings, rng)
    grammar = grammar if isinstance(grammar, Grammar) else Grammar.read(grammar)
    language = GrammarLanguage(interface, grammar, settings.depth_limit)
    return (CodonBreeder if settings.genome == "codons" else TreeBreeder)(language, settings, rng)


class Lineage(NamedTuple):
    """How children were made. Trees and nodes are those of the parents, then of random donors."""

    methods: Indices
    parents: Indices
    donors: Indices
    offsets: Indices  # by tree
    sizes: Indices  # by node
    cuts: Indices
    grafts: Indices
    redrawn: Indices  # the children's nodes that point mutation drew again


class TreeBreeder(Breeder):
    def __init__(self, language: Language, settings: Settings, rng: np.random.Generator) -> None:
        self.language, self.settings, self.rng = language, settings, rng
        self.random = RandomGenomes(self.language, settings, rng)
        shares = np.zeros(grafting.COPY)
        shares[grafting.CROSSOVER] = settings.p_crossover
        shares[grafting.SUBTREE_MUTATION] = settings.p_subtree_mutation
        shares[grafting.HOIST_MUTATION] = settings.p_hoist_mutation
        shares[grafting.POINT_MUTATION] = settings.p_point_mutation
        self._method_ends = shares.cumsum()
        self.lineage: Lineage | None = None  # of the last children

    def express(self, genomes: Packed) -> Population:
        return self.language.express(genomes)

    def lengths(self, cohort: Cohort) -> tuple[Indices, Indices]:
        return cohort.sizes, effective_sizes(self.express(cohort.genomes))

    def brood(self, genomes: Packed) -> Brood:
        programs, used = self.express(genomes), genomes.offsets[1:] - genomes.offsets[:-1]
        cohort = Cohort(genomes, np.full(len(used), np.inf), programs.sizes, used)
        return Brood(cohort, np.arange(len(used)), programs, len(used))

    def first(self, count: int) -> Brood:
        return self.brood(self.random.ramped(count))

    def children(self, parents: Cohort, count: int, select: Select) -> Brood:
        return self.brood(self.varied(parents.genomes, count, select))

    def varied(self, genomes: Packed, count: int, select: Select) -> Packed:
        methods = self._method_ends.searchsorted(self.rng.random(count), side="right")
        regrown, pointed = methods == grafting.SUBTREE_MUTATION, methods == grafting.POINT_MUTATION
        pool = packing.concatenate(genomes, self.random.subtrees(int(regrown.sum())))
        parents, donors = select(2 * count).reshape(2, count)
        donors[regrown] = range(len(genomes.offsets) - 1, len(pool.offsets) - 1)

        settings, rules, roots = self.settings, self.random.rules, pool.offsets[1:] - 1
        shapes = packing.measure(pool.opcodes, rules.arities, rules.labels)
        # A donor as large as an initial tree gives only a part of itself.
        crossed = regrown & (settings.mutation_depth is None)
        starts, ends = np.empty((2, count, 3), np.int64)
        grafting.plan(
            shapes, np.where(crossed, grafting.CROSSOVER, methods), roots[parents], roots[donors],
            self.rng.random((count, 2)), settings.cut_points == "by node", settings.depth_limit,
            self.random.max_size, starts, ends,
        )  # fmt: skip
        children, redrawn = packing.assemble(pool, starts, ends), np.empty(0, np.int64)
        if pointed.any():
            children, redrawn = self._point_mutated(children, pointed)
        grafts = pool.offsets, shapes.sizes, starts[:, 2] - 1, ends[:, 1] - 1
        self.lineage = Lineage(methods, parents, donors, *grafts, redrawn)
        return children

    def _point_mutated(self, genomes: Packed, chosen: np.ndarray) -> tuple[Packed, Indices]:
        opcodes, operands = genomes.opcodes.copy(), genomes.operands.copy()
        nodes = np.flatnonzero(chosen.repeat(np.diff(genomes.offsets)))
        nodes = nodes[self.rng.random(len(nodes)) < self.settings.p_point_replace]
        opcodes[nodes], operands[nodes] = self.random.redrawn(opcodes[nodes])
        return packing.frozen(Packed(opcodes, operands, genomes.offsets)), nodes
