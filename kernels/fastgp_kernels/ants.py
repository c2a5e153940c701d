"""One ant of cAnt-MinerPB, which builds a whole list of rules.

Vertex 0 is the start. A term is a vertex and an interval, low < value <= high, which a missing
value is never in. A nominal attribute's values are whole numbers.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgp_kernels.bytecode import Floats, Indices
from fastgp_kernels.discretisation import Column, Places, information, purest_interval
from fastgp_kernels.jit import helper, kernel, subroutine

RULE_QUALITIES = ("sensitivity-specificity", "laplace", "m-estimate")
_M = 22.466
_NONE = -1


class Training(NamedTuple):
    values: Floats  # attributes x rows
    classes: Places
    order: Places  # attributes x rows, by value, with the missing ones last
    known: Indices  # by attribute: how many are not missing
    attributes: Indices  # by vertex
    nominal_values: Indices  # by vertex, or -1 for a numeric attribute
    min_cases: int
    may_stay: int  # the list ends with fewer uncovered rows than this
    only_one_cut: bool
    prunes_greedily: bool
    quality: int


class Trails(NamedTuple):
    """The edges from a vertex are all alike at a rule position until one of them is rewarded."""

    rows: Indices  # rule positions x vertices: the row of `pheromone`, or 0 if they are alike
    pheromone: Floats  # of the edge to each vertex


class Scratch(NamedTuple):
    column: Column
    rest: Places  # the rows that are not yet covered
    order: Places  # as in `Training`, of those rows
    known: Indices
    is_covered: NDArray[np.bool_]  # by row, by the rule being built
    counts: Indices  # 3 x classes: those rows, those that the rule covers, and a trial's
    weights: Floats  # by vertex: its heuristic, or a bound on that, or 0 once it is barred
    # 2 x 3 x vertices: a condition's entropy (NaN until it is needed), low and high. They are those
    # on all rows, which every ant shares, and then those on the rest.
    conditions: Floats
    random_state: NDArray[np.uint64]


class Rules(NamedTuple):
    vertices: Indices  # by term
    intervals: Floats  # terms x 2
    ends: Indices  # by rule: where its terms end
    outcomes: Indices  # rules x its class, the rows that it is the first match of, and its errors


@helper
def _uniform(state: NDArray[np.uint64]) -> float:
    """SplitMix64, since the number of draws that an ant needs is not known beforehand."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((z ^ (z >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@helper
def _majority(counts: Indices, present: int, state: NDArray[np.uint64]) -> int:
    best, tied = 0, 0
    for label in range(len(counts)):
        if counts[label] >= counts[best]:
            tied = tied + 1 if counts[label] == counts[best] else 1
            best = label if tied == 1 or _uniform(state) * tied < 1 else best
    return present if present != _NONE and counts[present] == counts[best] else best


@subroutine
def _condition(
    data: Training, work: Scratch, vertex: int, on_the_rest: np.bool_
) -> tuple[float, float, float]:
    """As `purest_interval`, on the rest or else on the rows that the rule being built covers."""
    attribute, column, rows = data.attributes[vertex], work.column, 0
    values, code = data.values[attribute], data.nominal_values[vertex]
    for row in work.order[attribute, : work.known[attribute]]:
        at = np.uint64(rows)
        column.values[at], column.classes[at] = values[row], data.classes[row]
        rows += (on_the_rest | work.is_covered[row]) & ((code < 0) | (values[row] == code))
    if code < 0:
        return purest_interval(column, rows, data.min_cases, data.only_one_cut)
    counts = column.counts[0]
    counts[:] = 0
    for label in column.classes[:rows]:
        counts[label] += 1
    return information(counts, column.x_log_x) / rows if rows else -1.0, code - 0.5, float(code)


@subroutine
def _cover(
    data: Training, rest: Places, rules: Rules, first: int, end: int, skipped: int,
    is_covered: NDArray[np.bool_], counts: Indices,
) -> int:  # fmt: skip
    """Mark and count the rows that meet the terms from `first` to `end`, but for `skipped`."""
    for row in rest:
        is_covered[row] = True
    for term in range(first, end):
        values = data.values[data.attributes[rules.vertices[term]]]
        low, high = rules.intervals[term, 0], rules.intervals[term, 1]
        for row in rest[: len(rest) * (term != skipped)]:
            is_covered[row] &= (low < values[row]) & (values[row] <= high)
    counts[:], total = 0, 0
    for row in rest:
        counts[data.classes[row]] += is_covered[row]
        total += is_covered[row]
    return total


@helper
def _quality(data: Training, work: Scratch, rest: int, covered: int, label: int) -> float:
    right, positive = work.counts[2, label], work.counts[0, label]
    quality: float = 0.0
    if data.quality == 1:
        quality = (right + 1) / (covered + work.counts.shape[1])
    elif data.quality == 2:
        quality = (right + _M * positive / rest) / (covered + _M)
    elif 0 < positive < rest:
        quality = right * (rest - positive - covered + right) / (positive * (rest - positive))
    return quality


