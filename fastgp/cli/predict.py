"""Apply a saved formula to a table, and print the results as CSV."""

import csv
import sys
from argparse import ArgumentParser, Namespace

from fastgp.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file saved by fastgp fit -o")
    options.add_table(parser)
    parser.add_argument("--index", type=int, metavar="N", help="an entry of the model's front")


def execute(arguments: Namespace) -> None:
    from fastgp.estimators.model import load
    from fastgp.estimators.table_fit import predict_table

    predictions = predict_table(load(arguments.model), options.table(arguments), arguments.index)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["prediction"])
    writer.writerows(zip(predictions.tolist()))
