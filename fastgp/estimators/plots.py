"""A fit's front, and its predictions against what was observed."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from fastgp.estimators.table_fit import TableFit
from fastgp.evaluation.evaluator import Evaluator

_MOST_POINTS = 5000


@rc_context({"text.parse_math": False})  # a column's name is not a formula
def plot_fit(fit: TableFit, path: Path) -> None:
    figure, front = Figure(figsize=(11, 4.8), layout="constrained"), fit.finding.front
    sizes, (left, right) = [entry.size for entry in front], figure.subplots(1, 2)
    for label, part in fit.parts().items():
        left.plot(sizes, part.losses, ".-", drawstyle="steps-post", label=label)
        rows = part.table[:: 1 + len(part.table) // _MOST_POINTS]
        predictions = Evaluator(rows[:, :-1]).predict(fit.model.program)[0]
        right.plot(rows[:, -1], predictions, ".", alpha=0.5, label=label)
    left.axvline(fit.model.size_, color="grey", linestyle="dotted", label="the pick")
    left.set(xlabel="nodes", ylabel=fit.metric)
    middle = fit.searched.table[0, -1]
    right.axline((middle, middle), slope=1, color="grey")
    right.set(xlabel=f"observed {fit.model.target}", ylabel="predicted")
    left.legend()
    figure.savefig(path, dpi=100)
