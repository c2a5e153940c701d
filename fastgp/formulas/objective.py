"""The loss that a formula is fitted under: a named one, or a formula for a row's error."""

import numpy as np

from fastgp.evaluation.evaluator import Evaluator
from fastgp.evaluation.losses import LOSSES
from fastgp.programs.parsing import ParseError
from fastgp.programs.program import Population, parse
from fastgp_kernels.bytecode import Floats, Indices

_NAMED = {"sae": "abs(p - y)", "mae": "abs(p - y)", "sse": "", "mse": "", "rmse": ""}
_FAR = 10  # times the range of nine rows in ten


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

    def _errors(self, predictions: Floats, y: Floats) -> Floats:
        """A prediction that is not finite has an infinite error, whatever the formula says."""
        is_finite = np.isfinite(predictions)
        table = Evaluator(
            np.column_stack([np.where(is_finite, predictions, 0), y]), names=("p", "y")
        )
        return np.where(is_finite, table.predict(self.error)[0], np.inf)

    def check(self, y: Floats, start: float) -> None:
        """`start` is the first prediction that a search tries."""
        if self.name in _NAMED:
            return
        at_truth, at_start = self._errors(y, y), self._errors(np.full(len(y), start), y)
        for errors, p in ((at_truth, y), (at_start, np.full(len(y), start))):
            for row in np.flatnonzero(~np.isfinite(errors)):
                raise ValueError(
                    f"the loss {self.name} is not finite at p = {p[row]:g}, y = {y[row]:g}"
                )
        rounding = 1e-9 * np.abs(at_start).mean()
        nearby = [self._errors(y + step * (np.abs(y) + y.std()), y) for step in (-0.01, 0.01)]
        if (np.abs(at_truth) > rounding).any() or (np.array(nearby) < -rounding).any():
            raise ValueError(f"the loss {self.name} must be 0 where p = y, and no lower elsewhere")

    def ordinary_rows(self, y: Floats) -> Indices:
        """Under absolute errors, far outliers hardly move the best fit. But they would drown every
        difference between formulas, and reward those that have a spike at one."""
        low, high = np.quantile(y, [0.05, 0.95])
        reach = _FAR * (high - low) if self.name in ("mae", "sae") and low < high else np.inf
        return np.flatnonzero((low - reach <= y) & (y <= high + reach))

    def error_of(self, residual: float, y: float) -> float:
        if not self.error:
            return float(residual**2)
        return max(float(self._errors(np.array([y + residual]), np.array([y])).item()), 1e-300)

    def deviance(self, totals: Floats) -> Floats:
        """Twice the negative log-likelihood of a row, but for a constant."""
        return np.log(totals) * (2 if self.error else 1)

    def losses(self, programs: Population, X: Floats, y: Floats, weights: Floats | None) -> Floats:
        """Exact ones, from the residuals."""
        if self.name in _NAMED:
            return Evaluator(X, y, self.name, weights).score(programs).loss
        table = Evaluator(X)
        errors = (self._errors(table.predict(program)[0], y) for program in programs)
        return np.fmin([self.loss.from_errors(each, weights) for each in errors], np.inf)
