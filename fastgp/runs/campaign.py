"""Many searches on one problem, within a budget, abandoning those that look set to fail."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

import joblib
from tqdm import tqdm

from fastgp.messages import unknown
from fastgp.prediction.learning import AT_THE_CHECKPOINT, DEFAULT_LEARNER, LEARNERS
from fastgp.prediction.online import ROUND, Apprentice
from fastgp.prediction.policies import CHECKPOINT, NO_STOPPING, StopPolicy
from fastgp.prediction.published import PAPER_POLICIES
from fastgp.prediction.traces import decoded
from fastgp.problems.problem import Problem
from fastgp.programs.program import Program
from fastgp.runs.batch import cluster, each_run
from fastgp.runs.store import Record, RunKey, Store
from fastgp.runs.watched import watched
from fastgp.search.evolution import Search

_USUAL_BUDGET = 200  # whole runs


@dataclass(frozen=True)
class Account:
    """What `evolve_many` found and spent."""

    best: Program
    loss: float
    runs: list[Record]  # in order of seed
    target_loss: float | None
    policy: StopPolicy  # the last one
    seconds: float
    interrupted: bool

    @property
    def evaluations(self) -> int:
        return sum(run["evaluations"] for run in self.runs)

    @property
    def abandoned(self) -> int:
        return sum(run["stop_reason"] == "abandoned" for run in self.runs)

    @property
    def successes(self) -> int | None:
        if self.target_loss is None:
            return None
        return sum(run["loss"] <= self.target_loss for run in self.runs)

    def __str__(self) -> str:
        text = (
            f"Runs: {len(self.runs):,}, with {self.abandoned:,} abandoned. They spent "
            f"{self.evaluations:,} evaluations in {self.seconds:.1f} s"
            f"{', and were then interrupted' * self.interrupted}."
        )
        if self.target_loss is not None:
            text += f"\n{self.successes:,} reached a loss of {self.target_loss:.6g}."
        return text

    def __repr__(self) -> str:
        return f"<Account of {len(self.runs)} runs: loss {self.loss:g}, {self.best}>"


@dataclass(frozen=True)
class _Order:
    """All that a worker needs for a run."""

    problem: Problem
    settings: dict[str, Any]
    policy: StopPolicy
    spared_loss: float | None
    deadline: float  # by the wall clock, which workers share
    first_seed: int

    def __call__(self, key: RunKey) -> Record:
        left = self.deadline - time.time()
        if left <= 0 and key.seed != self.first_seed:
            return {"stop_reason": "max_time"}
        search = Search(self.problem, random_state=key.seed, max_time=max(left, 0), **self.settings)
        return watched(search, NO_STOPPING if key.arm else self.policy, self.spared_loss)


def evolve_many(
    problem: Problem,
    *,
    max_evaluations: int | None = None,
    max_time: float | None = None,
    target_loss: float | None = None,
    policy: StopPolicy | str = DEFAULT_LEARNER,
    random_state: int = 0,
    n_jobs: int | None = 1,
    scheduler: str | None = None,
    store: str | Path | None = None,
    progress: bool = False,
    **settings: Any,
) -> Account:
    """Search with one seed after another until a budget is spent. `settings` go to `evolve`."""
    started = time.time()
    if not isinstance(random_state, Integral):
        raise TypeError(f"random_state is the first of the runs' seeds, not {random_state!r}")
    if "stopping_criteria" in settings:
        raise TypeError("give the loss at which a run has succeeded as target_loss")
    if target_loss is not None and not target_loss >= 0:
        raise ValueError(f"target_loss must be 0 or more, not {target_loss!r}")
    settings, random_state = settings | {"stopping_criteria": target_loss}, int(random_state)
    example = Search(problem, random_state=random_state, max_time=max_time, **settings)
    whole_run = example.settings.population_size * example.settings.generations
    if max_evaluations is not None and not max_evaluations >= whole_run:
        raise ValueError(f"the budget must allow one whole run, of {whole_run:,} evaluations")
    budget = max_evaluations or (_USUAL_BUDGET * whole_run if max_time is None else math.inf)
    deadline = math.inf if max_time is None else started + max_time
    fixed, apprentice = _source_of_policies(policy, target_loss)
    if policy in AT_THE_CHECKPOINT and example.settings.generations <= CHECKPOINT:
        raise ValueError(
            f"the {policy} policy looks at generation {CHECKPOINT}; runs end before it"
        )
    runs: list[Record] = []

    def batch(seeds: range, kept: Store | None) -> Iterator[Record]:
        current, spared = (apprentice.policy, apprentice.target) if apprentice else (fixed, None)
        order = _Order(problem, settings, current, spared, deadline, random_state)
        keys = [RunKey("", "audit" * bool(apprentice and apprentice.audits(s)), s) for s in seeds]
        for key, record in each_run(order, keys, n_jobs, kept):
            if "formula" in record:
                yield {"seed": key.seed, **record}

    interrupted, spent = True, 0
    with cluster(scheduler), suppress(KeyboardInterrupt):
        kept = _store(store, problem, settings, policy, random_state)
        total = None if budget == math.inf else budget
        with tqdm(total=total, unit="", unit_scale=True, leave=False, disable=not progress) as bar:
            # Only as many start as surely fit, so the budget holds whichever finishes first.
            while count := int(min(ROUND - len(runs) % ROUND, (budget - spent) / whole_run)):
                seed, before = random_state + len(runs), len(runs)
                for record in batch(range(seed, seed + count), kept):
                    runs.append(record)
                    spent += record["evaluations"]
                    bar.update(record["evaluations"])
                runs[before:] = sorted(runs[before:], key=lambda run: run["seed"])
                if time.time() >= deadline:
                    break
                _teach(apprentice, runs, before)
        interrupted = False
    if not runs:
        raise KeyboardInterrupt
    runs = [{k: v for k, v in run.items() if k != "trace"} for run in runs]
    best = min(runs, key=lambda run: (run["loss"], run["size"]))
    return Account(
        example.scorer.interface.matched(best["formula"])[0],
        best["loss"],
        runs,
        apprentice.target if apprentice else target_loss,
        apprentice.policy if apprentice else fixed,
        time.time() - started,
        interrupted,
    )


def _source_of_policies(
    policy: StopPolicy | str, target: float | None
) -> tuple[StopPolicy, Apprentice | None]:
    if isinstance(policy, StopPolicy):
        return policy, None
    if policy in LEARNERS:
        return NO_STOPPING, Apprentice(LEARNERS[policy], target)
    if policy not in PAPER_POLICIES:
        raise ValueError(unknown("policy", policy, [*LEARNERS, *PAPER_POLICIES]))
    return PAPER_POLICIES[policy], None


def _teach(apprentice: Apprentice | None, runs: list[Record], first_new: int) -> None:
    for run in runs[first_new:]:
        trace = run.pop("trace")
        if apprentice and run["stop_reason"] != "abandoned":
            apprentice.add(decoded(trace))
    if apprentice and len(runs) % ROUND == 0:
        apprentice.refit()


def _store(
    path: str | Path | None,
    problem: Problem,
    settings: dict[str, Any],
    policy: StopPolicy | str,
    first_seed: int,
) -> Store | None:
    """The budget is not among its settings, so a larger one goes on from a smaller."""
    if path is None:
        return None
    search = joblib.hash([vars(problem), settings])
    return Store(Path(path), "many", {"search": search, "policy": str(policy), "seed": first_seed})
