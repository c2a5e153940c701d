"""Scores rate equations by simulating them, with one Euler step a case."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastgp.evaluation.layout import BlockedTable
from fastgp.evaluation.losses import Loss
from fastgp.evaluation.matching import Interface
from fastgp.evaluation.scheduling import Headroom, run_kernel
from fastgp.evaluation.scoring import Scorer
from fastgp.evaluation.tally import Tally
from fastgp.programs import packing
from fastgp.programs.program import Population
from fastgp_kernels.bytecode import Floats, Packed
from fastgp_kernels.case_errors import CASE_ERRORS
from fastgp_kernels.dynamics import NODES_PER_STATE, Dynamics, score_dynamics, split
from fastgp_kernels.interpreter import interpreter
from fastgp_kernels.machines import SCALAR


@dataclass(frozen=True)
class System:
    """Series have a value for each step: drivers at its start, and observations at its end."""

    drivers: dict[str, Floats]
    observations: dict[str, Floats]  # of some states
    start: dict[str, float]  # of every state, with those whose rates are known last
    known_rates: str  # formulas, separated by semicolons
    time_step: float

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.drivers, *self.start)


class _AsText:
    """The primitives, for a case error to write itself out as a formula."""

    def __getattr__(self, name: str) -> Callable[..., str]:
        return lambda *arguments: f"{name}({', '.join(map(str, arguments))})"


def _error_formula(system: System, loss: Loss) -> str:
    """The mean error of the observed states, over the kernel's scratch columns."""
    states = {name: f"x{2 * index}" for index, name in enumerate(system.start)}
    errors = [
        CASE_ERRORS[loss.case_error](_AsText(), states.pop(name), f"x{2 * index}")
        for index, name in enumerate(system.observations, len(states))
    ]
    # A state that is not observed adds 0, or NaN once it has blown up.
    terms = " + ".join([*errors, *(f"0*{hidden}" for hidden in states.values())])
    return f"({terms})*{1 / len(errors)}"


class DynamicScorer(Scorer):
    cost_of_a_block = 10

    def __init__(self, system: System, loss: Loss, weights: Floats | None, threads: int) -> None:
        self.system = system
        observations = np.array(list(system.observations.values()))
        steps = observations.shape[1]
        drivers = np.reshape(list(system.drivers.values()), (len(system.drivers), steps))
        table = BlockedTable(drivers.T, np.dtype(np.float64))
        self._known = Population([system.known_rates] if system.known_rates else [], system.names)
        interface = Interface(
            len(system.names), system.names, len(system.start) - self._known.needs.outputs
        )
        # The error program's output is the error itself, so it is summed as it is.
        as_it_is = replace(loss, case_error="absolute")
        super().__init__(interface, table, np.zeros(steps), weights, as_it_is, threads)
        self._error = Population([_error_formula(system, loss)])
        self._observations = np.pad(observations, ((0, 0), (0, table.padded_rows - steps)))

    def simulate(self, model: Population) -> Floats:
        """One model's states x steps. They are NaN from the step at which it blows up."""
        trajectory = np.full((len(self.system.start), self.table.padded_rows), np.nan)
        tally = Tally.new(1, np.inf)
        self._run(model, (False, *tally), trajectory)
        if not np.isfinite(tally.totals[0]):
            trajectory[:, tally.cases[0] - 1 :] = np.nan
        return trajectory[:, : self.rows]

    def _run(
        self, population: Population, progress: tuple[Any, ...], trajectory: Floats | None = None
    ) -> None:
        models, states = self._with_known_rates(population), len(self.system.start)
        first_result = 2 * (states + len(self._observations))
        details = Dynamics(
            self._split(models, first_result),
            self._error.packed,
            interpreter(SCALAR).address,
            np.array(list(self.system.start.values()), np.float64),
            self._observations,
            np.empty((0, 0)) if trajectory is None else trajectory,
        )
        largest = int(models.sizes.max(initial=0))
        headroom = Headroom(
            nodes=2 * largest + NODES_PER_STATE * states + int(self._error.sizes[0]),
            scratch=(first_result + largest) * self.table.block_rows,
        )
        arguments = self.table.describe(tiled=False), self.targets, details, *progress
        work = self.cost_of_a_block * self.targets.rows
        run_kernel(score_dynamics, models, work, self.threads, arguments, headroom)

    def _with_known_rates(self, population: Population) -> Population:
        if not len(self._known) or not len(population):
            return population
        pool = packing.concatenate(population.packed, self._known.packed)
        runs = np.stack([np.arange(len(population)), np.full(len(population), len(population))], 1)
        return Population.from_bytecode(
            *packing.assemble(pool, pool.offsets[runs], pool.offsets[runs + 1])
        )

    def _split(self, models: Population, first_result: int) -> Packed:
        nodes, states = len(models.packed.opcodes), len(self.system.start)
        room = 3 * nodes + NODES_PER_STATE * states * len(models)
        parts = packing.empty(room, 2 * len(models))
        split(
            models.packed,
            models.shapes().sizes,
            len(self.system.drivers),
            states,
            first_result,
            self.system.time_step,
            np.zeros(nodes + 1, np.int64),
            np.zeros(nodes, np.int64),
            np.zeros(nodes, np.bool_),
            parts,
        )
        return packing.frozen(parts)
