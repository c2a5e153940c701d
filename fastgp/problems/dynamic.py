"""Finding the rate equations behind a time series."""

import math
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from datetime import datetime, timedelta
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastgp.evaluation.arrays import as_column
from fastgp.evaluation.dynamics import DynamicScorer, System
from fastgp.evaluation.losses import loss_named
from fastgp.evaluation.scheduling import thread_count
from fastgp.messages import unknown
from fastgp.problems.problem import HELD_OUT_SHARE, Problem, require_float64
from fastgp.programs.names import as_names
from fastgp.programs.program import Population, Program
from fastgp_kernels.bytecode import Floats

_UNEVENNESS = 0.11  # allows for times that were rounded, and for months of 28 to 31 days


class DynamicModel(Problem):
    """`table` is a data frame or a dictionary of columns, with a row for each time.

    `states` gives each state's value at the first row. A column named after a state holds its
    observations, and the others are drivers. The step is the spacing of the `time` column, or
    else 1. `known` gives the rates that are not searched for. A program has one output for each
    of the other states, in order.
    """

    why_in_order = "each step of a dynamic model starts from the one before"

    def __init__(
        self,
        table: Any,
        states: Mapping[str, float],
        time: str | None = None,
        known: Mapping[str, str] | None = None,
        loss: str = "rmse",
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        loss_named(loss)
        if not isinstance(states, Mapping):
            raise TypeError('states must give each one\'s start value, as in {"level": 1.0}')
        self.loss, self.settings, self.states = loss, dict(settings or {}), dict(states)
        self._weights: Floats | None = None
        columns, time_step = _series(table, time)
        for name, value in self.states.items():
            if not math.isfinite(value):
                raise ValueError(f"the start value of {name!r} must be finite, not {value}")
            # As a driver, the column would hand the search the answer.
            for other in columns.keys() - self.states.keys():
                if name not in columns and str(other).strip().casefold() == name.casefold():
                    raise ValueError(f"the state {name!r} is spelt {other!r} in the table")
        if not columns.keys() & self.states.keys():
            raise ValueError(
                f"no state is observed: the table has no column named {' or '.join(self.states)}"
            )
        known = dict(known or {})
        for name in known.keys() - self.states.keys():
            raise ValueError(f"known has an {unknown('state', name, self.states)}")
        if len(known) == len(self.states):
            raise ValueError("every rate is known, so there is nothing to search for")

        order = [*(name for name in self.states if name not in known), *known]
        system = System(
            drivers={name: series[:-1] for name, series in columns.items() if name not in states},
            observations={name: columns[name][1:] for name in order if name in columns},
            start={name: self.states[name] for name in order},
            known_rates="",
            time_step=time_step,
        )
        self.names = as_names(system.names)
        self._known = Population(known.values(), self.names)
        if self._known.needs.outputs > 1:
            raise ValueError("a known rate must be one formula, with no semicolon")
        self._system = replace(system, known_rates="; ".join(map(str, self._known)))

    def scorer(
        self, rng: np.random.Generator | None, dtype: DTypeLike = "float64", n_jobs: int | None = 1
    ) -> DynamicScorer:
        require_float64(dtype, "a dynamic model")
        return DynamicScorer(
            self._system, loss_named(self.loss), self._weights, thread_count(n_jobs)
        )

    def equations(self, program: Program | str) -> dict[str, Program]:
        """Each state's rate, the known ones included."""
        rates = [*self.scorer(None).interface.matched(program)[0].outputs, *self._known]
        by_state = dict(zip(self._system.start, rates, strict=True))
        return {name: by_state[name] for name in self.states}

    def simulate(self, program: Program | str) -> dict[str, Floats]:
        """Each state's value at each row. After a blow-up they are NaN."""
        scorer = self.scorer(None)
        steps = dict(
            zip(self._system.start, scorer.simulate(scorer.interface.matched(program)), strict=True)
        )
        return {name: np.append(start, steps[name]) for name, start in self.states.items()}

    def split(self, seed: int) -> tuple[Self, Self | None]:
        """The test runs on from the same start, and counts only the last fifth of the steps."""
        steps = self.scorer(None).rows
        is_late = np.arange(steps) >= steps - round(HELD_OUT_SHARE * steps)
        if not is_late.any():
            return self, None
        early, late = copy(self), copy(self)
        early._system = replace(
            self._system,
            drivers={name: values[~is_late] for name, values in self._system.drivers.items()},
            observations={
                name: values[~is_late] for name, values in self._system.observations.items()
            },
        )
        late._weights = is_late.astype(np.float64)
        return early, late


def _series(table: Any, time: str | None) -> tuple[dict[str, Floats], float]:
    """The columns other than time, and the time step."""
    if not (isinstance(table, Mapping) or hasattr(table, "columns")):
        raise TypeError("table must be a data frame, or a dictionary of named columns")
    columns = {name: np.asarray(table[name]) for name in getattr(table, "columns", table)}
    rows = min(map(np.size, columns.values()), default=0)
    if rows < 2:
        raise ValueError("a time series needs at least two rows")
    if time is not None and time not in columns:
        raise ValueError(unknown("time column", time, columns))
    if uneven := [name for name, values in columns.items() if np.size(values) > rows]:
        raise ValueError(f"column {uneven[0]!r} has more rows than the {rows} of another")
    if time is not None:
        columns[time] = _days(columns[time])
    series = {name: as_column(values, f"column {name!r}", rows) for name, values in columns.items()}
    return series, 1.0 if time is None else _time_step(series.pop(time))


def _days(times: NDArray[Any]) -> NDArray[Any]:
    """Dates as days since the first, and anything else as it is."""
    if times.dtype.kind in "OU" and not isinstance(times[0], Real):
        try:
            moments = [datetime.fromisoformat(str(time)) for time in times]
            return np.array([(moment - moments[0]) / timedelta(days=1) for moment in moments])
        except (TypeError, ValueError) as error:
            raise ValueError(f"times must be numbers, or dates as in 2020-01-31: {error}") from None
    if times.dtype.kind in "Mm":
        times = (times - times[0]).astype("m8[us]") / np.timedelta64(1, "D")
    return times


def _time_step(times: Floats) -> float:
    steps = np.diff(times)
    usual = np.quantile(steps, 0.5, method="lower")
    for problem, faults in (
        ("are out of order: they must rise", steps <= 0),
        (f"have a gap: the usual step is {usual:g}", np.abs(steps - usual) > _UNEVENNESS * usual),
    ):
        if faults.any():
            row = int(faults.argmax())
            raise ValueError(
                f"the times {problem}, but row {row} is at {times[row]:g} and row {row + 1} is at "
                f"{times[row + 1]:g}"
            )
    return float(steps.mean())
