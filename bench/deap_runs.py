"""The paper's search in DEAP, on each kind of problem."""

import math
import operator
import random
from functools import partial, singledispatch

import numpy as np
from deap import algorithms, base, creator, gp, tools

import fastgp

POPULATION, GENERATIONS, ELITES, MAX_DEPTH = 500, 51, 2, 17

creator.create("Loss", base.Fitness, weights=(-1,))
creator.create("Tree", gp.PrimitiveTree, fitness=creator.Loss)


def _arithmetic(inputs):
    primitives = gp.PrimitiveSet("main", inputs)
    for function in (np.add, np.subtract, np.multiply, np.exp, np.sin, np.cos):
        primitives.addPrimitive(function, function.nin)
    primitives.addPrimitive(lambda a, b: np.where(b == 0, 1, a / b), 2, name="pdiv")
    primitives.addPrimitive(lambda a: np.where(a == 0, 0, np.log(np.abs(a))), 1, name="plog")
    return primitives


@singledispatch
def _task(problem):
    """A primitive set, and the loss of a compiled tree."""
    columns = list(np.ascontiguousarray(problem.X.T))
    return _arithmetic(len(columns)), lambda f: np.abs(f(*columns) - problem.y).sum()


@_task.register
def _(problem: fastgp.TruthTable):
    columns = list(np.ascontiguousarray(problem.X.T))
    primitives = gp.PrimitiveSet("main", len(columns))
    primitives.addPrimitive(operator.and_, 2)
    primitives.addPrimitive(operator.or_, 2)
    primitives.addPrimitive(lambda a, b: ~(a & b), 2, name="nand")
    primitives.addPrimitive(lambda a, b: ~(a | b), 2, name="nor")
    return primitives, lambda f: np.count_nonzero(f(*columns) != problem.y)


@_task.register
def _(problem: fastgp.DifferentialEquation):
    points, cosines = np.append(problem.x, 0), np.cos(problem.x)

    def de1(f):
        values = f(points)
        y, slopes = values[:-1], np.gradient(values[:-1], points[1] - points[0])
        low, *_, high = sorted(y[198:202].tolist())  # against spikes, as in fastgp
        at_zero = min(max(values[-1], 2 * low - high), 2 * high - low)
        return 0.75 * np.abs(slopes + (y - 2) * cosines).sum() + 100 * abs(at_zero - 3)

    return _arithmetic(1), de1


@_task.register
def _(problem: fastgp.DynamicModel):
    """On Python floats, which are faster than NumPy's for one step at a time."""
    system = problem.scorer(None).system
    steps = list(
        zip(
            np.transpose([*system.drivers.values()]).tolist(),
            system.observations["ba"].tolist(),
            strict=True,
        )
    )
    primitives = gp.PrimitiveSetTyped("main", [float] * len(system.names), tuple)
    primitives.addPrimitive(lambda a, b: (a, b), [float, float], tuple, name="rates")
    for function in (operator.add, operator.sub, operator.mul):
        primitives.addPrimitive(function, [float, float], float)
    primitives.addPrimitive(lambda a, b: a / b if b else 1.0, [float, float], float, name="pdiv")
    primitives.addPrimitive(math.exp, [float], float)
    primitives.addEphemeralConstant("R", partial(random.uniform, -1, 1), float)

    def lake(f):
        (algae, zooplankton), total = system.start.values(), 0.0
        try:
            for drivers, observed in steps:
                first, second = f(*drivers, algae, zooplankton)
                algae, zooplankton = algae + first, zooplankton + second
                total += (algae - observed) ** 2
                if not math.isfinite(total + zooplankton):
                    return math.inf
        except OverflowError:
            return math.inf
        return math.sqrt(total / len(steps))

    return primitives, lake


def _toolbox(primitives, max_size):
    root = int(primitives.ret is tuple)  # a level that only holds several outputs together

    def subtree(pset, type_):
        return gp.genGrow(pset, int(type_ is tuple), 3, type_)

    toolbox = base.Toolbox()
    toolbox.register("tree", gp.genHalfAndHalf, primitives, 2 + root, 6 + root)
    toolbox.register("mate", gp.cxOnePointLeafBiased, termpb=0.1)
    toolbox.register("mutate", gp.mutUniform, expr=subtree, pset=primitives)
    for name in ("mate", "mutate"):
        toolbox.decorate(name, gp.staticLimit(operator.attrgetter("height"), MAX_DEPTH + root))
        if max_size:
            toolbox.decorate(name, gp.staticLimit(len, max_size))
    return toolbox


@np.errstate(all="ignore")
def deap_run(problem, seed, max_size=None, generations=GENERATIONS):
    """The best loss."""
    random.seed(seed)
    primitives, loss_of = _task(problem)
    toolbox = _toolbox(primitives, max_size)
    population = [creator.Tree(toolbox.tree()) for _ in range(POPULATION)]
    for generation in range(generations):
        if generation:
            parents = tools.selTournament(population, POPULATION - ELITES, 3)
            children = algorithms.varAnd(parents, toolbox, cxpb=0.9, mutpb=0.1)
            population = tools.selBest(population, ELITES) + children
        for tree in population:
            if not tree.fitness.valid:
                loss = loss_of(gp.compile(tree, primitives))
                tree.fitness.values = (loss if np.isfinite(loss) else np.inf,)
    return tools.selBest(population, 1)[0].fitness.values[0]
