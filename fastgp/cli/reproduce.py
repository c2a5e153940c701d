"""Run a paper's experiments again, and write a report."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from fastgp.cli import options, reporting
from fastgp.extras import require

if TYPE_CHECKING:
    from fastgp.studies.reports import Report


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paper", choices=["early-termination", "run-prediction"])
    add("--runs", type=int, metavar="N", help="in each arm (default: the paper's 60, or 1000)")
    add(
        "--problems", type=options.comma_separated, default=[], metavar="A,B", help="(default: all)"
    )
    add("--tables-only", action="store_true", help="skip early-termination's other studies")
    add(
        "--out",
        type=Path,
        metavar="DIR",
        help="for the report and runs (default: the paper's name)",
    )
    options.add_workers(parser)
    options.add_json(parser)


def execute(arguments: Namespace) -> None:
    require("plot", "the report")
    from fastgp.runs.batch import cluster
    from fastgp.studies.reports import flattened

    study = _early_termination if arguments.paper == "early-termination" else _run_prediction
    with cluster(arguments.scheduler):
        report = study(arguments, arguments.out or Path(arguments.paper))
    if arguments.json:
        tables = {name: flattened(rows) for name, rows in report.tables.items()}
        reporting.print_json({"report": str(report.path), **tables})
    else:
        print(f"{report.summary}\n\nThe report is {report.path}.")


def _early_termination(arguments: Namespace, folder: Path) -> Report:
    from fastgp.studies.early_termination import experiment, paper, report

    runs = paper.RUNS if arguments.runs is None else arguments.runs
    choices = arguments.problems, runs, arguments.tables_only, arguments.n_jobs
    return report.EarlyTerminationReport(experiment.run_study(folder, *choices), folder)


def _run_prediction(arguments: Namespace, folder: Path) -> Report:
    from fastgp.studies.run_prediction import experiment, paper, report

    if arguments.tables_only:
        raise ValueError("--tables-only is for early-termination")
    runs = paper.LABELLED_RUNS if arguments.runs is None else arguments.runs
    results = experiment.run_study(folder, arguments.problems, runs, arguments.n_jobs)
    return report.RunPredictionReport(results)
