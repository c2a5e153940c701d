"""What every fitted model offers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from fastgp.programs import rewriting
from fastgp.programs.program import Program


class Forms:
    """An `index` names an entry of the front. Without one, it is the pick."""

    def program_at(self, index: int | None) -> Program:
        raise NotImplementedError

    @property
    def formula_(self) -> str:
        return str(self.program_at(None))

    @property
    def size_(self) -> int:
        return self.program_at(None).size

    def sympy(self, index: int | None = None) -> Any:
        return rewriting.to_sympy(self.program_at(index))

    def latex(self, index: int | None = None) -> str:
        return rewriting.to_latex(self.program_at(index))

    def graphviz(self, index: int | None = None) -> str:
        """In the DOT language."""
        return rewriting.to_graphviz(self.program_at(index))

    def numpy(self, index: int | None = None) -> Callable[[Any], Any]:
        """A function of an array of rows x columns, which calls nothing but NumPy."""
        return partial(rewriting.predict_with_numpy, self.program_at(index))
