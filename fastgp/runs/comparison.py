"""Tries each termination rule on the same seeds, and says what the difference shows."""

import operator
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from fastgp.extras import require
from fastgp.problems.benchmarks import problem as named_problem
from fastgp.problems.problem import Problem
from fastgp.runs.batch import cluster, run_all
from fastgp.runs.statistics import LEVEL, Estimate, estimate, ratio_of_means, signed_rank
from fastgp.runs.store import Record, RunKey
from fastgp.runs.trials import trial
from fastgp.search.evolution import RACE, RULES, is_large, settings_for, why_no_race
from fastgp.search.settings import Settings

BASELINE = "none"
_FEWEST_RUNS = 6  # with fewer, the test cannot reach its level


@dataclass(frozen=True)
class Outcome:
    """One rule's medians over the runs."""

    seconds: Estimate
    work: Estimate
    error: Estimate


@dataclass(frozen=True)
class Comparison:
    runs: int
    held_out: bool  # whether errors are on unseen cases, or on those searched on
    rules: dict[str, Outcome]
    verdicts: dict[str, str]  # on each rule, against full evaluation
    records: dict[str, list[Record]]

    def plot(self, path: str | Path) -> None:
        """Save a picture of the error against time."""
        require("plot", "a plot")
        from fastgp.runs.plots import plot_errors

        plot_errors(self.records, self.held_out, path)

    def __str__(self) -> str:
        rows = [[rule, *map(str, vars(outcome).values())] for rule, outcome in self.rules.items()]
        error = "held-out error" if self.held_out else "error (no cases to hold out)"
        table = tabulate(rows, ["rule", "seconds", "work, nodes x cases", error])
        verdicts = "\n".join(f"{rule}: {verdict}" for rule, verdict in self.verdicts.items())
        return f"Medians of {self.runs} runs, with 95% intervals.\n\n{table}\n\n{verdicts}"


def compare(
    problem: Problem | str,
    runs: int = 20,
    random_state: int = 0,
    n_jobs: int | None = 1,
    scheduler: str | None = None,
    progress: bool = False,
    **settings: Any,
) -> Comparison:
    """Search `problem`, or a named one, with each rule. `settings` are passed on to `evolve`."""
    if "termination" in settings:
        raise TypeError("compare tries every rule, so it takes no termination")
    if operator.index(runs) < _FEWEST_RUNS:
        raise ValueError(
            f"fewer than {_FEWEST_RUNS} runs cannot show a difference; {runs} were asked for"
        )
    if not isinstance(random_state, Integral):
        raise TypeError(f"random_state is the first of the runs' seeds, not {random_state!r}")
    example = named_problem(problem, 0) if isinstance(problem, str) else problem
    own = {name: value for name, value in settings.items() if name in vars(Settings())}
    can_race = is_large(example) and not why_no_race(example, settings_for(example, own))
    rules = sorted((r for r in RULES if can_race or r != RACE), key=lambda r: r != BASELINE)
    keys = [RunKey("", rule, int(random_state) + index) for index in range(runs) for rule in rules]

    def run(key: RunKey) -> Record:
        return trial(problem, key.seed, termination=key.arm, **settings)

    with cluster(scheduler):
        done = run_all(run, keys, n_jobs, progress=progress)
    records = {rule: [done[key] for key in keys if key.arm == rule] for rule in rules}
    held_out = all(record["held_out_loss"] is not None for record in done.values())
    fields = ("seconds", "work", "held_out_loss" if held_out else "loss")
    samples = {rule: [[r[field] for r in records[rule]] for field in fields] for rule in rules}
    return Comparison(
        runs,
        held_out,
        {rule: Outcome(*(estimate(np.median, s) for s in samples[rule])) for rule in rules},
        {rule: verdict(samples[rule], samples[BASELINE]) for rule in rules if rule != BASELINE},
        records,
    )


def verdict(rule: list[list[float]], full: list[list[float]]) -> str:
    """Each argument holds the runs' seconds, work and errors."""
    speed, saving = (estimate(ratio_of_means, full[i], rule[i]) for i in (0, 1))
    p_value, is_lower = signed_rank(rule[2], full[2])
    faster, slower = speed.low > 1, speed.high < 1
    better, worse = p_value < LEVEL and is_lower, p_value < LEVEL and not is_lower
    if (faster or better) and (slower or worse):
        advice = "a trade-off"
    elif faster or better:
        advice = "use it"
    elif slower or worse:
        advice = "use full evaluation"
    else:
        advice = "no difference shown"
    time = "faster" if faster else "slower" if slower else "no difference shown"
    error = "lower" if better else "higher" if worse else "no difference shown"
    return (
        f"{advice}. Time: {time}; full evaluation takes {speed} times as long, and does {saving} "
        f"times the work. Error: {error} (p = {p_value:.2g})."
    )
