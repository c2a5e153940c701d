"""The settings of the search for a formula."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from fastgp.programs.program import Program
from fastgp.programs.registry import Primitive, registry
from fastgp.search.settings import check_number

USUAL_EVALUATIONS = 40_000
MAX_SIZE = 500


@dataclass(kw_only=True, eq=False, repr=False)
class FormulaSettings:
    function_set: Sequence[str | Primitive] = (
        "add", "sub", "mul", "div", "square", "sqrt", "exp", "log", "sin", "cos", "tanh",
    )  # fmt: skip
    loss: str = "mse"
    max_size: int = 64
    max_nesting: int = 3
    allow_poles: bool = False
    initial_formulas: Sequence[str | Program] = ()
    max_evaluations: int | None = None
    max_time: float | None = None
    stopping_criteria: float | None = None
    early_stopping: int | None = None
    n_jobs: int | None = 1
    random_state: Any = None


def checked_functions(settings: FormulaSettings) -> list[Primitive]:
    """The other settings are checked too."""
    check_number(settings, "max_size", Integral, 1, MAX_SIZE)
    check_number(settings, "max_nesting", Integral, 0)
    check_number(settings, "max_evaluations", Real, 1, optional=True)
    functions: Any = settings.function_set
    if isinstance(functions, str | None):
        raise TypeError('function_set must be a list, such as ["div", "sin"]')
    if not all(isinstance(f, str | Primitive) for f in functions):
        raise TypeError(
            "function_set is a list of names and of fastgp.primitive(name, formula) results; a "
            "Python function cannot be used, since derivatives and ranges are needed"
        )
    return [registry[f if isinstance(f, str) else f.name] for f in functions]
