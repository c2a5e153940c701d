import itertools
import math
import multiprocessing
import operator
import pickle
import random
from functools import partial

import numpy as np
import pandas as pd
import pytest
from deap import algorithms, base, creator, gp, tools

import fastgp.deap
from tests import reference
from tests.translation.test_translate import masked_division, try_division

creator.create("LowIsGood", base.Fitness, weights=(-1,))
creator.create("Member", gp.PrimitiveTree, fitness=creator.LowIsGood)

X = np.random.default_rng(0).uniform(-2, 2, (20, 2)).round(1)
Y = X[:, 0] ** 2 + X[:, 1]
SMALL_INTEGER = partial(random.randint, -1, 2)
ROW_FUNCTIONS = {"div": try_division, "sin": math.sin, "exp": math.exp, "log": math.log}
ARRAY_FUNCTIONS = {"div": try_division, "vdiv": masked_division, "sin": np.sin, "exp": np.exp}


def primitive_set(functions, arguments=2, name="main"):
    pset = gp.PrimitiveSet(name, arguments)
    for function in (operator.add, operator.sub, operator.mul):
        pset.addPrimitive(function, 2)
    for label, function in functions.items():
        pset.addPrimitive(function, 2 if "div" in label else 1, name=label)
    pset.addEphemeralConstant("small", SMALL_INTEGER)
    return pset


def random_trees(pset, count, seed=0, depth=4):
    random.seed(seed)
    return [creator.Member(gp.genHalfAndHalf(pset, 1, depth)) for _ in range(count)]


@np.errstate(all="ignore")
def deap_outputs(function, table, inputs="rows"):
    """NaN where it raises."""

    def guarded(*arguments):
        try:
            return function(*arguments)
        except (ArithmeticError, ValueError):
            return math.nan

    if inputs == "rows":
        return np.array([guarded(*row) for row in table.tolist()], float)
    return np.broadcast_to(guarded(*table.T), len(table)).astype(float)


@np.errstate(all="ignore")
def deap_loss(tree, pset, inputs="rows"):
    loss = np.mean((deap_outputs(gp.compile(tree, pset), X, inputs) - Y) ** 2)
    return loss if loss < math.inf else math.inf


def registered(pset, X=X, y=Y, **options):
    toolbox = base.Toolbox()
    fastgp.deap.register(toolbox, pset, X, y, **options)
    return toolbox


def run(toolbox, pset, generations=6):
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genFull, min_=0, max_=2), pset=pset)
    population = random_trees(pset, 100, depth=2)
    return algorithms.eaSimple(population, toolbox, 0.5, 0.2, generations, verbose=False)[0]


def shaken_set(functions, seed):
    return primitive_set(
        {
            name: function if "div" in name else reference.shaking(function, [seed, index])
            for index, (name, function) in enumerate(functions.items())
        }
    )


@pytest.mark.parametrize(
    ("inputs", "functions"), [("rows", ROW_FUNCTIONS), ("arrays", ARRAY_FUNCTIONS)]
)
def test_10000_random_trees_agree_with_deap(inputs, functions):
    pset, table = primitive_set(functions), reference.awkward_table(12, 2)
    trees, shaken = random_trees(pset, 10_000), [shaken_set(functions, s) for s in range(12)]
    reference.assert_agree_to_rounding(
        [fastgp.deap.compile(tree, pset, inputs)(*table.T) for tree in trees],
        [deap_outputs(gp.compile(tree, pset), table, inputs) for tree in trees],
        lambda i, seed: deap_outputs(gp.compile(trees[i], shaken[seed]), table, inputs),
    )


@pytest.mark.parametrize(
    ("inputs", "functions"),
    [
        ("rows", ROW_FUNCTIONS),
        ("rows", ROW_FUNCTIONS | {"atan": math.atan, "floor": math.floor}),
        ("arrays", ARRAY_FUNCTIONS),
        ("arrays", ARRAY_FUNCTIONS | {"centred": lambda a: a - np.mean(a)}),
    ],
)
def test_in_lock_step_with_a_run_of_deap_s(inputs, functions):
    pset = primitive_set(functions)
    pset.renameArguments(ARG0="ARG2", ARG1="v")
    pset.addTerminal(math.pi, name="pi")
    pset.addTerminal(0.5)
    ours, theirs, seen = registered(pset, inputs=inputs), base.Toolbox(), []

    def evaluate(tree):
        seen.append((creator.Member(tree), deap_loss(tree, pset, inputs)))
        return (seen[-1][1],)

    theirs.register("evaluate", evaluate)
    run(theirs, pset)
    trees, losses = zip(*seen, strict=True)
    batch = ours.map(ours.evaluate, trees)
    assert batch == list(map(ours.evaluate, trees))
    assert np.isclose(np.ravel(batch), losses, rtol=1e-9).mean() > 0.99


def parse(text, pset):
    return creator.Member(gp.PrimitiveTree.from_string(text, pset))


