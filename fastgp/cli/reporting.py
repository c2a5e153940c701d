"""Progress on standard error, and results on standard output."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fastgp.problems.problem import Problem
    from fastgp.programs.program import Program
    from fastgp.search.records import Generation, Result


@contextmanager
def search_progress(total: float, unit: str) -> Iterator[Callable[[Generation], None]]:
    """A callback for a search. Its bar waits for the first generation, so errors stand alone."""
    from tqdm import tqdm

    with ExitStack() as stack:

        @cache
        def bar() -> Any:
            return stack.enter_context(
                tqdm(total=total, unit=unit, unit_scale=total > 999, leave=False)
            )

        def advance(record: Generation) -> None:
            bar().update(1 if unit == "generation" else record.evaluations)

        yield advance


def search_summary(result: Result) -> dict[str, Any]:
    return {
        "generations": len(result.history),
        "stop_reason": result.stop_reason,
        "work": result.work,
        "full_work": result.full_work,
        "seconds": result.history[-1].seconds,
    }


def describe_program(problem: Problem, program: Program, target: str = "y") -> str:
    from fastgp.problems.dynamic import DynamicModel

    if isinstance(problem, DynamicModel):
        return "\n".join(
            f"d{name}/dt = {rate}" for name, rate in problem.equations(program).items()
        )
    return f"{target} = {program}"


def describe_search(result: Result) -> str:
    text = f"{len(result.history)} generations in {result.history[-1].seconds:.2f} s"
    if result.stop_reason == "interrupted":
        text += ", then interrupted"
    if result.work < result.full_work:
        text += f"; early termination saved {1 - result.work / result.full_work:.0%} of the work"
    return text


def print_json(document: dict[str, Any]) -> None:
    """JSON has no infinity or NaN, so they become null."""
    print(json.dumps(json.loads(json.dumps(document), parse_constant=lambda _: None), indent=2))
