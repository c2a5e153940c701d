"""What a search reports."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from fastgp.programs.program import Population, Program

StopReason: TypeAlias = Literal[
    "generations",
    "max_evaluations",
    "exact_fit",
    "stopping_criteria",
    "max_time",
    "early_stopping",
    "callback",
    "interrupted",
]


@dataclass(frozen=True, slots=True)
class Generation:
    generation: int  # 0 is the random one
    best: Program  # of the run so far
    best_loss: float  # exact
    mean_size: float
    evaluations: int  # programs scored in this generation
    stopped_early: int  # those of them whose loss is an estimate
    work: int  # nodes x cases that the termination rule called for in this generation
    full_work: int  # nodes x cases without early termination
    seconds: float  # since the search began
    validation_loss: float | None = None  # that of `best`, under early stopping


@dataclass(frozen=True)
class Result:
    history: list[Generation]
    population: Population  # of the last generation
    stop_reason: StopReason

    @property
    def _chosen(self) -> Generation:
        return min(reversed(self.history), key=lambda record: record.validation_loss or 0)

    @property
    def best(self) -> Program:
        """The best program of the whole run. Under early stopping, that is by validation."""
        return self._chosen.best

    @property
    def loss(self) -> float:
        """Its exact loss."""
        return self._chosen.best_loss

    @property
    def validation_loss(self) -> float | None:
        return self._chosen.validation_loss

    @property
    def work(self) -> int:
        return sum(record.work for record in self.history)

    @property
    def full_work(self) -> int:
        return sum(record.full_work for record in self.history)

    def __repr__(self) -> str:
        return f"<Result after {len(self.history)} generations: loss {self.loss:g}, {self.best}>"
