"""Plain NumPy and plain loops, simple enough to check by eye."""

import math

import numpy as np

from fastgp import BestSoFar
from fastgp.evaluation.matching import Interface
from fastgp.search.breeding import Breeder
from fastgp.search.settings import Settings
from fastgp_kernels.bytecode import CONSTANT, FIRST_PRIMITIVE, VARIABLE
from fastgp_kernels.primitives import PRIMITIVES

ALL_FUNCTIONS = [entry.name for entry in PRIMITIVES]
EXACT_FUNCTIONS = [entry.name for entry in PRIMITIVES if not entry.ulps]


def random_programs(count, functions=ALL_FUNCTIONS, columns=3, seed=0, depths=(0, 5), **more):
    interface = Interface(columns, more.pop("names", None), more.pop("outputs", 1))
    settings = Settings(
        function_set=functions, init_depth=depths, **{"const_range": (-3, 3)} | more
    )
    breeder = Breeder(interface, settings, np.random.default_rng(seed))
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
