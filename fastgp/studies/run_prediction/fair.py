"""The fair comparison: successes per evaluation on fresh seeds, against no stopping."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from fastgp.prediction import learning
from fastgp.prediction.online import ROUND, Apprentice
from fastgp.prediction.policies import NO_STOPPING, Outcomes, StopPolicy
from fastgp.prediction.published import PAPER_POLICIES
from fastgp.prediction.schedules import SCHEDULES
from fastgp.prediction.staged import staged_rules
from fastgp.prediction.traces import FEATURES, PAPER_FEATURES, RunSet
from fastgp.runs.statistics import Estimate, estimate
from fastgp.studies.reports import Rows
from fastgp.studies.run_prediction.experiment import CHEAP_SHARE, Results, success_share
from fastgp_kernels.bytecode import Floats

PLAIN, DEFAULT, ONLINE = "no stopping", "staged", "staged, learned online"
BASELINES = ("one threshold", "cutoff", *SCHEDULES)


class Trial(NamedTuple):
    test: Outcomes
    training: Outcomes | None = None


class _Ranked(RunSet):
    """Its features are ranks from 0 to 1, which carry over from one problem to another."""

    def features(self, generation: int) -> dict[str, Floats]:
        plain = super().features(generation)
        return {name: stats.rankdata(values) / len(self) for name, values in plain.items()}


def _online(runs: RunSet, target: float) -> Outcomes:
    apprentice, stops = Apprentice(staged_rules, target), np.empty(len(runs), np.int64)
    for first in range(0, len(runs), ROUND):
        batch = runs[first : first + ROUND]
        for index, stop in enumerate(apprentice.policy.stop_generations(batch), first):
            stops[index] = runs.last_generation if apprentice.audits(index) else stop
            if stops[index] == runs.last_generation or runs.best_losses[index, stop] <= target:
                apprentice.add(runs.values[index])
        apprentice.refit()
    return Outcomes.of(runs, target, stops)


def _from_the_cheap_version(results: Results, name: str) -> Trial | None:
    cheap, test = (_Ranked(**vars(results.sets[name, arm])) for arm in ("cheap", "test"))
    target = cheap.target_for(success_share(name))
    if cheap.succeed(target).all():
        return None
    policy = learning.selected_rules(cheap, target)
    spent = NO_STOPPING.replay(cheap, target).evaluations / CHEAP_SHARE
    cost = Outcomes(np.zeros(len(cheap), np.bool_), spent)
    return Trial(policy.replay(test, results.target(name)), cost)


def trials(results: Results, name: str, listed: StopPolicy) -> dict[str, Trial]:
    training, test = results.sets[name, "training"], results.sets[name, "test"]
    target = results.target(name)

    def selected(features: Sequence[str]) -> StopPolicy:
        rules = learning.rule_list(training, target, features)
        return learning.selected_from(rules, training, target)

    learned = {
        "one threshold": learning.one_threshold(training, target),
        "cutoff": learning.cutoff(training, target),
        "whole rule list": listed,
        "selected rules": learning.selected_from(listed, training, target),
        "selected, without AELC": selected(PAPER_FEATURES[:-1]),
        "selected, with more features": selected(FEATURES),
        "staged, on best fitness alone": staged_rules(training, target, ["BF"]),
        DEFAULT: staged_rules(training, target),
    }
    found = {PLAIN: Trial(NO_STOPPING.replay(test, target))}
    for label, schedule in SCHEDULES.items():
        found[label] = Trial(Outcomes.of(test, target, schedule(test, target)))
    for label, policy in learned.items():
        found[label] = Trial(policy.replay(test, target), NO_STOPPING.replay(training, target))
    found[ONLINE] = Trial(_online(test, target))
    if published := PAPER_POLICIES.get(f"paper-{name}"):
        found["the paper's rules"] = Trial(published.replay(test, target))
    if carried := _from_the_cheap_version(results, name):
        found["selected, on a cheap version"] = carried
    return found


def _mean_ratio(*samples: Any, axis: int, charges: Sequence[tuple[float, float]]) -> Any:
    """Each problem has successes and evaluations of one policy, then those of another."""
    sums = np.reshape([s.sum(axis) for s in samples], (len(charges), 4, -1))
    successes, evaluations = np.transpose(charges)[..., None]
    ratios = (sums[:, 0] + successes) / (sums[:, 1] + evaluations) * sums[:, 3] / sums[:, 2]
    return np.exp(np.log(ratios).mean(axis=0)).squeeze()


def ratio(
    problems: Sequence[Mapping[str, Trial]],
    policy: str,
    other: str = PLAIN,
    charged: bool = False,
    credited: bool = False,
) -> Estimate:
    """The geometric mean over the problems. Training runs can be charged, and also credited."""
    samples = [array for found in problems for one in (policy, other) for array in found[one].test]
    charges = [
        (float(cost.success.sum() * credited), float(cost.evaluations.sum() * charged))
        for cost in (found[policy].training or Outcomes(*np.zeros((2, 1))) for found in problems)
    ]
    return estimate(partial(_mean_ratio, charges=charges), *samples, resamples=2000)


def table(found: Mapping[str, Mapping[str, Trial]]) -> Rows:
    rows = []
    for policy in dict.fromkeys(label for one in found.values() for label in one if label != PLAIN):
        having = {name: one for name, one in found.items() if policy in one}
        problems = list(having.values())
        rows.append(
            {
                "policy": policy,
                "geometric mean": ratio(problems, policy),
                "charged for learning": ratio(problems, policy, charged=True),
                "and credited": ratio(problems, policy, charged=True, credited=True),
                **{name: ratio([one], policy) for name, one in having.items()},
            }
        )
    return rows
