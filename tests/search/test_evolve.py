import math
import signal
import threading
import tracemalloc

import numpy as np
import pytest

import fastgp
from fastgp.problems.benchmarks import REGRESSIONS
from tests.reference import ALL_FUNCTIONS


def regression(rows=300, **options):
    X = np.random.default_rng(0).uniform(-2, 2, (rows, 3))
    return fastgp.Regression(X, X[:, 0] * X[:, 1] + np.sin(X[:, 2]), **options)


@pytest.mark.parametrize(
    ("name", "solution", "shape", "span"),
    [
        ("Qrt", "x0*(1 + x0*(1 + x0*(1 + x0)))", (200, 1), (-1, 1)),
        ("Root", "x0**0.5", (200, 1), (0, 4)),
        ("2vFrac", "x0**4/(x0**4 + 1) + x1**4/(x1**4 + 1)", (400, 2), (-5, 5)),
        ("2vQrt", "x0**3*(x0 - 1) + x1*(x1/2 - 1)", (400, 2), (-3, 3)),
        ("Trg1", "4*cos(x0)**3 - 3*cos(x0)", (200, 1), (0, 2)),
        ("Trg2", "sin(x0*x0)*cos(x0)", (200, 1), (-2, 2)),
        ("2vTrg1", "x0*x1 + sin(x0*x1 - x0 - x1 + 1)", (400, 2), (-3, 3)),
        ("2vTrg2", "3*(sin(x0 + x1) + sin(x0 - x1))", (400, 2), (-5, 5)),
    ],
)
def test_named_problems(name, solution, shape, span):
    problem = fastgp.problem(name, random_state=1)
    assert (problem.X.shape, problem.loss) == (shape, "sae")
    assert (problem.X.min(), problem.X.max()) == pytest.approx(span, abs=0.15)
    assert fastgp.Evaluator(problem.X, problem.y).score(solution).loss[0] < 1e-13


@pytest.mark.parametrize("name", REGRESSIONS)
def test_the_returned_loss_is_exact_and_work_is_saved(name):
    problem = fastgp.problem(name, random_state=2)
    result = fastgp.evolve(problem, random_state=2, generations=15)
    outputs = fastgp.Evaluator(problem.X).predict(str(result.best))[0]
    assert result.loss == pytest.approx(np.abs(outputs - problem.y).sum(), rel=1e-9, abs=1e-12)
    assert result.work < result.full_work
    losses = [record.best_loss for record in result.history]
    assert losses == sorted(losses, reverse=True)
    assert [record.evaluations for record in result.history] == [500] + [498] * 14


def test_finds_an_exact_formula_and_stops(dtype):
    functions = ["add", "mul", "sin"]
    result = fastgp.evolve(
        regression(), function_set=functions, stopping_criteria=1e-6, random_state=0, dtype=dtype
    )
    assert (result.stop_reason, result.loss <= 1e-6) == ("stopping_criteria", True)


def test_without_termination_all_work_is_done_and_elites_survive():
    result = fastgp.evolve(regression(), termination="none", generations=8, random_state=0)
    assert result.work == result.full_work
    assert fastgp.Evaluator(regression().X, regression().y).score(
        result.population
    ).loss.min() == pytest.approx(result.loss)


def test_limits_hold_with_every_primitive_and_a_users_own():
    functions = [*ALL_FUNCTIONS, fastgp.primitive("blend", "a*b + c*d")]
    result = fastgp.evolve(
        regression(), function_set=functions, max_depth=4, max_size=12, random_state=0
    )
    assert max(program.depth for program in result.population) <= 4
    assert result.population.sizes.max() <= 12


def test_sorted_rows_are_shuffled_with_their_weights():
    X = np.arange(1000.0)[:, None]
    problem = fastgp.Regression(X, np.where(X < 500, X, 1e6), sample_weight=X[:, 0] < 500)
    assert fastgp.evolve(problem, generations=3, random_state=0).loss == 0
    first_rows = problem.scorer(np.random.default_rng(0)).table.inputs()[:50]
    assert first_rows.max() > 900


def test_a_seed_gives_the_same_run_for_any_n_jobs():
    """Need: seeded runs do not differ once they are parallel."""
    first, second, other = (
        fastgp.evolve(regression(50_000), generations=6, random_state=seed, n_jobs=n_jobs)
        for seed, n_jobs in ((1, 1), (1, 3), (2, 1))
    )
    assert (first.best, first.loss, first.work) == (second.best, second.loss, second.work)
    assert list(first.population) == list(second.population) != list(other.population)


def test_callback_and_time_limit_stop_the_run():
    result = fastgp.evolve(regression(), callback=lambda record: record.generation == 3)
    assert (result.stop_reason, len(result.history)) == ("callback", 4)
    assert fastgp.evolve(regression(), max_time=0).stop_reason == "max_time"


def test_memory_does_not_grow_with_generations():
    """Need: memory depends on population and data size, not on the length of the run."""

    def peak(generations):
        tracemalloc.start()
        settings = {"max_size": 15, "population_size": 2000, "random_state": 0}
        fastgp.evolve(regression(), generations=generations, **settings)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(2)
    assert peak(300) < 1.5 * peak(30)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_keeps_the_best_so_far(n_jobs):
    """Need: the search stops, keeps its best formula, and a new search still works."""
    problem = regression(100_000)

    def press_ctrl_c(record):
        if record.generation == 1:
            threading.Timer(0.02, signal.raise_signal, [signal.SIGINT]).start()

    result = fastgp.evolve(problem, generations=10**6, callback=press_ctrl_c, n_jobs=n_jobs)
    assert result.stop_reason == "interrupted"
    assert fastgp.Evaluator(problem.X, problem.y).score(result.best).loss[0] == pytest.approx(
        result.loss
    )
    assert fastgp.evolve(regression(), generations=2).stop_reason == "generations"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"populationsize": 5}, "did you mean 'population_size'"),
        ({"population_size": 0}, "population_size must be a whole number of 2 or more"),
        ({"generations": 2.5}, "generations"),
        ({"elites": 500}, "elites"),
        ({"p_crossover": 0.9}, "add up to at most 1"),
        ({"p_point_replace": math.nan}, "p_point_replace"),
        ({"function_set": ["sine"]}, "did you mean 'sin'"),
        ({"function_set": []}, "function_set"),
        ({"init_depth": (4, 2)}, "init_depth"),
        ({"const_range": (0, math.inf)}, "const_range"),
        ({"termination": "best"}, "termination"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fastgp.evolve(regression(), **settings)
