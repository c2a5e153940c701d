"""The runs of the study. They go to the end, and policies are replayed on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from fastgp.messages import unknown
from fastgp.prediction.traces import RunSet, decoded
from fastgp.problems.benchmarks import PAPER_SETTINGS, problem
from fastgp.problems.ge_benchmarks import GE_SETTINGS
from fastgp.problems.regression import Regression
from fastgp.runs.batch import run_all
from fastgp.runs.store import Record, RunKey, Store
from fastgp.runs.watched import watched
from fastgp.search.evolution import Search
from fastgp.studies.run_prediction.paper import LABELLED_RUNS, PAPER

TREE_PROBLEMS = ("Qrt", "Root", "Trg2", "2vFrac")
PROBLEMS = (*PAPER, *TREE_PROBLEMS)
FIRST_SEEDS = {"training": 0, "test": 10**6, "cheap": 2 * 10**6, "no wraps": 0}
CHEAP_SHARE = 4  # the cheap version has one point in so many, and these arms one run in so many
FEWEST_RUNS = 20
# The tree problems are given the mean of the paper's shares.
_MEAN_SHARE = sum(row.successes for row in PAPER.values()) / len(PAPER) / LABELLED_RUNS


def success_share(name: str) -> float:
    return PAPER[name].successes / LABELLED_RUNS if name in PAPER else _MEAN_SHARE


@cache
def _problem(name: str, is_cheap: bool) -> Regression:
    full = problem(name, 0)
    assert isinstance(full, Regression)
    return full.rows(slice(None, None, CHEAP_SHARE)) if is_cheap else full


def search_for(key: RunKey) -> Search:
    wraps = 0 if key.arm == "no wraps" else 2
    return Search(_problem(key.problem, key.arm == "cheap"), random_state=key.seed, max_wraps=wraps)


def run_one(key: RunKey) -> Record:
    return watched(search_for(key))


@dataclass(frozen=True)
class Results:
    problems: Sequence[str]
    sets: dict[tuple[str, str], RunSet]  # by problem and arm
    store: Store
    n_jobs: int

    def target(self, name: str) -> float:
        """The calibrated threshold, as a loss. It comes from the training runs alone."""
        return self.sets[name, "training"].target_for(success_share(name))


def keys_of(name: str, arm: str, runs: int) -> list[RunKey]:
    count = runs if arm in ("training", "test") else runs // CHEAP_SHARE
    return [RunKey(name, arm, FIRST_SEEDS[arm] + seed) for seed in range(count)]


def run_study(folder: Path, problems: Sequence[str], runs: int, n_jobs: int) -> Results:
    for name in set(problems) - set(PROBLEMS):
        raise ValueError(unknown("problem", name, PROBLEMS))
    if runs < FEWEST_RUNS:
        raise ValueError(f"ten folds need at least {FEWEST_RUNS} runs, not {runs}")
    problems = [name for name in PROBLEMS if name in problems or not problems]
    folder.mkdir(parents=True, exist_ok=True)
    settings = {"GE": GE_SETTINGS, "trees": PAPER_SETTINGS, "cheap": CHEAP_SHARE}
    store = Store(folder / "runs.sqlite", "run-prediction", settings)
    groups = {
        (name, arm): keys_of(name, arm, runs)
        for arm in FIRST_SEEDS
        for name in problems
        if arm != "no wraps" or name in PAPER
    }
    records = run_all(
        run_one, [key for keys in groups.values() for key in keys], n_jobs, store, True
    )
    sets = {
        group: RunSet.of([decoded(records[key]["trace"]) for key in keys])
        for group, keys in groups.items()
    }
    return Results(problems, sets, store, n_jobs)
