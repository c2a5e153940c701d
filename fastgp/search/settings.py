"""The settings of a search. Names are gplearn's where the meaning is the same."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self

from fastgp.grammars.grammar import Grammar
from fastgp.messages import unknown
from fastgp.programs.registry import Primitive

# The share of the first trees that are full; the rest are grown.
INIT_METHODS = {"half and half": 0.5, "full": 1.0, "grow": 0.0}
RANDOM_CODONS = "random codons"
_CHOICES: dict[str, tuple[Any, ...]] = {
    "init_method": (*INIT_METHODS, RANDOM_CODONS),
    "cut_points": ("by class", "by node"),
    "genome": ("tree", "codons"),
    "selection": ("tournament", "roulette"),
    "replacement": ("generational", "steady state"),
    "codon_use": (None, "lazy", "eager"),
}
_NO_LIMIT = 2**31


@dataclass(frozen=True)
class Settings:
    population_size: int = 500
    generations: int = 50
    tournament_size: int = 7
    elites: int = 1
    function_set: Sequence[str | Primitive] = ("add", "sub", "mul", "pdiv")
    grammar: Grammar | str | Path | None = None  # in place of `function_set`
    const_range: tuple[float, float] | None = (-1.0, 1.0)
    init_depth: tuple[int, int] = (2, 6)
    init_method: str = "half and half"
    p_function: float | None = None
    max_depth: int | None = 17
    max_size: int | None = 100
    p_crossover: float = 0.7
    p_subtree_mutation: float = 0.1
    p_hoist_mutation: float = 0.05
    p_point_mutation: float = 0.1
    p_point_replace: float = 0.05
    mutation_depth: int | None = 3
    cut_points: str = "by class"
    parsimony_coefficient: float = 0.0
    stopping_criteria: float | None = None
    max_time: float | None = None
    early_stopping: int | None = None
    selection: str = "tournament"
    replacement: str = "generational"
    genome: str = "tree"
    # For genomes of codons
    init_codons: tuple[int, int] = (15, 25)
    max_codons: int = 1000
    max_wraps: int = 2
    codon_use: str | None = None
    p_bit_flip: float = 0.01
    effective_crossover: bool = False

    @property
    def is_steady(self) -> bool:
        return self.replacement == "steady state"

    @property
    def depth_limit(self) -> int:
        return _NO_LIMIT if self.max_depth is None else self.max_depth

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        known = [field.name for field in fields(cls)]
        for keyword in keywords:
            if keyword not in known:
                raise TypeError(unknown("setting", keyword, known))
        return cls(**keywords)

    def __post_init__(self) -> None:
        check_number(self, "population_size", Integral, 2)
        for name in ("generations", "tournament_size"):
            check_number(self, name, Integral, 1)
        for name in ("max_depth", "mutation_depth"):
            check_number(self, name, Integral, 0, optional=True)
        check_number(self, "elites", Integral, 0)
        if self.elites >= self.population_size:
            raise ValueError(f"population_size must be more than the {self.elites} elites")
        for name in ("max_size", "early_stopping"):
            check_number(self, name, Integral, 1, optional=True)
        for field in fields(self):
            if field.name.startswith("p_"):
                check_number(self, field.name, Real, 0, 1, optional=field.name == "p_function")
        check_number(self, "parsimony_coefficient", Real, 0)
        check_number(self, "stopping_criteria", Real, 0, optional=True)
        check_number(self, "max_time", Real, 0, optional=True)
        self._check_range("init_depth", Integral, 0)
        if self.const_range is not None:
            self._check_range("const_range", Real, -math.inf)
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(unknown(name, getattr(self, name), filter(None, choices)))
        if self.genome == "codons":
            self._check_codons()
        else:
            self._check_trees()

    def _check_codons(self) -> None:
        if self.grammar is None:
            raise ValueError('genome="codons" needs a grammar')
        self._check_range("init_codons", Integral, 0)
        check_number(self, "max_codons", Integral, self.init_codons[1], 10**6)
        check_number(self, "max_wraps", Integral, 0, 1000)

    def _check_trees(self) -> None:
        if self.init_method == RANDOM_CODONS:
            raise ValueError(f'init_method={RANDOM_CODONS!r} needs genome="codons"')
        if isinstance(self.function_set, str) or not len(self.function_set):
            raise ValueError("function_set must be a list of at least one function")
        shares = (
            self.p_crossover,
            self.p_subtree_mutation,
            self.p_hoist_mutation,
            self.p_point_mutation,
        )
        if sum(shares) > 1 + 1e-9:
            raise ValueError(
                "p_crossover, p_subtree_mutation, p_hoist_mutation and p_point_mutation must add "
                f"up to at most 1, but they are {', '.join(map(str, shares))}"
            )

    def _check_range(self, name: str, kind: type, low: float) -> None:
        match getattr(self, name):
            case [a, b] if _within(a, kind, low) and _within(b, kind, a) and math.isfinite(b - a):
                return
        raise ValueError(f"{name} must be a pair (lowest, highest), not {getattr(self, name)!r}")


def check_number(
    settings: object,
    name: str,
    kind: type,
    low: float,
    high: float = math.inf,
    optional: bool = False,
) -> None:
    value: Any = getattr(settings, name)
    if (optional and value is None) or _within(value, kind, low, high):
        return
    span = f"of {low} or more" if high == math.inf else f"from {low} to {high}"
    noun = "whole number" if kind is Integral else "number"
    raise ValueError(f"{name} must be a {noun} {span}, not {value!r}")


def _within(value: Any, kind: Any, low: float, high: float = math.inf) -> bool:
    return isinstance(value, kind) and bool(low <= value <= high)
