"""PonyGE2 is not a package, so these are the few modules of it that a fitness class meets."""

import math
import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import f1_score as scikit_f1

from fastgp import ponyge2
from tests import reference
from tests.adapters.test_grape import grammar_from, random_phenotypes, shaken_numpy

GRAMMAR = """
<e> ::= <e>+<e> | <e>*<e> | (<e>-<e>) | <e>/<e> | aq(<e>,<e>) | pdiv(<e>,<e>) | ave(<e>)
      | np.exp(<e>) | np.tanh(<e>) | np.sin(<e>) | x[:, 0] | x[:,1] | x[:, 0] | x[:, 1] | <c> | <c>
<c> ::= 0.0 | 07.30 | -0.4 | 800 | -720.0 | 1e200
"""


def pdiv(a, b):
    try:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(b == 0, 1.0, a / b)
    except ZeroDivisionError:
        return 1.0


def rmse(y, outputs):
    return math.sqrt(((y - outputs) ** 2).mean())


def f1_score(y, outputs):
    return scikit_f1(y > 0, outputs + 0 * y > 0, average="weighted")


rmse.maximise, f1_score.maximise = False, True
FUNCTIONS = {"np": np, "pdiv": pdiv, "aq": lambda a, b: a / np.sqrt(1 + b**2.0), "ave": np.mean}
X = np.random.default_rng(0).normal(size=(40, 2)).round(1)
Y = 3 * X[:, 0] - 2


@pytest.fixture
def fitness_for(monkeypatch):
    def make(cls=ponyge2.Regression, data=(X, Y, None, None), **settings):
        params = dict.fromkeys(
            ["DATASET_TRAIN", "DATASET_TEST", "ERROR_METRIC", "OPTIMIZE_CONSTANTS"]
        )
        modules = {
            "algorithm.parameters": {"params": params | settings},
            "utilities.fitness.get_data": {"get_data": lambda *_: data},
            "utilities.fitness.error_metric": {"rmse": rmse, "f1_score": f1_score},
            "utilities.fitness.math_functions": FUNCTIONS,
        }
        for name, contents in modules.items():
            monkeypatch.setitem(sys.modules, name, SimpleNamespace(**contents))
        return cls()

    return make


def member(phenotype):
    return SimpleNamespace(phenotype=phenotype, runtime_error=False)


@np.errstate(all="raise")
def as_ponyge2(phenotype, x, y, metric=rmse, **names):
    try:
        return metric(y, eval(phenotype, FUNCTIONS | {"x": x} | names))
    except ArithmeticError:
        return math.nan


@pytest.mark.parametrize(("x", "count"), [(X, 10_000), (reference.awkward_table(40, 2), 1000)])
def test_random_phenotypes_fail_and_score_as_under_numpy_s_errors(fitness_for, tmp_path, x, count):
    phenotypes = random_phenotypes(grammar_from(GRAMMAR, tmp_path), count)
    fitness = fitness_for(data=(x, Y, None, None))
    reference.assert_agree_to_rounding(
        [fitness(member(phenotype)) for phenotype in phenotypes],
        [as_ponyge2(phenotype, x, Y) for phenotype in phenotypes],
        lambda i, seed: as_ponyge2(phenotypes[i], x, Y, np=shaken_numpy(seed)),
    )


@pytest.mark.parametrize(
    ("phenotype", "fails"),
    [
        ("np.tanh(np.exp(800 + x[:, 0]))", True),
        ("x[:, 0] + np.exp(-720)", True),
        ("x[:, 0] + np.exp(-900)", True),
        ("pdiv(x[:, 0], x[:, 1] - x[:, 1])", False),
        ("np.tanh(1e200*1e200)", False),
        ("np.tanh(np.exp(700 + x[:, 0]))", False),
    ],
)
def test_any_floating_point_error_is_a_runtime_error(fitness_for, phenotype, fails):
    loss = fitness_for()(one := member(phenotype))
    assert math.isnan(loss) == one.runtime_error == fails


def test_what_ponyge2_reads_of_the_class(fitness_for):
    plain, tested = fitness_for(), fitness_for(data=(X, Y, X[:5], Y[:5] + 2), DATASET_TEST="t")
    assert (plain.maximise, plain.n_vars, hasattr(plain, "training_test")) == (False, 2, False)
    assert math.isnan(plain.default_fitness)
    assert tested.training_test
    copy = pickle.loads(pickle.dumps(tested))
    assert copy(member("3*x[:, 0] - 2"), dist="test") == pytest.approx(2)


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1)])
@pytest.mark.parametrize("phenotype", ["x[:, 0] + x[:, 1]", "1.0", "np.where(x[:, 1] == 0, 1, 0)"])
def test_classification(fitness_for, labels, phenotype):
    y = np.take(labels, X[:, 0] > 0.3).astype(float)
    fitness = fitness_for(ponyge2.Classification, (X, y, None, None))
    assert fitness.maximise
    assert fitness(member(phenotype)) == pytest.approx(as_ponyge2(phenotype, X, y, f1_score))


def test_constants_are_tuned_and_written_in(fitness_for):
    one = member("c[4]*x[:, 0] - c[1]")
    loss = fitness_for(OPTIMIZE_CONSTANTS=True)(one)
    assert one.phenotype_consec_consts == "c[1]*x[:, 0] - c[0]"
    assert one.opt_consts == pytest.approx([2, 3], abs=1e-4)
    assert loss == pytest.approx(as_ponyge2(one.phenotype, X, Y))


def test_early_termination(fitness_for):
    class Early(ponyge2.Regression):
        termination = "best-so-far"

    fitness, good, bad = fitness_for(Early), member("3*x[:, 0]"), member("100")
    assert (fitness(good), fitness(bad)) == pytest.approx((2, 100 - Y[0]))
    assert (good.exact, bad.exact) == (True, False)
