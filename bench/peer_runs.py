"""The paper's search, held to 100 nodes, in Operon and in DEAP. Each returns the best loss."""

import operator
import random

import numpy as np
from deap import algorithms, base, creator, gp, tools
from pyoperon.sklearn import SymbolicRegressor

POPULATION, GENERATIONS, ELITES, MAX_SIZE, MAX_DEPTH = 500, 51, 2, 100, 17

creator.create("Loss", base.Fitness, weights=(-1,))
creator.create("Tree", gp.PrimitiveTree, fitness=creator.Loss)


def operon_run(problem, seed):
    """Operon's division and log are unprotected, and its estimator always scales linearly."""
    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,exp,log,sin,cos,variable",
        population_size=POPULATION,
        generations=GENERATIONS - 1,  # it does not count the random one
        tournament_size=3,
        crossover_probability=0.9,
        mutation_probability=0.1,
        max_length=MAX_SIZE,
        max_depth=MAX_DEPTH,
        objectives=["mae"],
        optimizer_iterations=0,
        n_threads=1,
        random_state=seed,
    ).fit(problem.X, problem.y)
    assert abs(model.stats_["evaluation_count"] - POPULATION * GENERATIONS) <= POPULATION
    return np.abs(model.predict(problem.X) - problem.y).sum()


def _deap_toolbox(problem):
    primitives = gp.PrimitiveSet("main", problem.X.shape[1])
    for function in (np.add, np.subtract, np.multiply, np.exp, np.sin, np.cos):
        primitives.addPrimitive(function, function.nin)
    primitives.addPrimitive(lambda a, b: np.where(b == 0, 1, a / b), 2, name="pdiv")
    primitives.addPrimitive(lambda a: np.where(a == 0, 0, np.log(np.abs(a))), 1, name="plog")
    columns = list(np.ascontiguousarray(problem.X.T))

    def evaluate(tree):
        loss = np.abs(gp.compile(tree, primitives)(*columns) - problem.y).sum()
        return (loss if np.isfinite(loss) else np.inf,)

    toolbox = base.Toolbox()
    toolbox.register("evaluate", evaluate)
    toolbox.register("tree", lambda: creator.Tree(gp.genHalfAndHalf(primitives, 2, 6)))
    toolbox.register("subtree", gp.genGrow, min_=0, max_=3)
    toolbox.register("mate", gp.cxOnePointLeafBiased, termpb=0.1)
    toolbox.register("mutate", gp.mutUniform, expr=toolbox.subtree, pset=primitives)
    for name in ("mate", "mutate"):
        toolbox.decorate(name, gp.staticLimit(operator.attrgetter("height"), MAX_DEPTH))
        toolbox.decorate(name, gp.staticLimit(len, MAX_SIZE))
    return toolbox


@np.errstate(all="ignore")
def deap_run(problem, seed):
    random.seed(seed)
    toolbox = _deap_toolbox(problem)
    population = [toolbox.tree() for _ in range(POPULATION)]
    for generation in range(GENERATIONS):
        if generation:
            parents = tools.selTournament(population, POPULATION - ELITES, 3)
            children = algorithms.varAnd(parents, toolbox, cxpb=0.9, mutpb=0.1)
            population = tools.selBest(population, ELITES) + children
        for tree in population:
            if not tree.fitness.valid:
                tree.fitness.values = toolbox.evaluate(tree)
    return tools.selBest(population, 1)[0].fitness.values[0]
