"""Make many searches on a budget, abandoning those that look set to fail."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from fastgp.cli import options, reporting


def add_arguments(parser: ArgumentParser) -> None:
    options.add_problem_or_table(parser)
    add = parser.add_argument
    add("--max-evaluations", type=float, metavar="N", help="(default: those of 200 whole runs)")
    add("--target-loss", type=float, metavar="LOSS", help="(default: that of the best fifth)")
    add(
        "--policy",
        default="staged",
        metavar="NAME_OR_FILE",
        help="a way to learn (staged, the default; cutoff; threshold; rule-list; selected-rules; "
        "none), paper-f1 to paper-f4, or a file of rules",
    )
    add("--save-policy", type=Path, metavar="FILE", help="save the last policy's rules")
    add("--store", type=Path, metavar="FILE", help="keep finished runs, to go on from them")
    options.add_output(parser)
    options.add_json(parser)
    options.add_search(parser)
    options.add_workers(parser)


def execute(arguments: Namespace) -> None:
    from fastgp.estimators.model import Model
    from fastgp.prediction.policies import StopPolicy
    from fastgp.problems.benchmarks import search_and_test
    from fastgp.problems.regression import Regression
    from fastgp.runs.campaign import evolve_many

    given, chosen = options.problem_or_table(arguments)
    target, categories = (chosen.target, chosen.categories) if chosen else ("y", {})
    problem, test = search_and_test(given, arguments.seed)
    if arguments.output and not isinstance(problem, Regression):
        raise ValueError("only the result of a regression can be saved as a model")
    options.check_outputs(arguments.data, arguments.store, arguments.output, arguments.save_policy)
    policy = arguments.policy
    account = evolve_many(
        problem,
        max_evaluations=arguments.max_evaluations,
        target_loss=arguments.target_loss,
        policy=StopPolicy.read(policy) if "." in policy or Path(policy).is_file() else policy,
        random_state=arguments.seed,
        scheduler=arguments.scheduler,
        store=arguments.store,
        progress=True,
        **options.search_keywords(arguments),
    )
    held_out = float(test.score(account.best).loss[0]) if test else None
    if arguments.json:
        names = ("loss", "evaluations", "abandoned", "successes", "target_loss", "seconds")
        reporting.print_json(
            {
                "formula": str(account.best),
                "size": account.best.size,
                "metric": problem.loss,
                "held_out_loss": held_out,
                **{name: getattr(account, name) for name in (*names, "interrupted")},
                "policy": str(account.policy),
                "runs": account.runs,
            }
        )
    else:
        tested = "" if held_out is None else f", and {held_out:.6g} on held-out cases"
        print(f"{reporting.describe_program(problem, account.best, target)}\n")
        print(f"{problem.loss.upper()} {account.loss:.6g}{tested}.\n{account}")
    if arguments.output:
        Model(account.best, target, None, categories).save(arguments.output)
    if arguments.save_policy:
        account.policy.save(arguments.save_policy)
