"""Finds the purest interval of a numeric attribute, for cAnt-MinerPB."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastgp_kernels.bytecode import Floats, Indices
from fastgp_kernels.jit import helper, subroutine

_TIE = 1e-9  # sums of logarithms that are this close are equal
_LEAST_GAP = 1e-5  # that the C4.5 method cuts in
_WIDEST_LIMIT = 25

Places: TypeAlias = NDArray[np.uint32]  # numba checks a signed index for being negative


class Column(NamedTuple):
    """Scratch space, whose first two arrays hold some rows in order of value."""

    values: Floats
    classes: Places
    is_cut: Indices
    parts: Indices
    counts: Indices  # 3 x classes: a part, its left side, and its left side at the best cut
    x_log_x: Floats  # by count


@helper
def information(counts: Indices, x_log_x: Floats) -> float:
    """The entropy in bits, times the number of rows."""
    rows, total = 0, 0.0
    for count in counts:
        rows, total = rows + count, total + x_log_x[count]
    bits: float = x_log_x[rows] - total
    return bits


@helper
def _mark_cuts(column: Column, rows: int, only_one: bool) -> None:
    values, classes, is_cut = column.values, column.classes, column.is_cut
    block, is_mixed = 0, False  # the present run of equal values
    for i in range(1, rows):
        differs = classes[i] != classes[i - 1]
        if only_one:
            is_cut[i] = values[i] - values[i - 1] > _LEAST_GAP
        elif values[i] != values[i - 1]:
            is_cut[i], block, is_mixed = differs | is_mixed, i, False
        else:
            is_cut[i], is_mixed = False, is_mixed | differs
            is_cut[block] |= differs


@helper
def _best_cut(column: Column, low: int, high: int, least: int, whole: float) -> tuple[int, float]:
    """The cut, or 0, and the information of its two sides."""
    counts, x_log_x, best, lowest = column.counts, column.x_log_x, 0, whole
    for label in range(counts.shape[1]):
        counts[1, label] = 0
    for cut in range(low + 1, high - least + 1):
        counts[1, column.classes[cut - 1]] += 1
        if column.is_cut[cut] and cut - low >= least:
            sides = x_log_x[cut - low] + x_log_x[high - cut]
            for label in range(counts.shape[1]):
                sides -= x_log_x[counts[1, label]] + x_log_x[counts[0, label] - counts[1, label]]
            if sides < lowest - _TIE:
                best, lowest = cut, sides
                for label in range(counts.shape[1]):
                    counts[2, label] = counts[1, label]
    return best, lowest


@helper
def _coding_cost(counts: Indices, rows: int, x_log_x: Floats) -> tuple[int, float]:
    present = 0
    for count in counts:
        present += count > 0
    return present, present * information(counts, x_log_x) / rows


@helper
def _is_worth_it(column: Column, rows: int, left_rows: int, gain: float) -> bool:
    """Fayyad and Irani's test. `gain` is in bits times rows."""
    counts = column.counts
    for label in range(counts.shape[1]):
        counts[1, label] = counts[0, label] - counts[2, label]
    present, whole = _coding_cost(counts[0], rows, column.x_log_x)
    left = _coding_cost(counts[2], left_rows, column.x_log_x)[1]
    right = _coding_cost(counts[1], rows - left_rows, column.x_log_x)[1]
    return gain > math.log2(rows - 1) + math.log2(3.0**present - 2) - whole + left + right


@helper
def _threshold(column: Column, cut: int) -> float:
    below, above = column.values[cut - 1], column.values[cut]
    middle: float = below / 2 + above / 2
    return middle if below <= middle < above else below


@subroutine
def purest_interval(
    column: Column, rows: int, min_cases: int, only_one: bool
) -> tuple[float, float, float]:
    """Its entropy, or -1 if there is none, and its ends: low < value <= high."""
    counts, parts = column.counts, column.parts
    least = max(min_cases, min(_WIDEST_LIMIT, math.ceil(rows / (10 * counts.shape[1]))))
    if rows < 2 * least:
        return -1.0, 0.0, 0.0
    _mark_cuts(column, rows, only_one)
    purest, first, end = math.inf, 0, 0
    low, top, parts[0] = 0, 0, rows  # the ends of the parts that are still to be searched
    while top >= 0:
        high, cut = parts[top], 0
        for label in range(counts.shape[1]):
            counts[0, label] = 0
        for i in range(low, high):
            counts[0, column.classes[i]] += 1
        size, whole = high - low, information(counts[0], column.x_log_x)
        if whole > _TIE and size >= 2 * least and (size == rows or not only_one):
            cut, sides = _best_cut(column, low, high, least, whole)
            if cut and size < rows and not _is_worth_it(column, size, cut - low, whole - sides):
                cut = 0
        if cut:
            top += 1
            parts[top] = cut
        elif size == rows:
            return -1.0, 0.0, 0.0
        else:
            entropy = whole / size
            if entropy < purest - _TIE or (entropy < purest + _TIE and size > end - first):
                purest, first, end = entropy, low, high
            low, top = high, top - 1
    lower = _threshold(column, first) if first else -math.inf
    return purest, lower, _threshold(column, end) if end < rows else math.inf
