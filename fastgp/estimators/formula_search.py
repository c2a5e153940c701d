"""Finds a formula, in the table's own units, with a low root mean squared error.

The search sees columns scaled to mean 0 and deviation 1, which suits its small constants. The
scaling is then folded into the best program. Its terms and the plain columns are weighted by
least squares, and those that do not earn their place are dropped.
"""

from typing import Any

import numpy as np

from fastgp.estimators.weighted_sums import Nodes, WeightedSum, substitute, to_program, variable
from fastgp.evaluation.evaluator import Evaluator
from fastgp.problems.regression import Regression
from fastgp.programs.program import Program
from fastgp.search.evolution import evolve
from fastgp.search.records import Result
from fastgp_kernels.bytecode import CONSTANT, Floats

LOSS = "rmse"
# No division: scaled columns cross zero, so a quotient would hide a pole among the data.
SETTINGS: dict[str, Any] = {
    "function_set": ("add", "sub", "mul", "tanh"),
    "population_size": 4000,
    "generations": 60,
    "init_depth": (2, 4),
    "max_size": 25,
    "p_crossover": 0.5,
    "p_subtree_mutation": 0.3,
    "parsimony_coefficient": 0.001,
}
_NEGLIGIBLE = 1e-20  # a variance, beside 1 for a scaled column
_ROUNDING = 1e-13
_FEWEST_DIGITS = 4
_ROUNDING_COST = 1e-3  # the share by which shorter constants may raise the loss


def find_formula(
    X: Floats, y: Floats, names: tuple[str, ...], **options: Any
) -> tuple[Program, Result]:
    """The formula, and the search that it came from. `options` are passed on to `evolve`."""
    scaled, centres, spreads = _standardised(X)
    result = evolve(Regression(scaled, _standardised(y)[0], LOSS, settings=SETTINGS), **options)
    inputs = [
        (variable(column) + WeightedSum({}, -centre)) * (1 / spread)
        for column, (centre, spread) in enumerate(zip(centres, spreads, strict=True))
    ]
    evaluator = Evaluator(X, y, LOSS)
    parts = [*inputs, substitute(result.best, inputs)]
    terms = list(dict.fromkeys(term for part in parts for term in part.weights))
    fitted = _least_squares(terms, evaluator, y)
    return _with_short_constants(to_program(fitted.nodes(), names), evaluator), result


def _standardised(values: Floats) -> tuple[Floats, Any, Any]:
    """The scaled values, with the centre and spread of each column."""
    size = np.abs(values).max(axis=0)
    size = np.where(size > 0, size, 1)
    shrunk = values / size  # so that no square overflows, and a constant column has no spread
    centre, spread = shrunk.mean(axis=0), shrunk.std(axis=0)
    spread = np.where(spread > 0, spread, 1)
    return (shrunk - centre) / spread, centre * size, spread * size


def _least_squares(terms: list[Nodes], evaluator: Evaluator, y: Floats) -> WeightedSum:
    outputs = evaluator.predict(map(to_program, terms))
    outputs[~np.isfinite(outputs).all(axis=1)] = 0
    scaled, centres, spreads = _standardised(outputs.T)
    chosen = _worthwhile(scaled, _standardised(y)[0])
    effects = np.linalg.lstsq(scaled[:, chosen], y - y.mean())[0]
    # After an exact fit, terms chosen earlier are left with nothing but rounding.
    noise = _ROUNDING * np.abs(y).max()
    weights = np.where(np.abs(effects) > noise, effects, 0) / spreads[chosen]
    offset = float(y.mean() - weights @ centres[chosen])
    return WeightedSum({}, offset * (abs(offset) > noise)) + WeightedSum(
        {terms[index]: float(weight) for index, weight in zip(chosen, weights, strict=True)}
    )


def _worthwhile(terms: Floats, residual: Floats) -> list[int]:
    """Forward selection: add the most useful column for as long as that lowers the BIC."""
    rows, chosen = len(residual), []
    # Among very many columns, some fit by chance (Foster and George's risk inflation).
    price = max(rows, terms.shape[1] ** 2)
    while (error := residual @ residual) > _NEGLIGIBLE * rows:
        squares = (terms * terms).sum(axis=0)
        gains = (residual @ terms) ** 2 / np.where(squares > _NEGLIGIBLE * rows, squares, np.inf)
        best = int(gains.argmax())
        if gains[best] <= error * (1 - price ** (-1 / rows)):
            break
        chosen.append(best)
        unit = terms[:, best] / np.sqrt(squares[best])
        terms, residual = terms - np.outer(unit, unit @ terms), residual - unit * (unit @ residual)
    return chosen


def _with_short_constants(program: Program, evaluator: Evaluator) -> Program:
    constants = program.opcodes == CONSTANT
    candidates = []
    for digits in range(_FEWEST_DIGITS, 18):  # 17 digits change nothing
        operands = program.operands.copy()
        operands[constants] = [float(f"{value:.{digits}g}") for value in operands[constants]]
        candidates.append(Program(program.opcodes, operands, program.names))
    losses = evaluator.score(candidates).loss
    return candidates[int(np.argmax(losses <= losses[-1] * (1 + _ROUNDING_COST)))]
