"""The paper's search in Operon. It returns the best loss."""

import numpy as np
import pyoperon
from pyoperon.sklearn import SymbolicRegressor

from bench.deap_runs import GENERATIONS, MAX_DEPTH, POPULATION


def operon_run(problem, seed, max_size):
    """Operon's division and log are unprotected, and its estimator always scales linearly."""
    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,exp,log,sin,cos,variable",
        population_size=POPULATION,
        generations=GENERATIONS - 1,  # it does not count the random one
        tournament_size=3,
        crossover_probability=0.9,
        mutation_probability=0.1,
        max_length=max_size,
        max_depth=MAX_DEPTH,
        objectives=["mae"],
        optimizer_iterations=0,
        n_threads=1,
        random_state=seed,
    ).fit(problem.X, problem.y)
    assert abs(model.stats_["evaluation_count"] - POPULATION * GENERATIONS) <= POPULATION
    return np.abs(model.predict(problem.X) - problem.y).sum()


class UnscaledOperon(SymbolicRegressor):
    """Without linear scaling, which the estimator has no setting for."""

    def _init_evaluator(self, objective, problem, dtable, uncertainty):
        return pyoperon.Evaluator(problem, dtable, pyoperon.MSE(), False)

    @classmethod
    def fitted(cls, problem, seed, generations):
        functions = ",exp,log,sin,cos" * ("function_set" in problem.settings)
        return cls(
            allowed_symbols=f"add,sub,mul,div,constant,variable{functions}",
            population_size=POPULATION,
            generations=generations - 1,
            tournament_size=7,
            objectives=["c2"],  # only a name under which it leaves scaling off
            add_model_scale_term=False,
            add_model_intercept_term=False,
            random_state=seed,
        ).fit(problem.X, problem.y)
