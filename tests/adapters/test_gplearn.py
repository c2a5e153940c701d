import math
import pickle

import gplearn.fitness
import gplearn.functions
import gplearn.genetic
import numpy as np
import pytest
from gplearn._program import _Program
from scipy import stats
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import fastgp
from fastgp.gplearn import (
    SymbolicClassifier,
    SymbolicRegressor,
    SymbolicTransformer,
    make_fitness,
    make_function,
    to_program,
)
from fastgp.gplearn.functions import BUILT_IN
from tests import reference

X = np.random.default_rng(0).uniform(-1, 1, (60, 3))
Y = X[:, 0] ** 2 - X[:, 1] ** 2 + X[:, 1] - 1
WEIGHTS = np.random.default_rng(1).integers(3, size=60).astype(float)
SMALL = {"population_size": 120, "generations": 4, "random_state": 0}
VARIED = dict.fromkeys(
    ["p_crossover", "p_subtree_mutation", "p_hoist_mutation", "p_point_mutation"], 0.22
)
THEIRS = gplearn.functions._function_map


def in_gplearn(nodes, functions=THEIRS):
    nodes = [functions.get(node.name, node) if hasattr(node, "name") else node for node in nodes]
    return _Program(None, None, (0, 0), None, 3, None, None, 0, 0, None, program=nodes)


@pytest.mark.parametrize("cls", [SymbolicRegressor, SymbolicClassifier, SymbolicTransformer])
def test_parameters_and_defaults_are_gplearn_s(cls):
    theirs = getattr(gplearn.genetic, cls.__name__)().get_params()
    assert cls().get_params() == theirs | {"termination": "none"}


@np.errstate(all="ignore")
def test_10000_random_programs_agree_with_gplearn():
    table = reference.awkward_table(12, 3)
    fit = SymbolicRegressor(population_size=10_000, generations=1, function_set=list(BUILT_IN))
    programs = list(fit.set_params(init_depth=(1, 4), random_state=0).fit(X, Y)._programs[0])

    def shaken(index, seed):
        functions = THEIRS | {
            name: gplearn.functions._Function(reference.shaking(THEIRS[name], [seed, i]), name, 1)
            for i, name in enumerate(["sin", "cos", "tan", "log"])
        }
        return in_gplearn(programs[index].program, functions).execute(table)

    theirs = [in_gplearn(program.program) for program in programs]
    ours = fastgp.gplearn.programs.execute(programs, table)
    reference.assert_agree_to_rounding(ours, [p.execute(table) for p in theirs], shaken)
    np.testing.assert_array_equal(fastgp.Evaluator(table).predict(map(to_program, theirs)), ours)


def test_programs_that_gplearn_fitted_convert():
    cube = gplearn.functions.make_function(function=lambda a: a * a * a, name="add", arity=1)
    fit = gplearn.genetic.SymbolicRegressor(function_set=["sub", "div", cube], **SMALL).fit(X, Y)
    converted = pickle.loads(pickle.dumps(fastgp.Population(map(to_program, fit._programs[-1]))))
    losses = fastgp.Evaluator(X, Y).score(converted).loss
    np.testing.assert_allclose(losses, [program.raw_fitness_ for program in fit._programs[-1]])


@pytest.mark.parametrize("max_samples", [1.0, 0.7])
@pytest.mark.parametrize("metric", gplearn.fitness._fitness_map)
@np.errstate(all="ignore")
def test_every_fitness_is_gplearn_s(metric, max_samples):
    classifies = metric == "log loss"
    y, transform = (Y > -1.0, gplearn.functions.sig1) if classifies else (Y, lambda p: p)
    estimator = (SymbolicClassifier if classifies else SymbolicRegressor)(
        metric=metric, max_samples=max_samples, **SMALL
    )
    measure = gplearn.fitness._fitness_map[metric]
    for program in estimator.fit(X, y, WEIGHTS)._programs[-1]:
        theirs = in_gplearn(program.program)
        outputs, used = transform(theirs.execute(X)), np.isin(range(60), program.indices_)
        assert (used.sum(), program.depth_) == (60 * max_samples, theirs.depth_)
        close = closeness(outputs, metric)
        assert program.raw_fitness_ == close(measure(y, outputs, WEIGHTS * used))
        assert program.fitness_ == pytest.approx(
            program.raw_fitness_ - measure.sign * 0.001 * theirs.length_
        )
        if max_samples < 1:
            assert program.oob_fitness_ == close(measure(y, outputs, WEIGHTS * ~used))


