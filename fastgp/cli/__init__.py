"""The `fastgp` command. Each subcommand imports the library only when it runs."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from fastgp.cli import compare, fit, predict, reproduce, run, runs, speed

_INTERRUPTED = 130  # as shells report Ctrl-C


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="fastgp", description="Fast genetic programming.")
    parser.add_argument("--version", action="version", version=f"fastgp {version('fastgp')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (fit, predict, run, compare, runs, reproduce, speed):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(execute=module.execute)
    return parser


def _announce_compilation() -> None:
    print("Compiling for this CPU. It takes some seconds, and is kept.", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        from fastgp_kernels.jit import on_first_compilation

        with on_first_compilation(_announce_compilation):
            arguments.execute(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # as in `fastgp predict ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ValueError, OSError, MemoryError, ModuleNotFoundError) as error:
        print(f"fastgp: error: {error}", file=sys.stderr)
        return 1
    except (KeyboardInterrupt, RuntimeError) as error:
        if isinstance(error, RuntimeError) and str(error) != "Query interrupted":  # from DuckDB
            raise
        print("fastgp: interrupted", file=sys.stderr)
        return _INTERRUPTED
    return 0
