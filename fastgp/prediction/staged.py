"""Optimal stopping: a rule at each of many generations, learned from the last one backwards.

Put a price on an evaluation. A run that goes on from a checkpoint is then worth its success less
the cost of what it still spends, given the later rules, and the rule there stops the runs that are
worth less than nothing. The right price is the best rate of success itself, so the two are found
in turn (Dinkelbach's method).
"""

from collections.abc import Mapping, Sequence

import numpy as np

from fastgp.prediction.policies import NO_STOPPING, STOP, Outcomes, StopPolicy, stopping_on
from fastgp.prediction.traces import FEATURES, RunSet
from fastgp.rules.text import Condition, Rule
from fastgp_kernels.bytecode import Floats

_SPACING = 1.35  # from one checkpoint to the next
_ROUNDS = 5
_LUCK = 1.5  # deviations
# A rule must gain this many deviations of what it changes: more on a feature other than the best
# fitness, since the best of many features gains something by chance.
_DOUBT, _MORE_DOUBT = 0.5, 2.5


def staged_rules(runs: RunSet, target: float, features: Sequence[str] = FEATURES) -> StopPolicy:
    last, policies = runs.last_generation, [NO_STOPPING]
    steps = _SPACING ** np.arange(np.log(max(last, 1)) / np.log(_SPACING))
    known = {at: runs.features(at) for at in sorted({0, *map(int, steps)} - {last}, reverse=True)}

    def sure_rate(policy: StopPolicy) -> float:
        """A lower bound, so that a few lucky runs cannot carry a policy."""
        success, evaluations = policy.replay(runs, target)
        deviation = np.sqrt(np.square(runs.weights) @ success + 1)
        return float(
            max(runs.weights @ success - _LUCK * deviation, 0) / (runs.weights @ evaluations)
        )

    for _ in range(_ROUNDS):
        price, checkpoints = sure_rate(policies[-1]), {}
        stops = np.full(len(runs), last)
        for at, columns in known.items():
            success, evaluations = Outcomes.of(runs, target, stops)
            worth = runs.weights * (success - price * (evaluations - runs.spent_by(at)))
            is_open = runs.best_losses[:, at] > target
            if rule := _best_rule({f: columns[f][is_open] for f in features}, worth[is_open]):
                checkpoints[at] = stopping_on([rule])
                stops[checkpoints[at].predict(columns) == STOP] = at
        policies.append(StopPolicy(checkpoints))
    return max(policies, key=sure_rate)


def _best_rule(columns: Mapping[str, Floats], worth: Floats) -> Rule | None:
    """One condition, or none, under which to stop. It is the one most surely worth something."""
    best, rule = 0.0, None
    for feature, values in columns.items() if len(worth) else ():
        for sign, symbol in ((1, "<="), (-1, ">="))[: 1 if feature == "BF" else 2]:
            order = (sign * values).argsort(kind="stable")
            ordered, doubt = values[order], _DOUBT if feature == "BF" else _MORE_DOUBT
            deviations = np.sqrt(np.square(worth[order]).cumsum() + 1)  # 1 for an unseen success
            gains = -worth[order].cumsum() - doubt * deviations
            gains[:-1][ordered[1:] == ordered[:-1]] = -np.inf
            if gains[cut := int(gains.argmax())] > best:
                limit = float(ordered[cut : cut + 2].mean())
                conditions = (Condition(feature, symbol, limit),) * (cut + 1 < len(worth))
                best, rule = gains[cut], Rule(conditions, STOP)
    return rule