def closeness(outputs, metric):
    """The correlation of what is constant but for rounding is noise."""
    is_noise = metric == "pearson" and np.ptp(outputs) < 1e-9
    return lambda value: pytest.approx(value, abs=1 if is_noise else 1e-9, rel=1e-6)


def test_children_are_bred_as_in_gplearn():
    """Whole generations have the same distribution of sizes and depths, without selection."""
    settings = {"population_size": 1500, "tournament_size": 1, "generations": 2, **VARIED}
    ours, theirs = (
        module.SymbolicRegressor(random_state=0, **settings).fit(X, Y)._programs[-1]
        for module in (fastgp.gplearn, gplearn.genetic)
    )
    for method in ("Crossover", "Subtree Mutation", "Hoist Mutation", "Point Mutation"):
        for measure in (
            lambda p: p.length_,
            lambda p: p.depth_,
            lambda p: len(p.parents["parent_nodes"]),
            lambda p: np.mean([isinstance(node, float) for node in p.program]),
        ):
            a, b = (
                [measure(p) for p in side if p.parents["method"] == method]
                for side in (ours, theirs)
            )
            assert stats.mannwhitneyu(a, b).pvalue > 0.002


def test_results_over_seeds_are_as_gplearn_s():
    ours, theirs = (
        [
            module.SymbolicRegressor(population_size=100, generations=5, random_state=seed)
            .fit(X, Y)
            ._program.raw_fitness_
            for seed in range(seeds)
        ]
        for module, seeds in ((fastgp.gplearn, 200), (gplearn.genetic, 25))
    )
    assert stats.ks_2samp(ours, theirs).pvalue > 0.01


def test_parents_tell_how_a_child_was_made():
    fit = SymbolicRegressor(p_point_replace=0.3, **SMALL, **VARIED).fit(X, Y)
    *_, before, last = fit._programs
    assert None in list(before)
    for child in last:
        made, nodes = child.parents, child.program
        parent, removed = before[made["parent_idx"]].program, made["parent_nodes"]
        kept = [node for index, node in enumerate(parent) if index not in removed]
        if made["method"] == "Crossover":
            donor = before[made["donor_idx"]].program
            given = [node for index, node in enumerate(donor) if index not in made["donor_nodes"]]
            assert nodes == kept[: removed[0]] + given + kept[removed[0] :]
        elif made["method"] == "Subtree Mutation":
            assert nodes[: removed[0]] + nodes[len(nodes) - len(kept) + removed[0] :] == kept
        elif made["method"] == "Point Mutation":
            assert [node for index, node in enumerate(nodes) if index not in removed] == kept
        else:
            assert nodes == kept


def test_a_warm_start_gives_the_straight_run_even_after_pickling():
    options = {"max_samples": 0.8, "parsimony_coefficient": "auto", "low_memory": True}
    paused = pickle.loads(pickle.dumps(SymbolicRegressor(**SMALL, **options).fit(X, Y)))
    resumed = paused.set_params(generations=7, warm_start=True).fit(X, Y)
    straight = SymbolicRegressor(**SMALL | {"generations": 7}, **options).fit(X, Y)
    assert resumed.run_details_["average_fitness"] == straight.run_details_["average_fitness"]
    assert (str(resumed), resumed._programs[-2]) == (str(straight), None)


