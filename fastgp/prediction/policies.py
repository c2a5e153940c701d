"""A stop policy: the rules that a run is held against, at each of some generations."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastgp.files import read_text, save_text
from fastgp.messages import unknown
from fastgp.prediction.traces import FEATURES, RunSet, Trace
from fastgp.rules.lists import RuleList
from fastgp.rules.text import Rule, parse_rules
from fastgp_kernels.bytecode import Floats, Indices

CHECKPOINT = 10  # the paper's
GO_ON, STOP = "yes", "no"
_HEADING = re.compile(r"(?im)^[ \t]*AT[ \t]+(\d{1,9})[ \t]*:")


def stopping_on(rules: Iterable[Rule]) -> RuleList:
    listed = tuple(rules)
    has_default = listed and not listed[-1].conditions
    return RuleList(listed if has_default else (*listed, Rule((), GO_ON)))


class Outcomes(NamedTuple):
    """For each run."""

    success: NDArray[np.bool_]
    evaluations: Floats

    @classmethod
    def of(cls, runs: RunSet, target: float, stops: Indices | int) -> Self:
        """A run ends where it reaches the target loss, or else at its generation in `stops`."""
        reached = (runs.best_losses > target).sum(axis=1)
        ends = np.minimum(stops, runs.last_generation)
        return cls(reached <= ends, runs.spent_by(np.minimum(reached, ends)))

    def rate(self, weights: Floats | None = None) -> float:
        """Successes per evaluation."""
        return float(np.average(self.success, weights=weights)) / float(
            np.average(self.evaluations, weights=weights)
        )


@dataclass(frozen=True)
class StopPolicy:
    """Each list's classes are "yes", to go on, and "no"."""

    checkpoints: Mapping[int, RuleList]

    @classmethod
    def parse(cls, text: str) -> Self:
        """Each list follows a line such as `AT 20:`. One without it is for generation 10."""
        first, *rest = _HEADING.split(text)
        sections = list(zip(map(int, rest[::2]), rest[1::2], strict=True))
        line, checkpoints = 1 + first.count("\n"), dict[int, RuleList]()
        if re.sub("#.*", "", first).strip():
            line, sections = 1, [(CHECKPOINT, first), *sections]
        for generation, body in sections:
            if generation in checkpoints:
                raise ValueError(f"line {line}: generation {generation} already has rules")
            checkpoints[generation] = RuleList(parse_rules(body, FEATURES, line))
            for other in {rule.outcome for rule in checkpoints[generation].rules} - {GO_ON, STOP}:
                raise ValueError(
                    f"the rules from line {line} have an {unknown('class', other, (GO_ON, STOP))}"
                )
            line += body.count("\n")
        return cls(checkpoints)

    @classmethod
    def read(cls, path: str | Path) -> Self:
        try:
            return cls.parse(read_text(path))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    def save(self, path: str | Path) -> None:
        save_text(path, f"{self}\n")

    def __str__(self) -> str:
        lists = [f"AT {at}:\n{rules}" for at, rules in sorted(self.checkpoints.items())]
        return "\n".join(lists) or "# No run is abandoned."

    def stops(self, trace: Trace) -> bool:
        """Whether to abandon a run after the last generation that its trace has."""
        generation = len(trace.rows) - 1
        if generation not in self.checkpoints:
            return False
        return (
            self.checkpoints[generation].predict(RunSet.of([trace]).features(generation)).item()
            == STOP
        )

    def stop_generations(self, runs: RunSet) -> Indices:
        """The generation after which each run would be abandoned, or else the last."""
        stops = np.full(len(runs), runs.last_generation)
        for at, rules in sorted(self.checkpoints.items(), reverse=True):
            if at < runs.last_generation:
                stops[rules.predict(runs.features(at)) == STOP] = at
        return stops

    def replay(self, runs: RunSet, target: float) -> Outcomes:
        return Outcomes.of(runs, target, self.stop_generations(runs))


NO_STOPPING = StopPolicy({})
