"""Plain NumPy and plain loops, simple enough to check by eye."""

import math

import numpy as np

from fastgp import BestSoFar
from fastgp.evaluation.matching import Interface
from fastgp.search.breeding import breeder_for
from fastgp.search.settings import Settings
from fastgp_kernels.bytecode import CONSTANT, FIRST_PRIMITIVE, VARIABLE
from fastgp_kernels.primitives import PRIMITIVES

LOSSES = ["sae", "mae", "mse", "rmse"]
ALL_FUNCTIONS = [entry.name for entry in PRIMITIVES]
EXACT_FUNCTIONS = [entry.name for entry in PRIMITIVES if not entry.ulps]


def random_programs(count, functions=ALL_FUNCTIONS, columns=3, seed=0, depths=(0, 5), **more):
    interface = Interface(columns, more.pop("names", None), more.pop("outputs", 1))
    settings = Settings(
        function_set=functions, init_depth=depths, **{"const_range": (-3, 3)} | more
    )
    breeder = breeder_for(interface, settings, np.random.default_rng(seed))
    return breeder.language.express(breeder.random.ramped(count))


def predict(program, X):
    (only,) = outputs(program, X)
    return only


@np.errstate(all="ignore")
def outputs(program, X):
    stack = []
    for opcode, operand in zip(program.opcodes, program.operands, strict=True):
        if opcode == VARIABLE:
            stack.append(X[:, int(operand)])
        elif opcode == CONSTANT:
            stack.append(np.full(len(X), operand, X.dtype))
        else:
            entry = PRIMITIVES[opcode - FIRST_PRIMITIVE]
            stack[-entry.arity :] = [entry.numpy(*stack[-entry.arity :])]
    return stack


def score(predictions, y, loss, weights=None, bound=math.inf):
    """One program's loss, cases and exactness, a case at a time. `bound` is on the total."""
    weights = [1.0] * len(y) if weights is None else weights.tolist()
    used = [case for case, weight in enumerate(weights) if weight > 0]
    total = seen = 0.0
    for case in used:
        difference = float(predictions[case]) - float(y[case])
        total += weights[case] * (difference * difference if "mse" in loss else abs(difference))
        seen += weights[case]
        cases = len(y) if case == used[-1] else case + 1
        if not math.isfinite(total):
            return math.inf, cases, True, math.inf
        if total > bound:
            break
    value = {"sae": total * sum(weights) / seen, "rmse": math.sqrt(total / seen)}
    return value.get(loss, total / seen), cases, case == used[-1], total


def score_best_so_far(predictions, y, loss, weights=None):
    bound, rows = math.inf, []
    for predicted in predictions:
        *row, total = score(predicted, y, loss, weights, bound)
        bound = min(bound, total)
        rows.append(row)
    return tuple(map(np.array, zip(*rows, strict=True)))


def assert_agree_to_rounding(ours, theirs, shaken):
    """`shaken(i, seed)` is the host's result for program i, with the last bits of each step moved.

    Wherever the two sides differ by more than rounding, the host must differ as much from itself.
    """
    ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
    with np.errstate(all="ignore"):
        apart = ~np.isclose(ours, theirs, rtol=1e-9, atol=1e-12, equal_nan=True)
        exceptions = np.flatnonzero(apart.reshape(len(ours), -1).any(axis=1))
        assert len(exceptions) < 0.1 * len(ours)
        for i in exceptions:
            again = np.array([shaken(i, seed) for seed in range(12)], float)
            unsteady = ~np.isclose(again, theirs[i], rtol=1e-10, atol=1e-13, equal_nan=True)
            assert (unsteady.any(axis=0) | ~apart[i]).all(), (i, ours[i], theirs[i])


def shaking(function, seed):
    """`function`, with an error of a few units in the last place."""
    factor = 1 + float(np.random.default_rng(seed).integers(-4, 5)) * 2**-52
    return lambda *arguments: function(*arguments) * factor


def awkward_table(rows, columns, seed=0):
    """Ordinary numbers, with zeros, negatives and huge values among them."""
    rng = np.random.default_rng(seed)
    X = rng.normal(0, 2, (rows, columns))
    special = rng.choice([0, 0, 1, -1, 0.001, -1e-7, 1e6, -1e155, 1e300], X.shape)
    return np.where(rng.random(X.shape) < 0.3, special, X)


def assert_follows_the_rule(problem, programs, errors, loss="sae"):
    """`errors` has each program's signed error on each case."""
    zeros = np.zeros(len(errors[0]))
    full = [score(row, zeros, loss)[0] for row in errors]
    np.testing.assert_allclose(problem.score(programs).loss, full, rtol=1e-9)
    losses, cases, exact = score_best_so_far(errors, zeros, loss)
    assert 0 < exact.sum() < len(exact)
    for n_jobs in (1, 2):
        scores = problem.score(programs, BestSoFar(), n_jobs)
        np.testing.assert_allclose(scores.loss, losses, rtol=1e-9)
        np.testing.assert_array_equal(scores.cases, cases)
        np.testing.assert_array_equal(scores.exact, exact)