def test_a_name_says_nothing():
    pset = gp.PrimitiveSet("main", 2)
    pset.addPrimitive(lambda a, b: a + b + (a == 1234.5), 2, name="add")
    toolbox = registered(pset, [[1234.5, 1]], [0], loss="sae")
    assert toolbox.evaluate(parse("add(ARG0, ARG1)", pset)) == (1236.5,)


def test_a_row_that_raises_fails_the_tree_even_if_its_value_is_not_used():
    pset = primitive_set(ROW_FUNCTIONS)
    trees = [parse(text, pset) for text in ("div(log(ARG0), 0)", "div(ARG0, 0)")]
    data = [[1, 0], [-1, 0]], [1, 1]
    for loss, expected in [("mse", [math.inf, 0]), ("hits", [-math.inf, 2])]:
        toolbox = registered(pset, *data, loss=loss)
        assert toolbox.map(toolbox.evaluate, trees) == list(zip(expected))
    assert registered(pset, *data, per_case=True).evaluate(trees[0]) == (0, math.inf)


def test_per_case_errors_and_size():
    pset = primitive_set({})
    toolbox = registered(pset, [[1, 2], [3, 4]], [0, 10], loss="mae", per_case=True, size=True)
    assert toolbox.evaluate(parse("add(ARG0, ARG1)", pset)) == (3, 3, 3)


@pytest.mark.parametrize("dtype", [int, bool, float])
def test_a_boolean_problem(dtype):
    pset = gp.PrimitiveSet("main", 4)
    for function, arity in ((operator.and_, 2), (operator.xor, 2), (operator.not_, 1)):
        pset.addPrimitive(function, arity)
    pset.addPrimitive(lambda c, a, b: a if c else b, 3, name="if_then_else")
    pset.addTerminal(1)
    pset.addTerminal(0)
    rows = np.array(list(itertools.product((0, 1), repeat=4)))
    trees, parity = random_trees(pset, 200), rows.sum(axis=1) % 2
    toolbox = base.Toolbox()
    evaluate = fastgp.deap.register(toolbox, pset, rows.astype(dtype), parity, loss="hits")
    hits = [((deap_outputs(gp.compile(tree, pset), rows) == parity).sum(),) for tree in trees]
    assert toolbox.map(toolbox.evaluate, trees) == hits
    assert {path.route for path in evaluate.paths.values()} == {"built in"}


def test_a_typed_set_with_truths_and_objects():
    pset = gp.PrimitiveSetTyped("main", [float, float], float)
    pset.addPrimitive(operator.add, [float, float], float)
    pset.addPrimitive(operator.lt, [float, float], bool)
    pset.addPrimitive(operator.or_, [bool, bool], bool)
    pset.addPrimitive(lambda c, a, b: a if c else b, [bool, float, float], float, name="choose")
    pset.addPrimitive(lambda word, a: len(word) * a, [str, float], float, name="times")
    pset.addPrimitive(operator.concat, [str, str], str)
    pset.addTerminal("word", str)
    pset.addTerminal(False, bool)
    trees, toolbox = random_trees(pset, 200), registered(pset)
    expected = [deap_loss(tree, pset) for tree in trees]
    np.testing.assert_allclose(np.ravel(toolbox.map(toolbox.evaluate, trees)), expected)


@pytest.mark.parametrize("functions", [ROW_FUNCTIONS, {"atan": math.atan}])
def test_adfs(functions):
    psets = [primitive_set(functions, n, name) for name, n in (("main", 2), ("f", 3), ("g", 1))]
    for caller, callee in itertools.combinations(psets, 2):
        caller.addADF(callee)
    individuals = list(zip(*(random_trees(pset, 150, depth=3) for pset in psets), strict=True))
    toolbox = registered(psets, loss="mae", size=True)
    ours = np.array(toolbox.map(toolbox.evaluate, individuals))
    outputs = np.array([deap_outputs(gp.compileADF(trees, psets), X) for trees in individuals])
    losses = np.fmin(np.abs(outputs - Y).mean(axis=1), np.inf)
    assert np.isclose(ours[:, 0], losses).mean() > 0.98
    assert ours[0, 1] == sum(map(len, individuals[0]))
    np.testing.assert_allclose(fastgp.deap.compile(individuals[0], psets)(*X.T), outputs[0])


def test_a_deep_tree_does_not_stop_the_batch():
    pset = primitive_set({"neg": operator.neg, "atan": math.atan})
    deep = [pset.mapping["neg"]] * 20_000 + [pset.mapping["ARG0"]]
    toolbox = registered(pset, [[0, 0]], [3], loss="sae")
    assert toolbox.map(toolbox.evaluate, [deep, [pset.mapping["atan"], *deep]]) == [(3,), (3,)]


