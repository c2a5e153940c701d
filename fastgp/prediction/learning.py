"""Ways to learn a stop policy from runs that were not abandoned."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from fastgp.messages import unknown
from fastgp.prediction.policies import (
    CHECKPOINT,
    GO_ON,
    NO_STOPPING,
    STOP,
    Outcomes,
    StopPolicy,
    stopping_on,
)
from fastgp.prediction.staged import staged_rules
from fastgp.prediction.traces import PAPER_FEATURES, RunSet, Trace
from fastgp.rules.colony import Colony, ColonySettings
from fastgp.rules.text import Condition, Rule

USUAL_SHARE = 0.2  # of the runs succeed, where no target is given
Learner = Callable[[RunSet, float], StopPolicy]  # from runs and the loss that counts as success


def labels(runs: RunSet, target: float) -> NDArray[np.bool_]:
    """Which runs succeed. A set with one class is refused."""
    success = runs.succeed(target)
    if success.all() or not success.any():
        losses = runs.best_losses[:, -1]
        raise ValueError(
            f"{'all' if success[0] else 'none'} of the {len(runs)} runs reach a loss of "
            f"{target:g}, so there is one class and nothing to learn; they end from "
            f"{losses.min():g} to {losses.max():g}"
        )
    return success


def rule_list(
    runs: RunSet, target: float, features: Sequence[str] = PAPER_FEATURES, at: int = CHECKPOINT
) -> StopPolicy:
    """The paper's predictor: a whole list from cAnt-MinerPB."""
    rows = np.arange(len(runs)).repeat(runs.weights.round().astype(np.int64))
    known, classes = runs.features(at), labels(runs, target)[rows].astype(np.int64)
    columns = {name: known[name][rows] for name in features}
    return StopPolicy({at: Colony(columns, classes, (STOP, GO_ON), ColonySettings(), 0).search()})


def selected_from(listed: StopPolicy, runs: RunSet, target: float) -> StopPolicy:
    """In place of the paper's choice by hand: add the best "no" rule, for as long as one helps."""
    ((at, rules),) = listed.checkpoints.items()
    offered = [rule for rule in rules.rules if rule.outcome == STOP and rule.conditions]
    chosen = list[Rule]()

    def rate(more: list[Rule]) -> float:
        return StopPolicy({at: stopping_on(chosen + more)}).replay(runs, target).rate(runs.weights)

    while more := max([[], *([rule] for rule in offered)], key=rate):
        chosen += more
    return StopPolicy({at: stopping_on(chosen)})


def selected_rules(runs: RunSet, target: float, at: int = CHECKPOINT) -> StopPolicy:
    return selected_from(rule_list(runs, target, at=at), runs, target)


def one_threshold(runs: RunSet, target: float, at: int = CHECKPOINT) -> StopPolicy:
    """The best lower limit on the best fitness."""
    fitness = runs.features(at)["BF"]

    def rate(limit: float) -> float:
        stops = np.where(fitness < limit, at, runs.last_generation)
        return Outcomes.of(runs, target, stops).rate(runs.weights)

    limit = max(np.unique(fitness).tolist(), key=rate)
    return StopPolicy({at: stopping_on([Rule((Condition("BF", "<", limit),), STOP)])})


def cutoff(runs: RunSet, target: float) -> StopPolicy:
    """The best length for every run."""
    at = max(
        range(runs.last_generation, -1, -1),
        key=lambda at: Outcomes.of(runs, target, at).rate(runs.weights),
    )
    return StopPolicy({at: stopping_on([Rule((), STOP)])})


LEARNERS: dict[str, Learner] = {
    "staged": staged_rules,
    "cutoff": cutoff,
    "threshold": one_threshold,
    "rule-list": rule_list,
    "selected-rules": selected_rules,
    "none": lambda runs, target: NO_STOPPING,
}
DEFAULT_LEARNER, AT_THE_CHECKPOINT = "staged", ("threshold", "rule-list", "selected-rules")


def learner_named(method: str) -> Learner:
    if method not in LEARNERS:
        raise ValueError(unknown("method", method, LEARNERS))
    return LEARNERS[method]


def learn_policy(
    traces: Sequence[Trace], target_loss: float | None = None, method: str = DEFAULT_LEARNER
) -> StopPolicy:
    """The runs must not have been abandoned. Without a target, the best fifth of them succeed."""
    learner, runs = learner_named(method), RunSet.of(traces)
    target = runs.target_for(USUAL_SHARE) if target_loss is None else target_loss
    labels(runs, target)
    return learner(runs, target)
