"""Find a formula for a table."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastgp.cli import options, reporting
from fastgp.extras import require

if TYPE_CHECKING:
    from fastgp.estimators.table_fit import TableFit
    from fastgp.tables.selection import Selection

_ENDINGS = {
    "exact_fit": ", ending on an exact fit",
    "stopping_criteria": ", ending at the target loss",
    "early_stopping": ", ending with no gain on validation rows",
    "interrupted": ", then interrupted",
}


def add_arguments(parser: ArgumentParser) -> None:
    options.add_table(parser)
    options.add_columns(parser, target_required=True)
    parser.add_argument(
        "--holdout",
        type=float,
        default=0.2,
        metavar="SHARE",
        help="the share of rows kept from the search, to test the formula on (default: 0.2)",
    )
    options.add_output(parser)
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="of the front and the predictions"
    )
    options.add_json(parser)
    add = options.add_any_search(parser).add_argument
    add("--loss", default="rmse", help="rmse (the default), mse, mae, or a formula in p and y")
    add("--max-evaluations", type=float, metavar="N", help="formulas to try (default: 40000)")
    add("--target-loss", dest="stopping_criteria", type=float, metavar="LOSS", help="stop there")
    add("--max-nesting", type=int, metavar="N", help="functions inside each other (default: 3)")
    add("--allow-poles", action="store_true", help="within the ranges of the columns")
    add(
        "--start",
        dest="initial_formulas",
        action="append",
        metavar="FORMULA",
        help="begin from this one too",
    )
    options.add_threads(parser)


def execute(arguments: Namespace) -> None:
    from fastgp.estimators.table_fit import fit_table
    from fastgp.formulas.finding import budget_of
    from fastgp.formulas.settings import FormulaSettings

    given = {name: vars(arguments).get(name) for name in vars(FormulaSettings())}
    given["random_state"] = arguments.seed
    settings = FormulaSettings(**{k: v for k, v in given.items() if v is not None})
    if arguments.plot:
        require("plot", "--plot")
    options.check_outputs(arguments.data, arguments.output, arguments.plot)
    selection = options.selection(arguments)
    with reporting.search_progress(budget_of(settings), "formula") as callback:
        fit = fit_table(selection, settings, arguments.holdout, callback)
    # Each of the two outputs is tried even if the other fails, so the formula is never lost.
    try:
        if arguments.json:
            reporting.print_json(_document(fit, selection, arguments.seed))
        else:
            print("\n".join(_report(fit, selection)))
    finally:
        if arguments.output:
            fit.model.save(arguments.output)
    if arguments.plot:
        from fastgp.estimators.plots import plot_fit

        plot_fit(fit, arguments.plot)


def _document(fit: TableFit, selection: Selection, seed: int) -> dict[str, Any]:
    summary = fit.finding._asdict()
    front, searched, held_out = summary.pop("front"), fit.searched, fit.held_out
    entries = [
        {
            "formula": entry.formula,
            "size": entry.size,
            "loss": entry.loss,
            "r2": searched.r2[index],
            "held_out_loss": held_out.losses[index],
            "held_out_r2": held_out.r2[index],
        }
        for index, entry in enumerate(front)
    ]
    return {
        "target": fit.model.target,
        "metric": fit.metric,
        **entries[front.pick],
        "rows": len(searched.table),
        "held_out_rows": len(held_out.table),
        "columns": selection.names,
        "incomplete_rows": selection.incomplete_rows,
        "columns_left_out": selection.columns_left_out,
        "seed": seed,
        **summary,
        "pick": front.pick,
        "front": entries,
    }


def _report(fit: TableFit, selection: Selection) -> list[str]:
    from tabulate import tabulate

    found, parts, pick = fit.finding, fit.parts(), fit.finding.front.pick
    rows = [[label, len(p.table), p.losses[pick], p.r2[pick]] for label, p in parts.items()]
    lines = [
        f"From short to accurate, with the {fit.metric} of each:\n",
        found.front.table(losses={label: part.losses for label, part in parts.items()}, brief=True),
        f"\n{fit.model.target} = {fit.model.formula_}\n",
        tabulate(rows, ["", "rows", fit.metric, "R2"], "plain", ("", "", ".6g", ".4f"), ","),
        f"\nSize {fit.model.size_}; {found.evaluations:,} formulas tried in {found.seconds:.2f} s"
        f"{_ENDINGS.get(found.stop_reason, '')}.",
    ]
    if selection.incomplete_rows:
        lines.append(f"Rows left out for an empty cell: {selection.incomplete_rows:,}.")
    if selection.categories:
        lines.append(f"Text columns used as indicators: {', '.join(selection.categories)}.")
    if selection.columns_left_out:
        names = ", ".join(selection.columns_left_out)
        lines.append(f"Columns left out, with neither numbers nor a few values: {names}.")
    return lines
