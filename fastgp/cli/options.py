"""Options that several commands share."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ArgumentGroup
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fastgp.problems.problem import Problem
    from fastgp.tables.selection import Selection
    from fastgp.tables.table import Table

# Left out, these take the defaults of the problem or search.
_SEARCH_KEYWORDS = (
    "population_size",
    "generations",
    "function_set",
    "max_size",
    "max_time",
    "termination",
    "n_jobs",
    "genome",
    "early_stopping",
)


def comma_separated(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def seed(text: str) -> int:
    if int(text) < 0:
        raise ArgumentTypeError("a seed cannot be negative")
    return int(text)


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def add_table(
    parser: ArgumentParser, name: str = "DATA", text: str = "a CSV, TSV, Parquet or xlsx file"
) -> None:
    parser.add_argument("data", metavar=name, help=text)
    group = parser.add_argument_group("reading the table")
    group.add_argument(
        "--header-row", type=int, metavar="N", help="where it is not found by itself"
    )
    group.add_argument("--sheet", help="the sheet of a workbook (default: the first)")
    group.add_argument(
        "--decimal", choices=[".", ","], metavar="MARK", help=". or , where the cells leave it open"
    )
    group.add_argument(
        "--encoding", default="utf-8", help="of a text file, such as cp1252 or utf-16"
    )


def add_columns(parser: ArgumentParser, target_required: bool) -> None:
    add = parser.add_argument
    columns: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "COLUMN"}
    add("--target", required=target_required, metavar="COLUMN", help="the column to predict")
    add("--columns", **columns, help="use only these (default: all that can be used)")
    add("--exclude", **columns, help="leave these out")


def add_problem_or_table(parser: ArgumentParser) -> None:
    add_table(parser, "PROBLEM_OR_DATA", "a named problem, or a table file with --target")
    add_columns(parser, target_required=False)


def add_output(parser: ArgumentParser) -> None:
    text = "save the formula as a JSON model"
    parser.add_argument("-o", "--output", type=Path, metavar="MODEL", help=text)


def check_outputs(data: str, *outputs: Path | None) -> None:
    """Before the search, which may be long."""
    taken = [Path(data)]
    for output in filter(None, outputs):
        if output.is_dir() or not output.parent.is_dir():
            raise ValueError(f"cannot save to {output}: name a file in a folder that exists")
        if output.exists() and taken[0].exists() and output.samefile(data):
            raise ValueError(f"saving to {output} would overwrite the table")
        if output.resolve() in taken:
            raise ValueError(f"two outputs would be saved to {output}")
        taken.append(output.resolve())


def selection(arguments: Namespace) -> Selection:
    from fastgp.tables.selection import select

    return select(table(arguments), arguments.target, arguments.columns, arguments.exclude)


def problem_or_table(arguments: Namespace) -> tuple[Problem | str, Selection | None]:
    """The problem or its name, and what was chosen from its table."""
    if arguments.target is not None:
        chosen = selection(arguments)
        return chosen.problem(), chosen
    if Path(arguments.data).is_file():
        raise ValueError(f"give the column of {arguments.data} to predict with --target")
    if arguments.columns or arguments.exclude:
        raise ValueError("--columns and --exclude are for a table, with --target")
    return arguments.data, None


def table(arguments: Namespace) -> Table:
    from fastgp.tables.table import Table

    return Table(
        arguments.data, arguments.sheet, arguments.decimal, arguments.encoding, arguments.header_row
    )


def add_any_search(parser: ArgumentParser) -> _ArgumentGroup:
    group = parser.add_argument_group("the search")
    add = group.add_argument
    add(
        "--seed", type=seed, default=0, metavar="N", help="the same seed repeats a run (default: 0)"
    )
    add(
        "--functions",
        dest="function_set",
        type=comma_separated,
        metavar="A,B",
        help="primitives, such as add,sub,mul,div,sin",
    )
    add("--max-size", type=int, metavar="N", help="the most nodes in a formula")
    add("--max-time", type=float, metavar="SECONDS", help="stop after this long")
    add("--early-stopping", type=int, metavar="N", help="generations with no gain in validation")
    return group


def add_search(parser: ArgumentParser, termination: bool = True) -> None:
    add = add_any_search(parser).add_argument
    add("--population-size", type=int, metavar="N", help="programs in each generation")
    add("--generations", type=int, metavar="N", help="counting the first, random one")
    if termination:
        add("--termination", metavar="RULE", help="best-so-far (the default), race or none")
    add_grammar(parser)


def add_threads(parser: ArgumentParser) -> None:
    text = "threads; -1 for every core (default: 1)"
    parser.add_argument("--n-jobs", type=int, metavar="N", help=text)


def add_workers(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--n-jobs", type=int, default=-1, metavar="N", help="processes (default: every core)")
    add("--scheduler", metavar="ADDRESS", help="run on the workers of this Dask scheduler")


def add_grammar(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("a grammar, in place of --functions").add_argument
    add("--grammar", metavar="FILE", help="in Backus-Naur form")
    add("--dialect", default="ponyge2", help="ponyge2 (the default), grape or libge")
    add("--protected", action="store_true", help="read /, log and sqrt as their protected forms")
    add("--genome", choices=["tree", "codons"], help="codons is grammatical evolution")


def search_keywords(arguments: Namespace) -> dict[str, Any]:
    from fastgp.grammars.grammar import Grammar

    given = vars(arguments)
    keywords = {name: given[name] for name in _SEARCH_KEYWORDS if given.get(name) is not None}
    if given.get("grammar") and "function_set" in keywords:
        raise ValueError("--grammar takes the place of --functions, so give only one")
    if given.get("protected") and not given["grammar"]:
        raise ValueError("--protected needs a --grammar; for --functions, name pdiv, plog or psqrt")
    if path := given.get("grammar"):
        keywords["grammar"] = Grammar.read(
            path, dialect=given["dialect"], protected=given["protected"]
        )
    return keywords
