import copy
import math
import pickle
import random
from types import SimpleNamespace

import numpy as np
import pytest
from deap import base, creator, tools
from grape import algorithms, functions, grape

import fastgp.grape
from tests import reference

creator.create("GrapeLoss", base.Fitness, weights=(-1,))
creator.create("GrapeMember", grape.Individual, fitness=creator.GrapeLoss)

REGRESSION = """
<e> ::= <e>+<e> | <e>-<e> | <e>*<e> | (<e>)/<e> | -<e> | pdiv(<e>,<e>) | psqrt(<e>) | plog(<e>)
      | np.sin(<e>) | np.tanh(<e>) | np.exp(<e>) | x[0] | x[ 1 ] | x[2] | x[0] | <c><c>.<c> | <c>.0
<c> ::= 0 | 0 | 1 | 7
"""
LOGIC = """
<b> ::= and_(<b>,<b>) | nor_(<b>,<b>) | add(<t>,<t>) | not_(<b>) | <t> | if_(<b>,<n>,<n>) | <n>
<t> ::= less_than_or_equal(<n>,<n>) | (<n> > <n>)
<n> ::= sub(<n>,<n>) | pdiv(<n>,<n>) | max_(<n>,<n>) | sigmoid(<n>) | x[0] | x[1] | 0.0 | 0.5
"""
X = np.random.default_rng(0).normal(size=(30, 3)).round(1).T
Y = X[0] * X[1] + 1


def grammar_from(text, folder):
    (folder / "g.bnf").write_text(text)
    return grape.Grammar(folder / "g.bnf")


def random_phenotypes(grammar, count):
    random.seed(0)
    genomes = iter(lambda: [random.randrange(256) for _ in range(30)], None)
    members = (grape.Individual(genome, grammar, 7, "lazy") for genome in genomes)
    return [next(one for one in members if not one.invalid).phenotype for _ in range(count)]


def member(phenotype):
    return SimpleNamespace(phenotype=phenotype, invalid=False)


@np.errstate(all="ignore")
def grape_outputs(phenotype, x, **names):
    try:
        return eval(phenotype, vars(functions) | {"x": x} | names)
    except ArithmeticError:
        return math.nan


@np.errstate(all="ignore")
def mean_squared_error(phenotype, x, y):
    loss = np.mean(np.square(y - grape_outputs(phenotype, x)))
    return loss if loss < math.inf else math.nan


def error_rate(phenotype, x, y):
    outputs = grape_outputs(phenotype, x)
    return np.mean((outputs > 0) != y) if np.shape(outputs) == y.shape else math.nan


def shaken_numpy(seed):
    names = ["sin", "tanh", "exp", "log"]
    shaken = {name: reference.shaking(getattr(np, name), [seed, i]) for i, name in enumerate(names)}
    return SimpleNamespace(**vars(np) | shaken)


def test_10000_random_phenotypes_agree_with_grape(tmp_path):
    phenotypes = random_phenotypes(grammar_from(REGRESSION, tmp_path), 10_000)
    x, fitness = reference.awkward_table(12, 3).T, fastgp.grape.Fitness("mae", per_case=True)

    def errors(phenotype, **names):
        return np.fmin(abs(grape_outputs(phenotype, x, **names) + np.zeros(12)), np.inf)

    def ours(phenotype):
        fitness(one := member(phenotype), [x, np.zeros(12)])
        return np.negative(one.fitness_each_sample)

    reference.assert_agree_to_rounding(
        list(map(ours, phenotypes)),
        list(map(errors, phenotypes)),
        lambda i, seed: errors(
            phenotypes[i], np=shaken_numpy(seed), plog=reference.shaking(functions.plog, seed)
        ),
    )


