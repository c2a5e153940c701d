"""Learning a policy from the runs that it is being applied to."""

import numpy as np

from fastgp.prediction.learning import USUAL_SHARE, Learner
from fastgp.prediction.policies import NO_STOPPING
from fastgp.prediction.traces import RunSet
from fastgp_kernels.bytecode import Floats

ROUND = 50  # runs, from one fit to the next
_AUDIT_SHARE = 0.1
_ENOUGH_RUNS = 1000


class Apprentice:
    """Starts with no stopping. Without a target loss, success is being among the best runs.

    Some runs are audited: they go on whatever the policy says. One that it would have stopped then
    stands for all those that were, so what is learned stays unbiased.
    """

    def __init__(self, learner: Learner, target: float | None) -> None:
        self._learner, self._has_target = learner, target is not None
        self.policy, self.target = NO_STOPPING, target
        self._traces: list[Floats] = []
        self._weights: list[float] = []
        self._is_learning = True

    def audits(self, seed: int) -> bool:
        return self._is_learning and np.random.default_rng([seed, 1]).random() < _AUDIT_SHARE

    def add(self, trace: Floats) -> None:
        """A run that was not abandoned."""
        if self._is_learning:
            run, spared = RunSet.of([trace]), -np.inf if self.target is None else self.target
            (stop,) = self.policy.stop_generations(run)
            was_rejected = stop < run.last_generation and run.best_losses[0, stop] > spared
            self._traces.append(trace)
            self._weights.append(1 / _AUDIT_SHARE if was_rejected else 1)

    def refit(self) -> None:
        if self._is_learning and self._traces:
            runs = RunSet.of(self._traces, self._weights)
            if self.target is None or not self._has_target:
                self.target = runs.target_for(USUAL_SHARE)
            # Runs that all succeed early, or all fail, leave nothing to tell apart.
            if 0 < runs.succeed(self.target).sum() < len(runs):
                self.policy = self._learner(runs, self.target)
            self._is_learning = len(runs) < _ENOUGH_RUNS
