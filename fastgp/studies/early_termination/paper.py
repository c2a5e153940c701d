"""What the paper reports."""

from typing import NamedTuple

RUNS = 60
CITATION = (
    'N. Park, K. Kim and R. I. McKay, "Cutting Evaluation Costs: An Investigation into Early '
    'Termination in Genetic Programming"'
)


class Row(NamedTuple):
    """Mean best fitness with its deviation. Ratios are full evaluation over early termination."""

    full: str
    early: str
    fitness_ratio: float
    time_ratio: float


TABLE_IV = {
    "Qrt": Row("2.97 (1.35)", "1.09 (1.68)", 2.72, 4.17),
    "Root": Row("2.93 (2.28)", "3.43 (3.42)", 0.85, 2.33),
    "2vFrac": Row("43.22 (9.42)", "39.57 (9.81)", 1.09, 1.72),
    "2vQrt": Row("618 (310)", "818 (280)", 0.76, 1.93),
    "Trg1": Row("5.20 (4.05)", "3.01 (2.74)", 1.73, 2.13),
    "Trg2": Row("3.58 (1.97)", "3.49 (2.41)", 1.02, 1.92),
    "2vTrg1": Row("191 (19)", "167 (36)", 1.14, 1.25),
    "2vTrg2": Row("228 (273)", "194 (255)", 1.18, 2.02),
    "DE1": Row("28.91 (10.75)", "28.2 (7.64)", 1.02, 1.71),
    "DE2": Row("153 (132)", "105 (76)", 1.47, 1.94),
    "E5P": Row("6.95 (0.91)", "7.38 (1.08)", 0.94, 1.16),
    "E6P": Row("19.83 (1.29)", "20.35 (1.23)", 0.97, 0.96),
    "E7P": Row("50.15 (1.67)", "49.72 (1.51)", 1.01, 0.96),
    "Lake": Row("17.74 (3.20)", "21.01 (2.64)", 0.84, 1.56),
}


def effect(fitness_ratio: float, cost_ratio: float) -> str:
    """A problem's class in Table V. The cut-offs are ours, and give the paper's table."""
    quality = "better" if fitness_ratio > 1.1 else "worse" if fitness_ratio < 0.9 else "similar"
    return f"{'faster' if cost_ratio > 1.2 else 'not faster'}, {quality}"
