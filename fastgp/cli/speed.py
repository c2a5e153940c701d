"""Time this machine, beside whichever peers are installed."""

from argparse import ArgumentParser, Namespace
from itertools import product

from fastgp.cli import options, reporting


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--rows",
        type=int,
        nargs="+",
        default=[256, 10_000, 100_000],
        metavar="N",
        help="table sizes",
    )
    options.add_json(parser)


def execute(arguments: Namespace) -> None:
    from tqdm import tqdm

    from fastgp.speed.comparison import METHOD, speeds
    from fastgp.speed.peers import has_operon
    from fastgp.speed.workloads import FUNCTION_SETS

    cells = list(product(FUNCTION_SETS, arguments.rows))
    results = [(*cell, speeds(*cell)) for cell in tqdm(cells, unit="table", leave=False)]
    if arguments.json:
        keys = ("functions", "rows", "speeds")
        rows = [dict(zip(keys, result, strict=True)) for result in results]
        return reporting.print_json({"method": METHOD, "results": rows})
    print(f"{METHOD}\n\n{'functions':15}{'rows':>10}", *(f"{name:>15}" for name in results[0][2]))
    for functions, count, measured in results:
        print(f"{functions:15}{count:>10,}", *(f"{speed:>15.2f}" for speed in measured.values()))
    if not has_operon():
        print("\nTo time Operon too, install the 'peers' extra: uv run --extra peers fastgp speed")
