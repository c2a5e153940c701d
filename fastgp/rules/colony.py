"""cAnt-MinerPB (Otero, Freitas and Johnson, 2013), whose ants each build a whole list."""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from fastgp.messages import unknown
from fastgp.rules.columns import Columns, as_numbers, as_words, is_numeric
from fastgp.rules.lists import RuleList
from fastgp.rules.pheromone import Pheromone
from fastgp.rules.text import Condition, Rule
from fastgp_kernels import ants
from fastgp_kernels.bytecode import Indices
from fastgp_kernels.discretisation import Column
from fastgp_kernels.jit import direct

MAX_VERTICES = 10_000
_build_list = direct(ants.build_list)
_CHOICES = {
    "discretisation": ("mdl", "c4.5"),
    "pruning": ("backtrack", "greedy"),
    "rule_quality": ants.RULE_QUALITIES,
    "list_quality": ("pessimistic", "accuracy"),
}


@dataclass(kw_only=True, eq=False, repr=False)
class ColonySettings:
    n_ants: int = 5
    max_iter: int = 500
    min_cases: int = 10
    evaporation: float = 0.9  # the share of pheromone that is kept
    uncovered_share: float = 0.01
    stagnation: int = 40
    discretisation: str = "mdl"
    pruning: str = "backtrack"
    rule_quality: str = "sensitivity-specificity"
    list_quality: str = "pessimistic"


def _check(settings: ColonySettings) -> None:
    for name in ("n_ants", "max_iter", "min_cases", "stagnation"):
        if not (isinstance(value := getattr(settings, name), Integral) and int(value) > 0):
            raise ValueError(f"{name} must be a whole number of 1 or more, not {value!r}")
    for name in ("evaporation", "uncovered_share"):
        if not 0 <= getattr(settings, name) < 1:
            raise ValueError(f"{name} must be at least 0 and below 1")
    for name, choices in _CHOICES.items():
        if getattr(settings, name) not in choices:
            raise ValueError(unknown(name, getattr(settings, name), choices))


def expected_errors(rows: int, errors: int) -> float:
    """C4.5's upper bound, at a confidence of 0.25."""
    if not errors:
        return rows and rows * (1 - 0.25 ** (1 / rows))
    if errors + 0.5 >= rows:
        return errors + 0.67 * (rows - errors)
    g, w = errors + 0.5, 0.6925**2
    return rows * (g + w / 2 + math.sqrt(w * (g * (1 - g / rows) + w / 4))) / (rows + w)


class _Found(NamedTuple):
    rank: tuple[float, int, int]  # quality, and minus the numbers of rules and of terms
    rules: ants.Rules


