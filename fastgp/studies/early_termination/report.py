"""Writes the study up: a Markdown report, its plots, and its numbers as CSV."""

from pathlib import Path

from fastgp.runs.statistics import LEVEL
from fastgp.studies.early_termination import figures, tables
from fastgp.studies.early_termination.experiment import Results
from fastgp.studies.early_termination.order import MEASURES
from fastgp.studies.early_termination.paper import CITATION, RUNS, TABLE_IV
from fastgp.studies.reports import Report, Rows

_AGREEMENT = 0.35  # how near a work ratio has to be to the paper's time ratio


class EarlyTerminationReport(Report):
    def __init__(self, results: Results, folder: Path) -> None:
        super().__init__(folder)
        self.results = results
        self._curves = tables.curves(results)
        self._write_tables()
        self._write_figures()
        self._write_other_studies()
        self.save_csv("curves", self._curves)
        self.save_csv("runs", tables.runs(results))
        introduction = (
            f"A reproduction of {CITATION}, with {results.runs} runs an arm (the paper has "
            f"{RUNS}). Every ratio is full evaluation over the other arm, so a ratio above 1 "
            "favours that arm. Brackets after a ratio hold its 95% bootstrap interval. `runs.csv` "
            "has every run, and `curves.csv` every plotted point. Lake's drivers are synthetic, so "
            "its errors cannot be compared with the paper's; only its ratios can."
        )
        self.write("Early termination", introduction, self._summary())

    def _figure(self, name: str, title: str, text: str, *panels: list[tuple[str, str]]) -> None:
        figures.plot(self.picture(name, title, text), title, self._curves, panels)

    def _write_tables(self) -> None:
        self.table(
            "table_iv_fitness",
            "Table IV: fitness",
            "Mean best loss, with its deviation. The paper has no test. Ours is Wilcoxon's, on "
            f"runs paired by seed, with Bonferroni's correction for {len(TABLE_IV)} problems.",
            tables.fitness(self.results),
        )
        self.table(
            "table_iv_cost",
            "Table IV: cost",
            "Work is nodes x cases. The paper's time followed the cases evaluated, so work is the "
            "figure to compare with it. Our time includes breeding, and whole blocks of cases.",
            tables.cost(self.results),
        )
        self.table(
            "table_v",
            "Table V: effect",
            "Faster is a work ratio above 1.2. Better is a fitness ratio above 1.1, and worse is "
            "one below 0.9, whether or not the test finds a difference.",
            tables.classes(self.results),
        )

    def _write_figures(self) -> None:
        distance, *divergences = MEASURES
        if self.results.has("order"):
            self._figure(
                "figure_1",
                "Figure 1: order distance by generation",
                "How far the chances of selection after 1, 2, 4, ... cases are from the final "
                "ones, from 0 to 2. In the paper parity is highest, and only 2vTrg2, DE1 and "
                "perhaps DE2 fall.",
                [(distance, "generation")],
            )
            self._figure(
                "figure_2",
                "Figure 2: order distance by share of cases seen",
                "In the paper it falls late for parity and DE2, and early for the rest.",
                [(distance, "share of cases")],
            )
            self._figure(
                "divergences",
                "Kullback-Leibler divergences",
                "The symmetric one is the sum of the other two. In the paper they give the same "
                "picture as the order distance.",
                *([(m, axis) for m in divergences] for axis in ("generation", "share of cases")),
            )
        self._figure(
            "figure_3",
            "Figure 3: best fitness under full evaluation",
            "The mean over runs, as a share of generation 0's. In the paper parity is still "
            "improving at the end, and 2vTrg1 and Lake stall.",
            [("scaled best fitness", "generation")],
        )

    def _write_other_studies(self) -> None:
        if self.results.has("order"):
            self.table(
                "exploration",
                "Exploration",
                "Fitness ratios of early termination, and of full evaluation with more mutation "
                "and less crossover. If the rule worked by adding exploration, they would move "
                "together. The paper found no clear link.",
                tables.exploration(self.results),
            )
        self.table(
            "generalisation",
            "Generalisation",
            "Fitness ratios on fresh cases. One pole can swamp a mean, so ratios of medians are "
            "given too. In the paper the test ratio is close to the training ratio.",
            tables.generalisation(self.results),
        )

    def _summary(self) -> str:
        def listed(rows: Rows) -> str:
            names = ", ".join(row["problem"] for row in rows)
            return f"{len(rows)} of {len(self.results.problems)}" + (f" ({names})" if rows else "")

        cost, fitness, classes = (
            self.tables[n] for n in ("table_iv_cost", "table_iv_fitness", "table_v")
        )
        near = [
            r
            for r in cost
            if abs(r["work ratio"].value / r["paper's time ratio"] - 1) <= _AGREEMENT
        ]
        shown = [row for row in fitness if row["corrected p"] < LEVEL]
        findings = {
            f"Work ratio within {_AGREEMENT:.0%} of the paper's time ratio": near,
            "Fitness shown to be better with early termination": [
                r for r in shown if r["fitness ratio"].value > 1
            ],
            "Fitness shown to be worse": [r for r in shown if r["fitness ratio"].value < 1],
            "In the paper's class of Table V": [
                r for r in classes if r["class"] == r["paper's class"]
            ],
        }
        return "\n".join(f"- {finding}: {listed(rows)}." for finding, rows in findings.items())
