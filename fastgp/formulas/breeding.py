"""Children of formulas: by chance, by screening terms, and by taking things out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastgp.formulas.algebra import simplified
from fastgp.formulas.edits import Edits, Templates, spliced, values_for
from fastgp.formulas.screening import Screen, unit_rows
from fastgp.formulas.tuning import Fitted, Tuner
from fastgp.programs import packing
from fastgp.programs.program import Population
from fastgp_kernels.bytecode import CONSTANT, VARIABLE, Floats, Indices, Packed
from fastgp_kernels.gradients import BY_FACTOR, BY_SHIFT

import os
P = dict(TERMS=192, SITES=5, KEEP=3, GUIDED=12, BLIND=400, BP=1.5, GP=0.0, K=3, PRUNE=3, PAT=25, GAIN=0.05, KAPPA=3.0, ROWS=1024, IT=6, FLOOR=3e-4, SIZE=64, HOIST=.15)
P.update({k: float(v) if '.' in v else int(v) for k, v in (i.split('=') for i in os.environ.get('P', '').split())})
_MOST_COLUMNS, _LARGEST_TERM = 32, 11


class Nursery:
    """One generation's parents, laid out with the columns and new terms that can be grafted in."""

    def __init__(self, parents: Population, tuner: Tuner, edits: Edits, rng: np.random.Generator) -> None:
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
        for count in (P["TERMS"] // 2, P["TERMS"] // 2):
            sites, donors = self._pieces(count), self._pieces(count, 0.8)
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
        self, templates: Templates, roots: Indices, sites: Indices, donors: Indices, which: Any = None
    ) -> Population:
        which = templates.draw(self._rng, len(roots)) if which is None else which
        values = values_for(self._spans[sites], self._spans[donors], self._rng)
        return spliced(self._pool, self._sizes, templates, [which, roots, sites, donors], values)

    def _inside(self, roots: Indices) -> Indices:
        return roots - (self._rng.random(len(roots)) * self._sizes[roots]).astype(np.int64)

    def blind(self, chosen: Indices) -> Population:
        roots = self._roots[chosen]
        sites = np.where(self._rng.random(len(roots)) < 0.15, roots, self._inside(roots))
        donors, which = self._pieces(len(roots)), self._edits.blind.draw(self._rng, len(roots))
        hoisted = (self._rng.random(len(roots)) < P["HOIST"]) & (self._sizes[sites] > 1)
        donors[hoisted], which[hoisted] = self._inside(sites)[hoisted], 0
        return self._edited(self._edits.blind, roots, sites, donors, which)

    def guided(self, chosen: Indices, fitted: Fitted, room: Indices) -> Population:
        """`fitted` are the chosen parents, and `room` is how many nodes each may gain."""
        ends, rng = self._terms[:, None] + 1, self._rng
        terms = packing.assemble(self._pool.packed, ends - self._sizes[ends - 1], ends)
        screen = Screen(self._tuner.outputs(Population.from_bytecode(*terms)))
        opcodes, _, offsets = fitted.programs.packed
        wanted, growths = np.where(opcodes == CONSTANT, BY_SHIFT, 0), self._sizes[self._terms] + 3
        edits = []
        for parent, root in enumerate(self._roots[chosen]):
            nodes = slice(*offsets[parent : parent + 2])
            (others,) = np.nonzero(wanted[nodes] == 0)
            sites = np.sort(rng.permutation(others)[: P["SITES"] - 1])
            by_factor = rng.random(len(sites)) < 0.6
            wanted[nodes][sites] = np.where(by_factor, BY_FACTOR, BY_SHIFT)
            columns = self._tuner.columns(fitted, parent, wanted)
            is_site = np.r_[False, False, opcodes[nodes][wanted[nodes] > 0] != CONSTANT]
            sites = np.append(sites + root + 1 - self._sizes[root], root)
            by_factor = np.append(by_factor, False)
            factors = np.vstack([columns[:-1][is_site], columns[:1]])
            gains = screen.gains(columns[:-1][~is_site], factors, columns[-1])
            growth = growths + 2 * by_factor[:, None]
            worth = -np.log1p(-gains.clip(max=0.999999)) / growth ** rng.random() * (growth <= room[parent])
            best = worth.argmax(axis=1)
            for site in worth.max(axis=1).argsort()[-P["KEEP"] :]:
                if worth[site, best[site]] > 0:
                    edits.append((root, sites[site], self._terms[best[site]], by_factor[site]))
        roots, sites, donors, by_factor = np.array(edits, np.int64).reshape(-1, 4).T
        factors = self._edits.guided._replace(ends=self._edits.guided.ends - self._edits.guided.ends[0])
        return self._edited(self._edits.guided, roots, sites, donors, factors.draw(rng, len(roots)) * by_factor)


@np.errstate(all="ignore")
def pruned(fitted: Fitted, rng: np.random.Generator) -> Population:
    """Each parent with a constant that matters little set to 0 or 1, in a few ways."""
    opcodes, operands, offsets = fitted.programs.packed
    (nodes,) = np.nonzero(opcodes == CONSTANT)
    nodes, values = nodes.repeat(2), np.tile([0.0, 1.0], len(nodes))
    costs = np.square(operands[nodes] - values) / fitted.variances[nodes]
    parents = offsets.searchsorted(nodes, side="right") - 1
    costs = (costs + 1e-3 * fitted.totals[parents]) * np.exp(rng.normal(size=len(nodes)))
    order = np.lexsort((costs, parents))
    order = order[np.arange(len(order)) - parents.searchsorted(parents) < P["PRUNE"]]
    children = packing.take(fitted.programs.packed, parents[order])
    changed = children.operands.copy()
    changed[children.offsets[:-1] + nodes[order] - offsets[parents[order]]] = values[order]
    return Population.from_bytecode(children.opcodes, changed, children.offsets)