@pytest.mark.filterwarnings("ignore:Warning. There are valid")
@pytest.mark.parametrize(
    ("text", "loss", "theirs", "y", "select"),
    [
        (REGRESSION, "mse", mean_squared_error, Y, lambda p, k: tools.selTournament(p, k, 3)),
        (LOGIC, "error rate", error_rate, 1 * (Y > 1), grape.selLexicaseFilterCount),
    ],
    ids=["regression", "classification"],
)
def test_in_lock_step_with_a_run_of_grape_s(tmp_path, text, loss, theirs, y, select):
    grammar, toolbox, pairs = grammar_from(text, tmp_path), base.Toolbox(), []
    toolbox.register("ours", fastgp.grape.Fitness(loss=loss))

    def evaluate(one, points):
        expected = math.nan if one.invalid else theirs(one.phenotype, *points)
        pairs.append((*toolbox.ours(one, points), expected))
        return (expected,)

    toolbox.register("evaluate", evaluate)
    toolbox.register("select", select)
    toolbox.register("mate", grape.crossover_onepoint)
    toolbox.register("mutate", grape.mutation_int_flip_per_codon)
    random.seed(0)
    first = grape.random_initialisation(
        creator.GrapeMember, 150, grammar, 20, 40, 9, 255, "lazy", "list"
    )
    algorithms.ge_eaSimpleWithElitism(
        first, toolbox, 0.8, 0.05, 5, 1, grammar, 255, 12, points_train=[X, y],
        codon_consumption="lazy", report_items=[], halloffame=tools.HallOfFame(1),
    )  # fmt: skip
    assert np.isclose(*np.transpose(pairs), rtol=1e-9, equal_nan=True).mean() > 0.99


def test_fitness_each_sample_says_which_cases_are_right():
    one, points = member("x[0]"), [np.array([[2.0, -1, 3]]), np.array([1, 0, 0])]
    assert fastgp.grape.Fitness("error rate")(one, points) == (1 / 3,)
    assert copy.deepcopy(one).fitness_each_sample == [True, True, False]


def psin(a):
    return a + 100


def lagged(a, steps):
    return np.roll(a, steps)


def test_names_are_those_of_the_user_s_script():
    fitness, points = fastgp.grape.Fitness("sae"), [np.array([[1.0, 2]]), np.array([102, 101])]
    for evaluate in (fitness, pickle.loads(pickle.dumps(fitness))):
        assert evaluate(member("lagged(psin(x[0]), 1)"), points) == (0,)
    assert [fitness.path(*f).route for f in (("psin", 1), ("lagged", 2))] == [
        "translated",
        "python",
    ]
    assert fitness(member("-np.pi*True"), points) == pytest.approx((203 + 2 * math.pi,))


def test_changed_data_is_noticed():
    fitness, x, y = fastgp.grape.Fitness("sae"), np.ones((1, 3)), np.zeros(3)
    losses = [fitness(member("x[0]"), [x, y])]
    x[0, 1] = 2
    losses += [
        fitness(member("x[0]"), points) for points in ([x, y], [x[:, :2], y[:2]], [x, y + 1])
    ]
    assert losses == [(3,), (4,), (3,), (1,)]


def test_early_termination_marks_its_estimates():
    fitness, good, bad = fastgp.grape.Fitness("sae", "best-so-far"), member("1"), member("50")
    points = [np.zeros((1, 4)), np.array([1, 0, 0, 0])]
    assert (fitness(good, points), fitness(bad, points)) == ((3,), (4 * 49,))
    assert (good.exact, bad.exact) == (True, False)


@pytest.mark.parametrize(
    ("phenotype", "message"),
    [
        ("__import__('os')", "unknown function '__import__'"),
        ("np.load(1)", "unknown function 'np.load'"),
        ("random.seed(1)", "unknown function"),
        ("x[3]", r"uses x\[3\], but the data has 3"),
        ("x[:, 0]", r"written x\[0\]"),
        ("x[0] +", "expected a number"),
        ("x[0]; 1", "no semicolon"),
    ],
)
def test_bad_phenotypes(phenotype, message):
    with pytest.raises(ValueError, match=message):
        fastgp.grape.Fitness()(member(phenotype), [X, Y])
