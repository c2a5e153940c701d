"""Try the termination rules side by side, on a table or a named problem."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from fastgp.cli import options, reporting
from fastgp.extras import require


def add_arguments(parser: ArgumentParser) -> None:
    options.add_problem_or_table(parser)
    parser.add_argument(
        "--runs", type=int, default=20, metavar="N", help="of each rule (default: 20)"
    )
    parser.add_argument("--plot", type=Path, metavar="FILE", help="of held-out error against time")
    options.add_json(parser)
    options.add_search(parser, termination=False)
    options.add_workers(parser)


def execute(arguments: Namespace) -> None:
    from fastgp.runs.comparison import compare

    if arguments.plot:
        require("plot", "--plot")
        options.check_outputs(arguments.data, arguments.plot)
    comparison = compare(
        options.problem_or_table(arguments)[0],
        arguments.runs,
        arguments.seed,
        scheduler=arguments.scheduler,
        progress=True,
        **options.search_keywords(arguments),
    )
    rules = {
        rule: {name: estimate._asdict() for name, estimate in vars(outcome).items()}
        for rule, outcome in comparison.rules.items()
    }
    if arguments.json:
        reporting.print_json(vars(comparison) | {"rules": rules})
    else:
        print(comparison)
    if arguments.plot:
        comparison.plot(arguments.plot)
