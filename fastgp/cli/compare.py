"""Try the termination rules side by side, on a table or a named problem."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from fastgp.cli import options, reporting


def add_arguments(parser: ArgumentParser) -> None:
    options.add_table(parser, "PROBLEM_OR_DATA", "a named problem, or a table file with --target")
    options.add_columns(parser, target_required=False)
    parser.add_argument(
        "--runs", type=int, default=20, metavar="N", help="of each rule (default: 20)"
    )
    options.add_json(parser)
    options.add_search(parser, many_runs=True)
    options.add_grammar(parser)


def execute(arguments: Namespace) -> None:
    from fastgp.estimators.table_fit import table_trials
    from fastgp.runs.comparison import compare, compare_rules

    keywords = options.search_keywords(arguments)
    batch = arguments.runs, arguments.seed, keywords.pop("n_jobs"), True
    if arguments.target is not None:
        if arguments.grammar:
            raise ValueError("--grammar is for named problems; for a table, use fastgp.compare")
        columns = arguments.target, arguments.columns, arguments.exclude
        run = table_trials(options.table(arguments), *columns, arguments.holdout, **keywords)
        comparison = compare_rules(run, *batch)
    elif Path(arguments.data).is_file():
        raise ValueError(f"give the column of {arguments.data} to predict with --target")
    else:
        comparison = compare(arguments.data, *batch, **keywords)
    if not arguments.json:
        return print(comparison)
    rules = {
        rule: {name: estimate._asdict() for name, estimate in vars(outcome).items()}
        for rule, outcome in comparison.rules.items()
    }
    reporting.print_json(vars(comparison) | {"rules": rules})