def test_changed_data_and_terminals_are_noticed():
    pset, table, y = primitive_set({}), np.ones((3, 2)), np.zeros(3)
    pset.addTerminal(1.0, name="k")
    toolbox, tree = registered(pset, table, y, loss="sae"), parse("mul(ARG0, k)", pset)
    function, losses = fastgp.deap.compile(tree, pset), [toolbox.evaluate(tree)]
    assert function(*table.T).tolist() == [1, 1, 1]
    table[2, 0] = 5
    losses.append(toolbox.evaluate(tree))
    assert function(*table.T).tolist() == [1, 1, 5]
    y[0] = 1
    losses.append(toolbox.evaluate(tree))
    pset.context["k"] = 2.0
    assert [*losses, toolbox.evaluate(tree)] == [(3,), (7,), (6,), (13,)]


def test_columns_with_the_arguments_names_are_matched_by_name():
    pset = primitive_set({})
    frame = pd.DataFrame({"ARG1": [1.0], "ARG0": [5.0]})
    assert registered(pset, frame, [0], loss="sae").evaluate(parse("ARG0", pset)) == (5,)


def test_map_is_an_ordinary_map_for_anything_else():
    pset = primitive_set({})
    toolbox, trees = registered(pset), random_trees(pset, 5)
    plain = toolbox.map(toolbox.evaluate, trees)
    assert list(toolbox.map(pow, [2, 3], [2, 2])) == [4, 9]
    toolbox.decorate("evaluate", lambda f: lambda tree: (f(tree)[0] + 1,))
    assert list(toolbox.map(toolbox.evaluate, trees)) == [(loss + 1,) for (loss,) in plain]


def test_compile_takes_one_row_too():
    pset = primitive_set(ROW_FUNCTIONS)
    assert fastgp.deap.compile(parse("div(ARG0, ARG1)", pset), pset)(3, 2) == 1.5


def test_workers_give_the_same_fitness():
    pset = primitive_set({"half": lambda a: a / 2})
    toolbox, trees = registered(pset), [gp.PrimitiveTree(t) for t in random_trees(pset, 20)]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(toolbox.evaluate, trees) == toolbox.map(toolbox.evaluate, trees)


@pytest.mark.filterwarnings("ignore:Ephemeral")
def test_ephemerals_made_by_a_lambda_need_no_pickling():
    pset = primitive_set({})
    pset.addEphemeralConstant("drawn", lambda: random.random())
    trees, table = random_trees(pset, 300), np.resize(X, (20_000, 2))
    one, two = (registered(pset, table, table[:, 0], n_jobs=n_jobs) for n_jobs in (1, 2))
    copy = pickle.loads(pickle.dumps(one.evaluate))
    assert one.map(one.evaluate, trees) == two.map(two.evaluate, trees) == list(map(copy, trees))


def test_early_termination_marks_its_estimates():
    pset = primitive_set(ROW_FUNCTIONS)
    trees, early, full = (
        random_trees(pset, 100),
        registered(pset, termination="best-so-far"),
        registered(pset),
    )
    estimates, losses = (np.ravel(t.map(t.evaluate, trees)) for t in (early, full))
    exact = np.array([tree.exact for tree in trees])
    assert (estimates[exact] == losses[exact]).all()
    assert estimates.min() == losses.min() < estimates[~exact].min()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda p: p.addPrimitive(math.sin, 1), {"inputs": "arrays"}, "'sin'.*not accept columns"),
        (lambda p: p.addPrimitive(math.sin, 2), {}, "'sin'.*numbers or columns"),
        (lambda p: p.addPrimitive(operator.and_, 2), {}, "'and_'.*X's floats"),
        (lambda p: p.addTerminal(print), {}, "terminal 'print'"),
        (lambda p: p.addADF(gp.PrimitiveSet("f", 1)), {}, "'f' is not in .* an ADF"),
        (lambda p: p.addPrimitive(lambda a: None, 1, name="f"), {}, "'f'.*returns None"),
        (lambda p: p.addPrimitive(lambda a: mth.sin(a), 1, name="f"), {}, "'f'.*mth"),  # noqa: F821
        (lambda p: None, {"X": X.T}, "rows x 2 arguments"),
        (lambda p: None, {"per_case": True, "termination": "best-so-far"}, "every case"),
    ],
)
def test_refusals(change, options, message):
    change(pset := primitive_set({}))
    with pytest.raises(ValueError, match=message):
        registered(pset, **options)


def test_importing_fastgp_imports_no_host(new_process):
    code = "import sys, fastgp; fastgp.evolve; print({'deap', 'gplearn', 'grape'} & {*sys.modules})"
    assert new_process(code) == "set()"


def test_compile_takes_text_and_keywords_as_deap_does():
    function = fastgp.deap.compile("sub(ARG0, ARG1)", primitive_set({}))
    np.testing.assert_array_equal(function(X[:, 0], ARG1=X[:, 1]), X[:, 0] - X[:, 1])
    assert function(ARG1=1, ARG0=3) == 2
