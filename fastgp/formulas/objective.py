"""The loss that a formula is fitted under: a named one, or a formula for a row's error."""

from dataclasses import replace

import numpy as np

from fastgp.evaluation.evaluator import Evaluator
from fastgp.evaluation.losses import LOSSES
from fastgp.programs.parsing import ParseError
from fastgp.programs.program import Population, parse
from fastgp_kernels.bytecode import Floats

_NAMED = {"sae": "abs(p - y)", "mae": "abs(p - y)", "sse": "", "mse": "", "rmse": ""}


class Objective:
    def __init__(self, loss: str) -> None:
        if not isinstance(loss, str):
            raise TypeError(
                'a loss is a name or a formula as text, such as "abs(p - y)**1.5", since its '
                "derivative is needed; a Python function cannot be used"
            )
        self.name, self.error = loss, _NAMED.get(loss, loss)  # no formula for squared errors
        self.loss = LOSSES[loss if loss in _NAMED else "mae"]
        if loss not in _NAMED:
            try:
                parse(loss, ("p", "y"))
            except ParseError as error:
                raise ValueError(
                    f"the loss must be one of {', '.join(_NAMED)}, or a formula in the prediction "
                    f"p and the target y; {error}"
                ) from None

    def check(self, y: Floats) -> None:
        if self.name not in _NAMED:
            ends = np.quantile(y, [0.1, 0.5, 0.9])
            gaps = np.array([[0], [-0.01], [0.01]]) * (np.ptp(y) or 1)
            pairs = np.column_stack([(ends + gaps).ravel(), np.tile(ends, 3)])
            errors = Evaluator(pairs, names=("p", "y")).predict(self.error).reshape(3, 3)
            if not (np.isfinite(errors[0]).all() and (errors >= errors[0].clip(0)).all()):
                raise ValueError(f"the loss {self.name} must be 0 or more, and lowest where p = y")

    def error_of(self, residual: float, y: float) -> float:
        if not self.error:
            return float(residual**2)
        errors = Evaluator([[y + residual, y]], names=("p", "y")).predict(self.error)
        return max(float(errors.item()), 1e-300)

    def deviance(self, totals: Floats) -> Floats:
        """Twice the negative log-likelihood of a row, but for a constant."""
        return np.log(totals) * (2 if self.error else 1)

    def losses(self, programs: Population, X: Floats, y: Floats, weights: Floats | None) -> Floats:
        """Exact ones, from the residuals."""
        if self.name in _NAMED:
            return Evaluator(X, y, self.name, weights).score(programs).loss
        table, as_it_is = Evaluator(X), replace(self.loss, case_error="absolute")
        errors = (
            Evaluator(
                np.nan_to_num([table.predict(program)[0], y], nan=np.inf).T, names=("p", "y")
            ).predict(self.error)[0]
            for program in programs
        )
        return np.fmin([as_it_is.from_errors(each, weights) for each in errors], np.inf)
