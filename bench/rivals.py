"""Other ways to save work. Each scores its generation's apparent best on all rows."""

import numpy as np

import fastgp
from fastgp.evaluation.termination import score
from fastgp.search.evolution import Search


class Rival(Search):
    def batch(self, rows):
        index, scorer = self.rng.integers(self.rows, size=rows), self.scorer
        weights = None if scorer.weights is None else scorer.weights[index]
        X, y = scorer.table.take(index), scorer.targets.values[index]
        return fastgp.Evaluator(X, y, self.loss, weights)

    def __init__(self, problem, seed, **settings):
        super().__init__(problem, "none", seed, **settings)
        self.loss = problem.loss

    def score(self, brood):
        losses, programs = self.estimates(brood.programs), brood.programs
        is_exact = np.arange(len(losses)) == losses.argmin()
        losses[is_exact] = self.scorer.losses(programs.part(is_exact))
        return fastgp.Scores(losses, np.zeros(len(losses), np.int64), is_exact)


class RandomBatch(Rival):
    def estimates(self, programs):
        return self.batch(512).score(programs).loss


class Groups(Rival):
    """Programs whose outputs on 16 rows agree to two digits share the loss of the first."""

    def estimates(self, programs):
        mantissas, exponents = np.frexp(self.batch(16).predict(programs))
        keys = np.nan_to_num(np.hstack([mantissas.round(2), exponents]))
        _, firsts, groups = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        return self.scorer.losses(programs.part(firsts))[groups]


class LearnedEstimate(Rival):
    """The paper's rule, with estimates corrected by a regression on 20 stopped programs."""

    def __init__(self, *arguments, **settings):
        super().__init__(*arguments, **settings)
        self.rule = fastgp.BestSoFar()

    def estimates(self, programs):
        scores = score(self.scorer, programs, self.rule)
        losses, (stopped,) = scores.loss, np.nonzero(~scores.exact & (scores.loss < np.inf))
        if len(stopped) > 40:
            logs = np.log([losses[stopped], scores.cases[stopped], np.full(len(stopped), np.e)]).T
            known = self.rng.choice(len(stopped), 20, replace=False)
            truth = np.log(self.scorer.losses(programs.part(stopped[known])).clip(max=1e300))
            fitted = logs @ np.linalg.lstsq(logs[known], truth)[0]
            losses[stopped] = np.exp(fitted.clip(np.log(self.rule.bound) + 1e-9, 700))
        return losses


RIVALS = {"random batch": RandomBatch, "groups": Groups, "learned estimate": LearnedEstimate}
