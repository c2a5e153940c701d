"""Grammatical evolution: a genome is a list of 8-bit codons, which choose a grammar's rules."""

import math

import numpy as np

from fastgp.grammars.languages import GrammarLanguage
from fastgp.programs import packing
from fastgp.programs.program import Population
from fastgp.search.cohorts import Breeder, Brood, Cohort, Select
from fastgp.search.random_genomes import RandomGenomes
from fastgp.search.settings import RANDOM_CODONS, Settings
from fastgp_kernels.bytecode import Indices, Opcodes, Packed
from fastgp_kernels.codons import CODON_BITS, Mapping, derive, flip

CODONS = 1 << CODON_BITS
_TAIL_SHARE = 0.5  # of random codons after those of a grown tree, which give crossover material


def as_genomes(codons: Opcodes, lengths: Indices) -> Packed:
    offsets = np.append(0, lengths.cumsum())
    return packing.frozen(Packed(codons.astype(np.int32), np.empty(0), offsets))


class CodonBreeder(Breeder):
    parents_per_child = 1

    def __init__(
        self, language: GrammarLanguage, settings: Settings, rng: np.random.Generator
    ) -> None:
        self.language, self.settings, self.rng = language, settings, rng
        self.random = RandomGenomes(language, settings, rng)
        self._kinds = self.random.rules.labels >> 1  # by production
        self._counts = counts = np.bincount(self._kinds)
        if counts.max() > CODONS:
            name = language.rule_names[counts.argmax()]
            raise ValueError(f"<{name}> has more alternatives than the {CODONS} that a codon picks")
        self._firsts = counts.cumsum() - counts
        dialect = language.grammar.dialect
        is_eager = (settings.codon_use or dialect.codon_use) == "eager"
        self._mapping = Mapping(
            (self._firsts[:, None] + np.arange(CODONS) % counts[:, None]).astype(np.int32),
            (counts > 1) | is_eager | language.is_constant[self._firsts],
            int(settings.max_wraps),
            dialect.needs_a_spare_codon,
            int(settings.depth_limit),
            int(self.random.max_size),
        )
        self._room = 1024

    def derivations(self, genomes: Packed) -> tuple[Packed, Indices, Indices]:
        """The trees of the valid genomes, which those are, and the codons that each genome used."""
        used = np.empty(len(genomes.offsets) - 1, np.int64)
        while True:
            trees, open_nodes = packing.empty(self._room, len(used)), np.empty((self._room, 3), int)
            if derive(genomes, self.random.rules, self._mapping, open_nodes, used, trees):
                break
            self._room *= 2
        productions, operands, offsets = trees
        kept, end = np.ones(len(offsets), np.bool_), offsets[-1]
        (valid,) = np.greater(offsets[1:], offsets[:-1], out=kept[1:]).nonzero()
        if self.language.has_constants and self.settings.const_range:
            operands[:end] = np.interp(operands[:end], (0, CODONS - 1), self.settings.const_range)
        trees = Packed(productions[:end], operands[:end], offsets[kept])
        return packing.frozen(trees), valid, used

    def express(self, genomes: Packed) -> Population:
        return self.language.express(self.derivations(genomes)[0])

    def lengths(self, cohort: Cohort) -> tuple[Indices, Indices]:
        return cohort.genomes.offsets[1:] - cohort.genomes.offsets[:-1], cohort.used

    def _brood(self, genomes: Packed) -> Brood:
        trees, valid, used = self.derivations(genomes)
        programs, sizes = self.language.express(trees), np.zeros(len(used), np.int64)
        sizes[valid] = programs.sizes
        cohort = Cohort(genomes, np.full(len(used), np.inf), sizes, used)
        return Brood(cohort, valid, programs, len(used))

    def first(self, count: int) -> Brood:
        if self.settings.init_method != RANDOM_CODONS:
            return self._brood(self._encoded(self.random.ramped(count)))
        lengths = self.rng.integers(*self.settings.init_codons, count, endpoint=True)
        return self._brood(as_genomes(self._random_codons(lengths.sum()), lengths))

    def _random_codons(self, count: int) -> Opcodes:
        return self.rng.integers(CODONS, size=count, dtype=np.int32)

    def _encoded(self, trees: Packed) -> Packed:
        """Sensible initialisation (Ryan and Azad): codons that derive these trees."""
        rules = self.random.rules
        sizes = packing.measure(trees.opcodes, rules.arities, rules.labels).sizes
        productions = trees.opcodes[packing.prefix_places(sizes).argsort()]
        takes = self._mapping.takes_codon[self._kinds[productions]]
        productions, used = (
            productions[takes],
            np.add.reduceat(takes, trees.offsets[:-1], dtype=int),
        )
        kinds = self._kinds[productions]
        choices, counts = productions - self._firsts[kinds], self._counts[kinds]
        lengths = used + 1 + (_TAIL_SHARE * used).astype(np.int64)
        codons = self._random_codons(lengths.sum())
        is_used = np.repeat(np.tile([True, False], len(used)), np.c_[used, lengths - used].ravel())
        codons[is_used] = choices + counts * self.rng.integers((CODONS - 1 - choices) // counts + 1)
        starts = (lengths.cumsum() - lengths)[:, None]
        kept = np.minimum(lengths, self.settings.max_codons)[:, None]
        return packing.assemble(as_genomes(codons, lengths), starts, starts + kept)

    def children(self, parents: Cohort, count: int, select: Select) -> Brood:
        chosen = select(count + count % 2)
        genomes, touched = self._crossed(parents, chosen, count)
        brood = self._brood(self._mutated(genomes, touched))
        if touched.all():
            return brood
        brood.cohort.losses[~touched] = parents.losses[chosen[:count][~touched]]
        is_new = touched[brood.fresh]
        return Brood(
            brood.cohort, brood.fresh[is_new], brood.programs.part(is_new), int(touched.sum())
        )

    def _crossed(self, parents: Cohort, chosen: Indices, count: int) -> tuple[Packed, np.ndarray]:
        """Neighbours in `chosen` swap tails, or else are copied. Returns which were crossed too."""
        settings, offsets = self.settings, parents.genomes.offsets
        firsts, lasts, draws = (
            offsets[chosen],
            offsets[chosen + 1],
            self.rng.random((2, len(chosen))),
        )
        reach = lasts - firsts
        if settings.effective_crossover:
            reach = np.minimum(reach, parents.used[chosen])
        crossed = (draws[0, ::2] < settings.p_crossover).repeat(2)
        heads = (draws[1] * (reach + 1)).astype(np.int64)
        cuts, mates = firsts + heads, np.arange(len(chosen)) ^ crossed
        starts, ends = np.empty((2, len(chosen), 2), np.int64)
        starts[:, 0], ends[:, 0], starts[:, 1] = firsts, cuts, cuts[mates]
        ends[:, 1] = np.minimum(lasts[mates], starts[:, 1] + settings.max_codons - heads)
        return packing.assemble(parents.genomes, starts[:count], ends[:count]), crossed[:count]

    def _mutated(self, genomes: Packed, touched: np.ndarray) -> Packed:
        codons, chance = genomes.opcodes.copy(), self.settings.p_bit_flip
        if chance:
            expected = CODON_BITS * len(codons) * chance
            # Eight deviations more gaps than are expected always reach the end.
            gaps = self.rng.standard_exponential(int(expected + 8 * math.sqrt(expected) + 32))
            gaps /= -math.log1p(-chance) if chance < 1 else math.inf
            flip(codons, genomes.offsets, np.minimum(gaps, 2**40).astype(np.int64) + 1, touched)
        return packing.frozen(genomes._replace(opcodes=codons))
