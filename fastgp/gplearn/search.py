"""gplearn's search, as a configuration of the one generation loop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit

from fastgp.evaluation.matching import Interface
from fastgp.evaluation.scoring import Scores
from fastgp.evaluation.termination import rule_named
from fastgp.gplearn.fitness import Fitness
from fastgp.gplearn.functions import Function, library_of
from fastgp.gplearn.generations import Members, ancestry_of
from fastgp.gplearn.programs import Sample, evaluator_for
from fastgp.hosts.library import Tokens
from fastgp.programs import packing
from fastgp.programs.composites import define
from fastgp.programs.registry import Primitive, registry
from fastgp.search.breeding import TreeBreeder
from fastgp.search.cohorts import Brood, Cohort
from fastgp.search.loop import Loop
from fastgp.search.settings import Settings
from fastgp_kernels.bytecode import FIRST_PRIMITIVE, Floats, Packed

SIGMOID = Function(expit, "sig", 1)
_OUTPUTS_AT_ONCE = 1 << 19  # so that a metric reads them from the cache


@dataclass(frozen=True)
class Task:
    X: Floats
    y: Floats
    weights: Floats | None
    functions: tuple[Function, ...]
    metric: Fitness
    transformer: Function | None
    max_samples: float
    parsimony_coefficient: float | Literal["auto"]
    termination: str
    n_jobs: int | None


def placeholders(functions: tuple[Function, ...]) -> list[Primitive]:
    """What the breeder builds trees of. Each is swapped for its function before it is run."""
    return [
        define(f"_node_{index}_{f.arity}", "nan", tuple(f"a{i}" for i in range(f.arity)))
        for index, f in enumerate(functions)
    ]


class Evolution(Loop):
    """A loss is the raw fitness, negated if greater is better."""

    breeder: TreeBreeder

    def __init__(self, task: Task, settings: Settings, rng: np.random.Generator) -> None:
        rows, columns = task.X.shape
        super().__init__(Interface(columns, None), rows, settings, rng)
        self.task, self._in_sample = task, int(task.max_samples * rows)
        is_fused = task.metric.loss and task.transformer in (None, SIGMOID)
        self._is_fused = bool(is_fused) and self._in_sample == rows
        if rule_named(task.termination) and not self._is_fused:
            raise ValueError("early termination needs a built-in error metric, and max_samples=1")
        options: dict[str, Any] = {"loss": task.metric.loss or "mae", "n_jobs": task.n_jobs}
        self._evaluator = evaluator_for(
            task.functions, task.X, task.y, sample_weight=task.weights, **options
        )
        opcodes = [entry.opcode for entry in placeholders(task.functions)]
        self._symbols = np.arange(max(opcodes) + 1, dtype=np.int32)
        self._symbols[opcodes] = library_of(task.functions)[1]
        self._sample = Sample(np.packbits(np.ones(rows, np.bool_)), rows)

    def score(self, brood: Brood) -> Scores:
        programs = brood.programs
        opcodes, operands, offsets = programs.packed
        arities = registry.definitions.arities.take(opcodes)
        operands = np.where(opcodes >= FIRST_PRIMITIVE, arities, operands)
        tokens, count = Packed(self._symbols.take(opcodes), operands, offsets), len(programs)
        self._out_of_bag, self._shifts, scores = np.full(count, np.nan), np.zeros(count, int), None
        if self._is_fused:
            # A new bound each time, so that the best of every generation is exact.
            losses, scores = self._evaluator.losses(
                Tokens(tokens), rule_named(self.task.termination)
            )
        else:
            losses = np.fmin(-self.task.metric.sign * self._measure(tokens), np.inf)
        scores = scores or Scores(losses, np.full(count, self.rows), np.ones(count, np.bool_))
        self._exact = scores.exact
        return scores

    def _measure(self, tokens: Packed) -> Floats:
        task, raw = self.task, np.empty(len(self._shifts))
        weights = np.ones(self.rows) if task.weights is None else task.weights
        masks = self._draw_samples() if self._in_sample < self.rows else None
        for part in np.array_split(
            np.arange(len(raw)), min(len(raw), 1 + len(raw) * self.rows // _OUTPUTS_AT_ONCE)
        ):
            outputs = self._evaluator.outputs(Tokens(packing.take(tokens, part))).values
            if task.transformer:
                outputs = np.array(list(map(task.transformer, outputs)))
            used = weights if masks is None else weights * masks(part)
            raw[part] = task.metric.of_many(task.y, outputs, used)
            if masks:
                self._out_of_bag[part] = task.metric.of_many(task.y, outputs, weights - used)
        return raw

    def _draw_samples(self) -> Callable[[Any], Any]:
        """Rotations of one random choice are each uniform, and cost nothing to draw."""
        chosen = self.rng.permutation(self.rows) < self._in_sample
        self._sample = Sample(np.packbits(chosen), self.rows)
        self._shifts = self.rng.integers(self.rows, size=len(self._shifts))
        rotations = sliding_window_view(np.tile(chosen, 2), self.rows)
        return lambda programs: rotations[self._shifts[programs]]

    @np.errstate(all="ignore")
    def fitness(self, cohort: Cohort) -> Floats:
        losses, sizes, price = cohort.losses, cohort.sizes, self.task.parsimony_coefficient
        if price == "auto":
            finite = np.isfinite(losses)
            raw, lengths = -self.task.metric.sign * losses[finite], sizes[finite]
            price = np.cov(lengths, raw)[0, 1] / lengths.var() if len(set(lengths)) > 1 else 0
        fitness: Floats = losses + (price if np.isfinite(price) else 0) * sizes
        return fitness

    def members(self, feature_names: Any) -> Members:
        """The generation of the last record."""
        cohort, lineage, sign = self.cohort, self.breeder.lineage, -self.task.metric.sign
        assert cohort
        constants = [None] * (self.settings.const_range is not None)
        redrawn = np.zeros(len(cohort.genomes.opcodes), np.int32)
        redrawn[lineage.redrawn if lineage else []] = 1
        fitness = sign * cohort.losses, sign * self.fitness(cohort), self._out_of_bag
        return Members(
            [*range(self.task.X.shape[1]), *constants, *self.task.functions],
            feature_names,
            cohort.genomes,
            packing.frozen(cohort.genomes._replace(opcodes=redrawn)),
            np.column_stack([*fitness, self._exact, self._shifts]),
            ancestry_of(lineage) if lineage else None,
            self._sample,
        )
