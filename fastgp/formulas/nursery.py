"""Grafts terms into formulas: at random, or where screening finds that they help."""

from typing import Any

import numpy as np

from fastgp.formulas.edits import Edits, Templates, spliced, values_for
from fastgp.formulas.screening import Screen, unit_rows
from fastgp.formulas.tuning import Fitted, Tuner
from fastgp.programs import packing
from fastgp.programs.program import Population
from fastgp_kernels.bytecode import CONSTANT, VARIABLE, Floats, Indices
from fastgp_kernels.gradients import BY_FACTOR, BY_SHIFT

_MOST_COLUMNS, _LARGEST_TERM = 32, 11
_NEW_TERMS = 96  # in each of two rounds; the second builds on the first
_SITES, _BEST_SITES = 4, 3  # are screened in a parent beside its root, and give a child each
_AT_THE_ROOT, _HOISTED, _BY_FACTOR = 0.15, 0.15, 0.6  # shares of the edits


class Nursery:
    """One generation's parents, laid out with the columns and new terms that can be grafted in."""

    def __init__(
        self, parents: Population, tuner: Tuner, edits: Edits, rng: np.random.Generator
    ) -> None:
        self._parents, self._tuner, self._edits, self._rng = parents, tuner, edits, rng
        columns = self._useful_columns()
        leaves = Population.from_bytecode(
            np.append(np.full(len(columns), VARIABLE), CONSTANT),
            np.append(columns, 1),
            np.arange(len(columns) + 2),
        )
        self._pool, self._spans = Population(), np.empty((0, 2))
        self._roots = self._add(parents)
        self._leaves = self._add(leaves)
        is_small = (self._sizes <= _LARGEST_TERM) & (self._spans[:, 0] < self._spans[:, 1])
        (self._parts,) = np.nonzero(is_small & (self._sizes > 1))
        self._terms = self._leaves
        for _ in range(2):
            sites, donors = self._pieces(_NEW_TERMS), self._pieces(_NEW_TERMS, 0.8)
            new = self._edited(edits.terms, sites, sites, donors)
            self._terms = np.append(self._terms, self._add(new.part(new.sizes <= _LARGEST_TERM)))
            self._parts = np.append(self._parts, self._terms[len(self._leaves) :])

    def _useful_columns(self) -> Indices:
        """Of very many, those that go best with what one parent leaves, and a few by chance."""
        tuner, rng = self._tuner, self._rng
        (varying,) = np.nonzero(tuner.box[:, 0] < tuner.box[:, 1])
        if len(varying) <= _MOST_COLUMNS:
            return varying
        parent = tuner.fit(self._parents.part([rng.integers(len(self._parents))]), iterations=0)
        X, wanted = tuner.rows.X[:, varying], np.zeros(len(parent.variances), np.int64)
        residual = np.nan_to_num(tuner.columns(parent, 0, wanted)[-1, : len(X)])
        order = np.abs(unit_rows((X - X.mean(axis=0)).T) @ residual).argsort()[::-1]
        sure = _MOST_COLUMNS // 2
        return varying[np.append(order[:sure], rng.choice(order[sure:], sure, replace=False))]

    def _add(self, programs: Population) -> Indices:
        """Returns the roots in the pool of those that are finite."""
        spans, is_finite = self._tuner.spans(programs)
        roots = len(self._spans) + programs.packed.offsets[1:] - 1
        self._pool, self._spans = self._pool + programs, np.vstack([self._spans, spans])
        self._sizes = self._pool.shapes().sizes
        return roots if programs is self._parents else roots[is_finite]

    def _pieces(self, count: int, leaf_share: float = 0.5) -> Indices:
        leaves = self._rng.choice(self._leaves[: max(1, len(self._leaves) - 1)], count)
        if not len(self._parts):
            return leaves
        parts = self._rng.choice(self._parts, count)
        return np.where(self._rng.random(count) < leaf_share, leaves, parts)

    def _edited(
        self,
        templates: Templates,
        roots: Indices,
        sites: Indices,
        donors: Indices,
        which: Any = None,
    ) -> Population:
        which = templates.draw(self._rng, len(roots)) if which is None else which
        values = values_for(self._spans[sites], self._spans[donors], self._rng)
        return spliced(self._pool, self._sizes, templates, [which, roots, sites, donors], values)

    def _inside(self, roots: Indices) -> Indices:
        return roots - (self._rng.random(len(roots)) * self._sizes[roots]).astype(np.int64)

    def blind(self, chosen: Indices) -> Population:
        roots = self._roots[chosen]
        sites = np.where(self._rng.random(len(roots)) < _AT_THE_ROOT, roots, self._inside(roots))
        donors, which = self._pieces(len(roots)), self._edits.blind.draw(self._rng, len(roots))
        hoisted = (self._rng.random(len(roots)) < _HOISTED) & (self._sizes[sites] > 1)
        donors[hoisted], which[hoisted] = self._inside(sites)[hoisted], 0
        return self._edited(self._edits.blind, roots, sites, donors, which)

    def guided(self, chosen: Indices, fitted: Fitted, room: Indices) -> Population:
        """`fitted` are the chosen parents, and `room` is how many nodes each may gain."""
        terms, rng = packing.subtrees(self._pool.packed, self._sizes, self._terms), self._rng
        screen = Screen(self._tuner.outputs(Population.from_bytecode(*terms)))
        growths, edits = self._sizes[self._terms] + 3, []
        for parent, root in enumerate(self._roots[chosen]):
            gains, sites, by_factor = self._screened(screen, fitted, parent)
            growth = growths + 2 * by_factor[:, None]
            # Some parents look for the most gain, and some for the most in each node.
            worth = -np.log1p(-gains.clip(max=0.999999)) / growth ** rng.random()
            worth[growth > room[parent]] = 0
            for site in worth.max(axis=1).argsort()[-_BEST_SITES:]:
                if worth[site].max() > 0:
                    term = self._terms[worth[site].argmax()]
                    edits.append((root, root - sites[site], term, by_factor[site]))
        roots, sites, donors, by_factor = np.array(edits, np.int64).reshape(-1, 4).T
        which = self._edits.guided.draw(rng, len(roots)) * by_factor
        return self._edited(self._edits.guided, roots, sites, donors, which)

    def _screened(self, screen: Screen, fitted: Fitted, parent: int) -> tuple[Floats, Any, Any]:
        """The gains at a few sites, how far each is before the root, and whether it is a factor."""
        opcodes, _, offsets = fitted.programs.packed
        is_constant = opcodes[offsets[parent] : offsets[parent + 1]] == CONSTANT
        sites = np.sort(self._rng.permutation(np.flatnonzero(~is_constant))[:_SITES])
        by_factor, wanted = self._rng.random(len(sites)) < _BY_FACTOR, is_constant * BY_SHIFT
        wanted[sites] = np.where(by_factor, BY_FACTOR, BY_SHIFT)
        columns = self._tuner.columns(fitted, parent, wanted)
        is_site = np.append([False, False], ~is_constant[wanted > 0])
        # A term that is added at the root has the derivative of the offset.
        factors = np.vstack([columns[:-1][is_site], columns[:1]])
        gains = screen.gains(columns[:-1][~is_site], factors, columns[-1])
        return gains, np.append(len(wanted) - 1 - sites, 0), np.append(by_factor, False)
