"""Remembers programs' totals, so that none is scored twice for the same answer."""

import threading
from collections.abc import Callable

import numpy as np

from fastgp.evaluation.tally import Tally, lowest_before
from fastgp.programs.identity import firsts_of, program_prints
from fastgp.programs.program import Population
from fastgp_kernels.bytecode import Floats

ENTRIES = 1 << 14


class Memory:
    """A program has one place, by its fingerprint, and takes it from whichever was there."""

    def __init__(self) -> None:
        self._prints, self._known = np.zeros((ENTRIES, 2), np.uint64), Tally.new(ENTRIES, 0)
        self._lock = threading.Lock()

    def tally(
        self,
        population: Population,
        bounds: Floats | float,
        tighten: bool,
        score: Callable[..., Tally],
    ) -> Tally:
        """`score(programs, bounds)` is called for those that are new."""
        bounds, prints = np.broadcast_to(bounds, len(population)), program_prints(population)
        places = (prints[:, 0] % ENTRIES).astype(np.int64)
        with self._lock:
            tally, is_known = self._known.take(places), (self._prints[places] == prints).all(axis=1)
        if tighten:  # the kernel will not see the programs that are remembered
            totals = np.where(is_known, tally.complete_totals, np.inf)
            bounds = np.minimum(bounds, lowest_before(totals))
        # Only where the bound of today would end it at the same case.
        is_complete, has_failed = tally.complete_totals < np.inf, ~np.isfinite(tally.totals)
        is_known &= np.where(
            is_complete,
            tally.totals <= bounds,
            (bounds == tally.bounds) | (has_failed & (bounds > tally.bounds)),
        )
        tally.bounds[:] = bounds
        each, firsts = np.arange(len(population)), firsts_of(prints)
        sources = np.where(bounds == bounds[firsts], firsts, each)
        if len(new := np.flatnonzero((sources == each) & ~is_known)):
            programs = population if len(new) == len(population) else population.part(new)
            tally.put(new, score(programs, bounds[new]))
            new = new[np.unique(places[new], return_index=True)[1]]
            with self._lock:
                self._prints[places[new]] = prints[new]
                self._known.put(places[new], tally.take(new))
        return tally.take(sources)
