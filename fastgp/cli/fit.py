"""Find a formula for a table."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from fastgp.cli import options, reporting

if TYPE_CHECKING:
    from fastgp.estimators.table_fit import TableFit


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
    options.add_json(parser)
    options.add_search(parser)


def execute(arguments: Namespace) -> None:
    from fastgp.estimators.formula_search import SETTINGS
    from fastgp.estimators.table_fit import fit_table

    selection, keywords = options.selection(arguments), options.search_keywords(arguments)
    options.check_outputs(arguments.data, arguments.output)
    with reporting.search_progress((SETTINGS | keywords)["generations"]) as callback:
        fit = fit_table(
            selection,
            arguments.holdout,
            arguments.seed,
            callback=callback,
            **keywords,
        )
    # Each of the two outputs is tried even if the other fails, so the formula is never lost.
    try:
        if arguments.json:
            reporting.print_json(_document(fit, arguments.seed))
        else:
            print("\n".join(_report(fit)))
    finally:
        if arguments.output:
            fit.model.save(arguments.output)


def _document(fit: TableFit, seed: int) -> dict[str, Any]:
    from fastgp.estimators.formula_search import LOSS

    return {
        "target": fit.model.target,
        "formula": fit.model.formula_,
        "size": fit.model.size_,
        "columns": fit.model.program.names,
        "metric": LOSS,
        **vars(fit.searched),
        **{f"held_out_{name}": value for name, value in vars(fit.held_out).items()},
        "incomplete_rows": fit.incomplete_rows,
        "columns_without_numbers": fit.columns_without_numbers,
        "seed": seed,
        **reporting.search_summary(fit.search),
    }


def _report(fit: TableFit) -> list[str]:
    lines = [f"{fit.model.target} = {fit.model.formula_}", "", f"{'rows':>18}{'RMSE':>13}{'R2':>9}"]
    for label, part in (("searched", fit.searched), ("held out", fit.held_out)):
        if part.rows:
            lines.append(f"{label}{part.rows:>10,}{part.loss:>13.6g} {part.r2:>8.4f}")
    lines += ["", f"{fit.model.size_} nodes; {reporting.describe_search(fit.search)}."]
    if fit.incomplete_rows:
        lines.append(f"Rows left out for an empty cell: {fit.incomplete_rows:,}.")
    if fit.columns_without_numbers:
        lines.append(
            f"Columns left out, with no plain numbers: {', '.join(fit.columns_without_numbers)}."
        )
    return lines