@helper
def _draw(weights: Floats, pheromone: Floats, state: NDArray[np.uint64]) -> int:
    total, chosen = 0.0, _NONE
    for vertex in range(len(weights)):
        total += weights[vertex] * pheromone[vertex]
    left = total * _uniform(state)
    for vertex in range(len(weights)):
        if weights[vertex] > 0 and left >= 0:
            chosen, left = vertex, left - weights[vertex] * pheromone[vertex]
    return chosen


@helper
def _grow(
    data: Training,
    trails: Trails,
    work: Scratch,
    rest: Places,
    rules: Rules,
    rule: int,
    first: int,
) -> int:
    """Returns the end of the rule's terms.

    Few heuristics are ever needed. A vertex is drawn as if its own were the highest possible, and
    only then is it worked out and accepted in proportion, which gives the same chances.
    """
    facts, weights = work.conditions[min(rule, 1)], work.weights
    covered = _cover(data, rest, rules, 0, 0, _NONE, work.is_covered, work.counts[0])
    impurity, most = information(work.counts[0], work.column.x_log_x), math.log2(len(work.counts.T))
    weights[1:], work.conditions[1, 0, :] = most, np.nan
    end, here = first, 0
    while covered > data.min_cases and impurity > 0:
        for vertex in range(len(weights) if covered < 2 * data.min_cases else 0):
            weights[vertex] *= data.nominal_values[vertex] >= 0
        row = trails.rows[rule, here] if rule < len(trails.rows) else 0
        vertex = _draw(weights, trails.pheromone[row], work.random_state)
        if vertex == _NONE:
            break
        if math.isnan(facts[0, vertex]):
            found = _condition(data, work, vertex, np.bool_(True))
            facts[0, vertex], facts[1, vertex], facts[2, vertex] = found
        entropy, low, high = facts[0, vertex], facts[1, vertex], facts[2, vertex]
        bound, weights[vertex] = weights[vertex], max(0, most - entropy) * (entropy >= 0)
        if bound * _uniform(work.random_state) >= weights[vertex]:
            continue
        weights[vertex] = 0
        if end > first:
            entropy, low, high = _condition(data, work, vertex, np.bool_(False))
        if entropy < 0:
            continue
        rules.vertices[end], rules.intervals[end, 0], rules.intervals[end, 1] = vertex, low, high
        left = _cover(data, rest, rules, first, end + 1, _NONE, work.is_covered, work.counts[1])
        if not data.min_cases <= left < covered:
            _cover(data, rest, rules, first, end, _NONE, work.is_covered, work.counts[1])
            continue
        end, here, covered = end + 1, vertex, left
        impurity = information(work.counts[1], work.column.x_log_x)
        for other in range(len(weights)):
            weights[other] *= data.attributes[other] != data.attributes[vertex]
    return end


@helper
def _prune(
    data: Training, work: Scratch, rest: Places, rules: Rules, first: int, end: int
) -> tuple[int, int]:
    """Returns the end of the terms that are left, and the class."""
    quality, label, candidates = -1.0, _NONE, range(end, end + 1)  # first, the rule as it is
    while True:
        dropped, best_label = _NONE, label
        for term in candidates:
            covered = _cover(data, rest, rules, first, end, term, work.is_covered, work.counts[2])
            tried = _majority(work.counts[2], label, work.random_state)
            if _quality(data, work, len(rest), covered, tried) >= quality:
                quality = _quality(data, work, len(rest), covered, tried)
                dropped, best_label = term, tried
        for term in range(end if dropped == _NONE else dropped, end - 1):
            rules.vertices[term] = rules.vertices[term + 1]
            rules.intervals[term, 0] = rules.intervals[term + 1, 0]
            rules.intervals[term, 1] = rules.intervals[term + 1, 1]
        end, label = end - (_NONE < dropped < end), best_label
        if dropped == _NONE or end - first < 2:
            return end, label
        candidates = range(first if data.prunes_greedily else end - 1, end)


@helper
def _without(rows: Places, is_covered: NDArray[np.bool_], out: Places) -> int:
    count = 0
    for row in rows:
        out[np.uint64(count)] = row
        count += not is_covered[row]
    return count


@kernel
def build_list(data: Training, trails: Trails, work: Scratch, rules: Rules) -> int:
    """Returns the number of rules. The last has no terms, and covers no row if none is left."""
    left, rule, first = len(data.classes), 0, 0
    for row in range(left):
        work.rest[row] = row
    for attribute in range(len(data.known)):
        work.known[attribute] = data.known[attribute]
        for i in range(left):
            work.order[attribute, i] = data.order[attribute, i]
    while True:
        rest, end = work.rest[:left], first
        if left >= max(1, data.may_stay):
            end = _grow(data, trails, work, rest, rules, rule, first)
        end, label = _prune(data, work, rest, rules, first, end)
        covered = _cover(data, rest, rules, first, end, _NONE, work.is_covered, work.counts[1])
        rules.outcomes[rule, 0], rules.outcomes[rule, 1] = label, covered
        rules.outcomes[rule, 2], rules.ends[rule] = covered - work.counts[1, label], end
        if end == first:
            return rule + 1
        for attribute in range(len(data.known)):
            order = work.order[attribute]
            work.known[attribute] = _without(order[: work.known[attribute]], work.is_covered, order)
        left, rule, first = _without(rest, work.is_covered, work.rest), rule + 1, end
