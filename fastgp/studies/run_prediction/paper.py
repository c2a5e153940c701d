"""What the paper reports."""

from typing import NamedTuple

CITATION = (
    'G. Chennupati, R. M. A. Azad and C. Ryan, "Predict the Performance of GE with an ACO Based '
    'Machine Learning Algorithm" (2014)'
)
LABELLED_RUNS, TEST_RUNS = 1000, 30
LEARNERS = ("J48", "ZeroR", "cAnt-MinerPB", "PART", "JRip")


class Reported(NamedTuple):
    threshold: float  # Table 1: the fitness that a successful run passes
    successes: int  # of the labelled runs
    accuracies: tuple[float, ...]  # Table 3, in the order of LEARNERS
    confusion: tuple[int, int, int, int]  # Table 7: TP, FP, FN and TN
    seconds: tuple[float, float]  # Table 6: plain, and with stopping
    vargha_delaney: float | None  # where the difference in time is significant


PAPER = {
    "f1": Reported(
        0.7, 410, (58.4, 54.12, 78.72, 57.85, 59.18), (15, 6, 3, 6), (91.83, 66.78), None
    ),
    "f2": Reported(
        0.65, 394, (60.61, 60.25, 69.32, 61.19, 62.60), (3, 4, 4, 19), (88.24, 25.43), 0.831
    ),
    "f3": Reported(
        0.7, 152, (79.44, 78.43, 86.96, 80.88, 80.24), (5, 16, 1, 8), (87.65, 61.93), 0.661
    ),
    "f4": Reported(
        1, 482, (54.21, 51.82, 68.12, 56.10, 58.50), (12, 5, 5, 8), (87.73, 52.31), 0.692
    ),
}
# Table 2: three runs on f1, with BFC, AFC, AALC, AELC and the class.
SAMPLE_ROWS = (
    (0.0220119, 0.0481755, 2.005, -18.995, "no"),
    (0.0530694, 0.0641799, 6.105, -12.565, "yes"),
    (0.0868888, 0.0622562, 10.945, -17.825, "no"),
)
