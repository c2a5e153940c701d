"""Finds which of many terms would help a formula most, and where, without fitting any.

Adding c*u to a subtree changes the output, to first order, by c*u times the derivative by that
subtree. What that could explain, with every other constant free to move as well, is one step of
least squares. For all terms at once it is one product of matrices.
"""

import numpy as np
from numpy.typing import NDArray

from fastgp_kernels.bytecode import Floats

_LEAST_NOVELTY = 1e-5  # in float32, a term that is nearer to the formula's own span is noise


@np.errstate(all="ignore")
def unit_rows(values: Floats) -> Floats:
    """A row that is all 0, or not finite, becomes 0."""
    norms = np.sqrt(np.einsum("ij,ij->i", values, values))
    scaled: Floats = values / norms[:, None]
    scaled[~((norms > 0) & (norms < np.inf))] = 0
    return scaled


def compact(values: Floats) -> NDArray[np.float32]:
    """In float32, without the tiny values whose products would be slow."""
    return np.where(np.abs(values) > 1e-9, values, 0).astype(np.float32)


class Screen:
    def __init__(self, terms: Floats) -> None:
        self._terms = compact(unit_rows(terms)).T
        self._squares = np.square(self._terms)

    def gains(self, own: Floats, sites: Floats, residual: Floats) -> Floats:
        """Sites x terms: the share of the squared residual that each would explain.

        `own` has the derivatives by the formula's constants, and `sites` those by subtrees.
        """
        own = unit_rows(own)
        sizes, directions = np.linalg.eigh(own @ own.T)
        kept = sizes > 1e-11
        basis = (directions[:, kept] / np.sqrt(sizes[kept])).T @ own
        residual = unit_rows((residual - (basis @ residual) @ basis)[None])
        against, factors = compact(np.vstack([residual, basis])), compact(unit_rows(sites))
        stacked = (factors[:, None] * against).reshape(-1, against.shape[1])
        products = np.square(stacked @ self._terms).reshape(len(sites), len(against), -1)
        whole = np.square(factors) @ self._squares
        novel = np.maximum(whole - products[:, 1:].sum(axis=1), 0) + _LEAST_NOVELTY * whole
        gains: Floats = products[:, 0] / (novel + 1e-30)
        return gains
