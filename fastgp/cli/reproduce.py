"""Run a paper's experiments again, and write a report."""

from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path

from fastgp.cli import options, reporting


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paper", choices=["early-termination"])
    add("--runs", type=int, default=60, metavar="N", help="in each arm (default: the paper's 60)")
    add(
        "--problems", type=options.comma_separated, default=[], metavar="A,B", help="(default: all)"
    )
    add("--tables-only", action="store_true", help="skip the order and exploration studies")
    add(
        "--out",
        type=Path,
        metavar="DIR",
        help="for the report and runs (default: the paper's name)",
    )
    add(
        "--n-jobs", type=int, default=-1, metavar="N", help="processes (default: one for each core)"
    )
    options.add_json(parser)


def execute(arguments: Namespace) -> None:
    if not find_spec("matplotlib"):
        raise ValueError(
            "the report needs the 'plot' extra; in the clone, run pip install '.[plot]'"
        )
    from fastgp.studies.early_termination.experiment import run_study
    from fastgp.studies.early_termination.report import Report, flattened

    folder = arguments.out or Path(arguments.paper)
    results = run_study(
        folder, arguments.problems, arguments.runs, arguments.tables_only, arguments.n_jobs
    )
    report = Report(results, folder)
    if arguments.json:
        tables = {name: flattened(rows) for name, rows in report.tables.items()}
        reporting.print_json({"report": str(report.path), "runs": results.runs, **tables})
    else:
        print(f"{report.summary}\n\nThe report is {report.path}.")
