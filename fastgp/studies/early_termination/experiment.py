"""The runs of the study."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fastgp.messages import unknown
from fastgp.problems.benchmarks import PAPER_SETTINGS, problem
from fastgp.runs.batch import run_all
from fastgp.runs.store import Record, RunKey, Store
from fastgp.runs.trials import trial
from fastgp.search.evolution import Search
from fastgp.studies.early_termination.order import order_record
from fastgp.studies.early_termination.paper import TABLE_IV

MUTATION_ARMS = {f"mutation {rate}": rate for rate in (0.2, 0.3, 0.5)}
ARMS: dict[str, dict[str, Any]] = {
    "full": {"termination": "none"},
    "early": {"termination": "best-so-far"},
    # The same runs as "full". They are made twice so that measuring does not count as their time.
    "order": {"termination": "none"},
    **{
        arm: {"termination": "none", "p_subtree_mutation": rate, "p_crossover": 1 - rate}
        for arm, rate in MUTATION_ARMS.items()
    },
}
TABLE_ARMS = ("full", "early")


@dataclass(frozen=True)
class Results:
    problems: Sequence[str]
    runs: int
    records: dict[RunKey, Record]

    def has(self, arm: str) -> bool:
        return RunKey(self.problems[0], arm, 1) in self.records

    def of(self, name: str, arm: str) -> list[Record]:
        return [self.records[RunKey(name, arm, seed + 1)] for seed in range(self.runs)]

    def values(self, name: str, arm: str, field: str) -> np.ndarray:
        return np.array([record[field] for record in self.of(name, arm)], np.float64)


def run_one(key: RunKey) -> Record:
    if key.arm == "order":
        search = Search(problem(key.problem, key.seed), random_state=key.seed, **ARMS[key.arm])
        return order_record(search)
    return trial(key.problem, key.seed, **ARMS[key.arm])


def run_study(
    folder: Path, problems: Sequence[str], runs: int, tables_only: bool, n_jobs: int
) -> Results:
    """Seeds count from 1, so a larger study reuses the runs of a smaller one in the same folder."""
    for name in problems:
        if name not in TABLE_IV:
            raise ValueError(unknown("problem", name, TABLE_IV))
    if runs < 2:
        raise ValueError(f"a deviation needs at least 2 runs, not {runs}")
    problems = [name for name in TABLE_IV if name in problems or not problems]
    folder.mkdir(parents=True, exist_ok=True)
    store = Store(folder / "runs.sqlite", "early-termination", {**PAPER_SETTINGS, "arms": ARMS})
    # The two timed arms of a seed run side by side, so that they meet the same load.
    phases = [TABLE_ARMS] + ([] if tables_only else [[a for a in ARMS if a not in TABLE_ARMS]])
    keys = [
        RunKey(name, arm, seed + 1)
        for arms in phases
        for seed in range(runs)
        for name in problems
        for arm in arms
    ]
    return Results(problems, runs, run_all(run_one, keys, n_jobs, store, progress=True))
