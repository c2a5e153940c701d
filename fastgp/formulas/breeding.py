"""A generation's children: made by chance, by screening terms, by pruning and by simplifying."""

import numpy as np

from fastgp.formulas.algebra import simplified
from fastgp.formulas.edits import Edits
from fastgp.formulas.nursery import Nursery
from fastgp.formulas.selection import Judge, bounds_by_size
from fastgp.formulas.tuning import Fitted, Tuner
from fastgp.programs import packing
from fastgp.programs.identity import firsts_of, program_prints
from fastgp.programs.program import Population
from fastgp.search.cohorts import Breeder, Brood, Cohort, Select
from fastgp_kernels.bytecode import CONSTANT, VARIABLE, Floats, Indices, Packed

_BLIND_CHILDREN, _GUIDED_PARENTS, _SIMPLIFIED_PARENTS = 600, 12, 5
_PRUNINGS = 3  # of each guided parent
_STEPS, _FIRST_STEPS = 6, 30  # of Levenberg and Marquardt's method


class FormulaBreeder(Breeder):
    """Its children come with their constants fitted, and only if they may survive."""

    def __init__(
        self, tuner: Tuner, edits: Edits, judge: Judge, starts: Population, rng: np.random.Generator
    ) -> None:
        self.tuner, self.judge, self.rng = tuner, judge, rng
        self._edits, self._starts = edits, starts

    def express(self, genomes: Packed) -> Population:
        return Population.from_bytecode(*genomes)

    def lengths(self, cohort: Cohort) -> tuple[Indices, Indices]:
        return cohort.sizes, cohort.sizes

    def brood(
        self, programs: Population, bounds: Floats | float = np.inf, steps: int = _STEPS
    ) -> Brood:
        count, tuner, judge = len(programs), self.tuner, self.judge
        largest = max(judge.largest_body, self._starts.sizes.max(initial=0))
        kept = (firsts_of(program_prints(programs)) == np.arange(count)) & judge.allows(
            programs, largest
        )
        fitted = tuner.fit(programs.part(kept), np.full(count, bounds)[kept], steps)
        fitted = fitted.take(fitted.totals < np.inf)
        programs, is_finite = tuner.tidied(fitted.programs)
        kept = judge.trusts(fitted, is_finite)
        programs, totals = programs.part(kept), np.maximum(fitted.totals[kept], judge.exact_total)
        cohort = Cohort(programs.packed, totals, programs.sizes, programs.sizes)
        return Brood(cohort, np.arange(len(programs)), programs, count)

    def first(self, count: int) -> Brood:
        """A constant, each column, and the formulas that were given."""
        columns = np.arange(len(self.tuner.box) + 1)
        opcodes = np.where(columns, VARIABLE, CONSTANT)
        leaves = Population.from_bytecode(opcodes, abs(columns - 1), range(len(columns) + 1))
        return self.brood(leaves + self._starts, steps=_FIRST_STEPS)

    def children(self, parents: Cohort, count: int, select: Select) -> Brood:
        programs, tuner, rng = self.express(parents.genomes), self.tuner, self.rng
        nursery = Nursery(programs, tuner, self._edits, rng)
        # Small formulas are cheap to try, and chance does more for them.
        chances = (parents.sizes + 4.0) ** -1.5
        blind = rng.choice(len(programs), _BLIND_CHILDREN, p=chances / chances.sum())
        # The best is always among them, so that an exact formula soon loses what it does not need.
        guided = np.append(
            parents.losses.argmin(), rng.permutation(len(programs))[: _GUIDED_PARENTS - 1]
        )
        fitted = tuner.fit(programs.part(guided), iterations=0)
        simpler = fitted.programs[:_SIMPLIFIED_PARENTS]
        children = (
            nursery.blind(np.append(blind, guided[:1].repeat(_BLIND_CHILDREN // 30)))
            + nursery.guided(guided, fitted, self.judge.largest_body - parents.sizes[guided])
            + tuner.tidied(_pruned(fitted, rng))[0]
            + [simplified(program, self._edits.opcodes, is_body=True) for program in simpler]
        )
        return self.brood(children, bounds_by_size(parents, children.sizes))


@np.errstate(all="ignore")
def _pruned(fitted: Fitted, rng: np.random.Generator) -> Population:
    """Each parent with a constant that matters little set to 0 or 1, in a few ways."""
    opcodes, operands, offsets = fitted.programs.packed
    (nodes,) = np.nonzero(opcodes == CONSTANT)
    nodes, values = nodes.repeat(2), np.tile([0.0, 1.0], len(nodes))
    costs = np.square(operands[nodes] - values) / fitted.variances[nodes]
    parents = offsets.searchsorted(nodes, side="right") - 1
    costs = (costs + 1e-3 * fitted.totals[parents]) * np.exp(rng.normal(size=len(nodes)))
    order = np.lexsort((costs, parents))
    order = order[np.arange(len(order)) - parents.searchsorted(parents) < _PRUNINGS]
    children = packing.take(fitted.programs.packed, parents[order])
    changed = children.operands.copy()
    changed[children.offsets[:-1] + nodes[order] - offsets[parents[order]]] = values[order]
    return Population.from_bytecode(children.opcodes, changed, children.offsets)
