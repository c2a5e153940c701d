import numpy as np
import pytest

import fastgp
from fastgp.evaluation.sampling import Sample
from fastgp.search.evolution import Search

ROWS = 40_000


def hard_problem(kind):
    rng, weights = np.random.default_rng(0), None
    X = rng.uniform(-2, 2, (ROWS, 3))
    y = X[:, 0] * X[:, 1] + X[:, 0] + rng.normal(0, 0.1, ROWS)
    if kind == "sorted":
        X, y = X[y.argsort()], np.sort(y)
    elif kind == "heavy tails":
        y += rng.standard_t(2.1, ROWS)
    elif kind == "weights":
        weights = rng.lognormal(0, 3, ROWS) * (rng.random(ROWS) < 0.5)
    else:
        X[:, 2] = 100 * (np.arange(ROWS) % 1000 == 0)
        y += X[:, 2] * X[:, 1]
    return fastgp.Regression(X, y, "rmse", weights)


each_kind = pytest.mark.parametrize("kind", ["sorted", "heavy tails", "weights", "rare rows"])


@each_kind
def test_winners_are_nearly_those_of_full_evaluation(kind, monkeypatch):
    search = Search(hard_problem(kind), "race", 0, population_size=200, generations=8)
    run, contests = search.race._run, []
    monkeypatch.setattr(search.race, "_run", lambda *a: contests.append(a[2].copy()) or run(*a))
    for record in search:
        losses = search.scorer.losses(search.population())
        assert np.mean(losses[search.race.winners] <= 1.03 * losses[contests[-1]].min(axis=1)) > 0.9
        assert record.best_loss == losses[search.race.elites[0]] == search.cohort.losses.min()
        assert record.work < record.full_work / 2


@each_kind
def test_estimates_are_unbiased(kind):
    scorer, programs = hard_problem(kind).scorer(None), fastgp.Population(["x0", "x1*x2", "3"])
    guides, rng = fastgp.Population(["x0*x1", "log(x0)"]), np.random.default_rng(0)
    sums = [Sample(scorer, guides, 4096, rng).sums(programs, 0, 4096) for _ in range(30)]
    totals = scorer.tally(programs, np.inf).totals
    assert np.sum(sums, axis=(0, 2)) / (30 * 4096) == pytest.approx(totals, rel=0.06)


@pytest.mark.parametrize(
    "settings",
    [
        {"elites": 0},
        {"elites": 5, "parsimony_coefficient": 0.01, "dtype": "float32"},
        {"function_set": ["log", "div", "sub"]},
        {
            "grammar": fastgp.Grammar("<e> ::= (<e>*<e>) | (<e>+<e>) | x0 | x1"),
            "genome": "codons",
            "init_method": "random codons",
        },
    ],
)
def test_the_loss_is_exact_and_the_same_on_any_threads(settings):
    problem = hard_problem("weights")
    one, two = (
        fastgp.evolve(
            problem, termination="race", generations=5, random_state=0, n_jobs=n_jobs, **settings
        )
        for n_jobs in (1, 2)
    )
    assert list(one.population) == list(two.population)
    assert one.loss == pytest.approx(problem.score(one.best).loss[0], rel=1e-6)


@pytest.mark.parametrize(
    ("name", "reason"), [("DE1", "neighbours"), ("Lake", "one before"), ("f1", "tournament")]
)
def test_where_it_is_refused(name, reason):
    with pytest.raises(ValueError, match=reason):
        fastgp.evolve(fastgp.problem(name), termination="race")


def test_early_stopping_returns_the_best_by_validation():
    rng = np.random.default_rng(0)
    noise, unseen = (fastgp.Regression(rng.random((n, 3)), rng.random(n)) for n in (15, 500))
    result = fastgp.evolve(noise, early_stopping=5, validation=unseen, random_state=0)
    losses = unseen.score([record.best for record in result.history]).loss
    assert (result.stop_reason, losses.argmin()) == ("early_stopping", len(losses) - 6)
    assert unseen.score(result.best).loss == result.validation_loss == losses.min()
    assert result.loss == pytest.approx(noise.score(result.best).loss[0])
    with pytest.raises(ValueError, match="needs validation"):
        fastgp.evolve(fastgp.problem("E5P"), early_stopping=5)