def test_own_functions_and_metrics_fit_pickle_and_predict(new_process, tmp_path):
    functions = [
        make_function(function=lambda a, b: np.where(a > b, a, -b), name="pick", arity=2),
        make_function(function=lambda a: np.arctan(a), name="atan", arity=1),
    ]
    assert [function.path.route for function in functions] == ["translated", "python"]
    metric = make_fitness(function=lambda y, p, w: -np.max(abs(y - p)), greater_is_better=True)
    fit = SymbolicRegressor(function_set=["add", *functions], metric=metric, **SMALL).fit(X, Y)
    for program in fit._programs[-1]:
        theirs = {
            f.name: gplearn.functions._Function(f, f.name, f.arity) for f in fit._function_set
        }
        assert program.raw_fitness_ == -max(abs(Y - in_gplearn(program.program, theirs).execute(X)))
    del fit._programs
    (path := tmp_path / "fit.pkl").write_bytes(pickle.dumps(fit))
    code = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb')).predict([[1, 2, 3]]))"
    assert new_process(code, path) == str(fit.predict([[1, 2, 3]]))


@pytest.mark.parametrize("greater_is_better", [False, True])
def test_nan_never_wins(greater_is_better):
    def mostly_nan(y, outputs, w):
        return math.nan if outputs[0] < 0.5 else -1.0 if greater_is_better else 1.0

    metric = make_fitness(function=mostly_nan, greater_is_better=greater_is_better)
    fit = SymbolicRegressor(metric=metric, **SMALL).fit(X, Y)
    assert abs(fit._program.raw_fitness_) == 1


def test_the_transformer_picks_what_gplearn_would():
    fit = SymbolicTransformer(hall_of_fame=30, n_components=4, **SMALL | {"generations": 1})
    outputs = fit.fit_transform(X, Y)
    ranked = sorted(fit._programs[-1], key=lambda program: -program.raw_fitness_)[:30]
    columns = [program.execute(X) for program in ranked]
    while len(columns) > 4:
        alike = abs(np.corrcoef(columns)) - np.eye(len(columns))
        del columns[max(np.unravel_index(alike.argmax(), alike.shape))]
    np.testing.assert_array_equal(outputs.T, columns)
    assert [p.raw_fitness_ for p in fit] == sorted((p.raw_fitness_ for p in fit), reverse=True)


def test_early_termination_and_threads_return_an_exact_best():
    table, y = np.resize(X, (6000, 3)), np.resize(Y, 6000)
    one, two = (
        SymbolicRegressor(termination="best-so-far", n_jobs=n_jobs, **SMALL).fit(table, y)
        for n_jobs in (1, 2)
    )
    assert str(one) == str(two)
    assert not all(program.exact_ for program in one._programs[-1])
    assert one._program.raw_fitness_ == pytest.approx(abs(one.predict(table) - y).mean())


def test_text_and_graphviz():
    names = ['say "a"', "b", "c"]
    program = fastgp.gplearn.programs.Program([BUILT_IN["sub"], 0, 0.12345], names)
    assert str(program) == 'sub(say "a", 0.12345)'
    assert '1 [label="say \\"a\\""' in program.export_graphviz()
    assert "0 -> 1;\n0 -> 2;" in program.export_graphviz(fade_nodes=[1])


def test_in_a_pipeline_and_a_grid_search():
    pipeline = make_pipeline(SymbolicTransformer(**SMALL), SymbolicClassifier(**SMALL))
    grid = {"symbolicclassifier__class_weight": [None, "balanced"]}
    assert GridSearchCV(pipeline, grid, cv=2).fit(X, X[:, 0] > X[:, 1]).best_score_ > 0.8


@parametrize_with_checks(
    [
        SymbolicRegressor(population_size=1000, generations=5),
        SymbolicClassifier(population_size=100, generations=5),
        SymbolicTransformer(population_size=50, hall_of_fame=10, generations=3),
    ]
)
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"function_set": ["add", "exp"]}, "unknown function 'exp'"),
        ({"metric": "log loss"}, "unknown metric"),
        ({"p_crossover": 1.0}, "add up to at most 1"),
        ({"feature_names": ["a"]}, "3 strings"),
        ({"max_samples": 0.0}, "max_samples"),
        ({"metric": "pearson", "termination": "best-so-far"}, "built-in error metric"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(ValueError, match=message):
        SymbolicRegressor(**options).fit(X, Y)


def test_a_function_must_be_closed():
    with pytest.raises(ValueError, match="finite where its arguments are 0"):
        make_function(function=np.divide, name="div", arity=2)
