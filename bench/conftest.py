"""Times fastgp beside its peers, and prints the figures as Markdown tables."""

import timeit
from collections import defaultdict
from importlib.metadata import version

import numpy as np
import pytest

TABLES = defaultdict(list)


@pytest.fixture
def side_by_side(benchmark):
    """The median seconds of each call. They take turns, so that drift affects them alike.

    pytest-benchmark times the first one, and keeps the others' times beside it.
    """

    def measure(calls, rounds):
        (first, ours), *others = calls.items()
        times = defaultdict(list)

        def time_the_others():
            for name, call in others:
                times[name].append(timeit.timeit(call, number=1))

        benchmark.pedantic(ours, setup=time_the_others, rounds=rounds)
        times[first] = benchmark.stats.stats.data
        benchmark.extra_info.update({name: float(np.median(times[name])) for name in calls})
        return benchmark.extra_info

    return measure


@pytest.fixture
def report(request):
    """Adds a row to the table of the current test function."""
    return TABLES[request.node.originalname].append


def pytest_terminal_summary(terminalreporter):
    packages = ("numba", "numpy", "pyoperon", "deap")
    terminalreporter.line(", ".join(f"{name} {version(name)}" for name in packages))
    for title, rows in TABLES.items():
        terminalreporter.section(title)
        columns = list(dict.fromkeys(column for row in rows for column in row))
        cells = [[row.get(column, "") for column in columns] for row in rows]
        for line in [columns, ["---"] * len(columns), *cells]:
            texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in line)
            terminalreporter.line(f"| {' | '.join(texts)} |")