class Colony:
    """`classes` has each row's place in `outcomes`."""

    def __init__(
        self,
        columns: Columns,
        classes: Indices,
        outcomes: Sequence[str],
        settings: ColonySettings,
        seed: int,
        nominal: Container[str] = (),
    ) -> None:
        _check(settings)
        self.settings, self._outcomes, self.iterations = settings, outcomes, 0
        self._vertices: list[tuple[str, str | None]] = [("", None)]
        encoded = [self._encoded(*item, item[0] in nominal) for item in columns.items()]
        values, codes = np.array([e[0] for e in encoded]), [[-1], *(e[1] for e in encoded)]
        self._data = ants.Training(
            values,
            classes.astype(np.uint32),
            values.argsort(axis=1).astype(np.uint32),
            (~np.isnan(values)).sum(axis=1),
            np.repeat(np.arange(-1, len(values)), list(map(len, codes))),
            np.concatenate(codes),
            int(settings.min_cases),
            math.floor(settings.uncovered_share * len(classes) + 0.5),
            settings.discretisation == "c4.5",
            settings.pruning == "greedy",
            ants.RULE_QUALITIES.index(settings.rule_quality),
        )
        self._allocate(len(values), len(classes), seed)

    def _encoded(self, name: str, column: Any, is_nominal: bool) -> tuple[Any, Sequence[int]]:
        """Its values as numbers, and the nominal value of each of its vertices."""
        if not is_nominal and is_numeric(column):
            self._vertices.append((name, None))
            return as_numbers(column, name), [-1]
        words = as_words(column)
        codes = {word: code for code, word in enumerate(sorted(set(words) - {None}))}
        self._vertices += [(name, word) for word in codes]
        if len(self._vertices) > MAX_VERTICES:
            raise ValueError(
                f"there can be {MAX_VERTICES:,} nominal values, and {name!r} has {len(codes):,}"
            )
        return [float(codes.get(word, np.nan)) for word in words], np.arange(len(codes)).tolist()

    def _allocate(self, attributes: int, rows: int, seed: int) -> None:
        def integers(*shape: int) -> Indices:
            return np.zeros(shape, np.int64)

        counts, vertices, classes = np.arange(rows + 1), len(self._vertices), len(self._outcomes)
        x_log_x = xlogy(counts, counts) / math.log(2)
        self._work = ants.Scratch(
            Column(
                np.empty(rows),
                np.empty(rows, np.uint32),
                integers(rows),
                integers(rows),
                integers(3, classes),
                x_log_x,
            ),
            np.empty(rows, np.uint32),
            np.empty((attributes, rows), np.uint32),
            integers(attributes),
            np.empty(rows, np.bool_),
            integers(3, classes),
            np.zeros(vertices),
            np.full((2, 3, vertices), np.nan),
            np.array([seed], np.uint64),
        )
        rules = rows // self._data.min_cases + 2
        terms = rules * attributes
        self._rules = ants.Rules(
            integers(terms), np.empty((terms, 2)), integers(rules), integers(rules, 3)
        )

    def _send_ant(self, pheromone: Pheromone) -> _Found:
        count = _build_list(self._data, pheromone.trails, self._work, self._rules)
        vertices, intervals, ends, outcomes = self._rules
        terms, is_plain = int(ends[count - 1]), self.settings.list_quality == "accuracy"
        errors = math.fsum(
            wrong if is_plain else expected_errors(rows, wrong)
            for _, rows, wrong in outcomes[:count].tolist()
        )
        parts = vertices[:terms], intervals[:terms], ends[:count], outcomes[:count]
        rank = 1 - errors / len(self._data.classes), -count, -terms
        return _Found(rank, ants.Rules._make(part.copy() for part in parts))

    def search(self) -> RuleList:
        settings, best, level, was_reset = self.settings, None, 0, False
        pheromone = Pheromone(len(self._vertices), settings.evaporation)
        while self.iterations < settings.max_iter:
            self.iterations += 1
            found = max(
                (self._send_ant(pheromone) for _ in range(settings.n_ants)), key=lambda f: f.rank
            )
            if best is None or found.rank > best.rank:
                best, level = found, 0
                pheromone.set_bounds(found.rank[0])
            else:
                level += found.rank == best.rank
            paths = np.split(found.rules.vertices, found.rules.ends[:-1])
            pheromone.reward([path.tolist() for path in paths], found.rank[0])
            if level > settings.stagnation:
                if was_reset:
                    break
                pheromone.reset()
                level, was_reset = 0, True
        assert best
        return self._as_list(best.rules)

    def _as_list(self, found: ants.Rules) -> RuleList:
        rules, first = [], 0
        for end, (label, rows, _) in zip(found.ends, found.outcomes, strict=True):
            terms = zip(found.vertices[first:end], found.intervals[first:end].tolist(), strict=True)
            conditions = [c for vertex, ends in terms for c in self._conditions(vertex, *ends)]
            label = label if rows else np.bincount(self._data.classes).argmax()
            rules.append(Rule(tuple(conditions), self._outcomes[int(label)]))
            first = end
        return RuleList(tuple(rules))

    def _conditions(self, vertex: int, low: float, high: float) -> list[Condition]:
        name, word = self._vertices[vertex]
        if word is not None:
            return [Condition(name, "=", word)]
        ends = (">", low), ("<=", high)
        return [Condition(name, symbol, end) for symbol, end in ends if math.isfinite(end)]
