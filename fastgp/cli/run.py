"""Run one search on a named problem."""

from argparse import ArgumentParser, Namespace

from fastgp.cli import options, reporting


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "problem", metavar="PROBLEM", help="such as Qrt, DE1, E5P, Mux11, Lake or f1"
    )
    options.add_json(parser)
    options.add_search(parser)
    options.add_threads(parser)


def execute(arguments: Namespace) -> None:
    from fastgp.problems.benchmarks import problem
    from fastgp.search.evolution import evolve

    chosen, keywords = (
        problem(arguments.problem, arguments.seed),
        options.search_keywords(arguments),
    )
    with reporting.search_progress(
        (chosen.settings | keywords)["generations"], "generation"
    ) as callback:
        result = evolve(chosen, random_state=arguments.seed, callback=callback, **keywords)
    if arguments.json:
        reporting.print_json(
            {
                "problem": arguments.problem,
                "formula": str(result.best),
                "size": result.best.size,
                "metric": chosen.loss,
                "loss": result.loss,
                "seed": arguments.seed,
                **reporting.search_summary(result),
                "best_losses": [record.best_loss for record in result.history],
            }
        )
    else:
        print(f"{reporting.describe_program(chosen, result.best)}\n")
        print(f"{chosen.loss.upper()} {result.loss:.6g} on {chosen.scorer(None).rows} cases.")
        print(f"{result.best.size} nodes; {reporting.describe_search(result)}.")
