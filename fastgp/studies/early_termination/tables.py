"""The study's tables, as rows of named values."""

from typing import Any

import numpy as np

from fastgp.runs.statistics import estimate, ratio_of_means, ratio_of_medians, signed_rank
from fastgp.studies.early_termination.experiment import MUTATION_ARMS, TABLE_ARMS, Results
from fastgp.studies.early_termination.order import MEASURES
from fastgp.studies.early_termination.paper import TABLE_IV, effect
from fastgp.studies.reports import Rows


def _both(results: Results, name: str, field: str) -> list[np.ndarray]:
    return [results.values(name, arm, field) for arm in TABLE_ARMS]


def _ratio(results: Results, name: str, field: str) -> Any:
    return estimate(ratio_of_means, *_both(results, name, field))


def _corrected_test(first: np.ndarray, second: np.ndarray, tests: int) -> float:
    return min(1.0, tests * signed_rank(first, second)[0])


def fitness(results: Results) -> Rows:
    rows = []
    for name in results.problems:
        full, early = _both(results, name, "loss")
        rows.append(
            {
                "problem": name,
                "full": f"{full.mean():.4g} ({full.std(ddof=1):.3g})",
                "paper's full": TABLE_IV[name].full,
                "early": f"{early.mean():.4g} ({early.std(ddof=1):.3g})",
                "paper's early": TABLE_IV[name].early,
                "fitness ratio": _ratio(results, name, "loss"),
                "paper's ratio": TABLE_IV[name].fitness_ratio,
                "corrected p": _corrected_test(full, early, len(TABLE_IV)),
            }
        )
    return rows


def cost(results: Results) -> Rows:
    rows = []
    for name in results.problems:
        work, paper = _ratio(results, name, "work"), TABLE_IV[name].time_ratio
        rows.append(
            {
                "problem": name,
                "work ratio": work,
                "paper's time ratio": paper,
                "difference": f"{work.value / paper - 1:+.0%}",
                "time ratio": _ratio(results, name, "seconds"),
                "seconds a full run": float(results.values(name, "full", "seconds").mean()),
            }
        )
    return rows


def classes(results: Results) -> Rows:
    return [
        {
            "problem": name,
            "class": effect(
                _ratio(results, name, "loss").value, _ratio(results, name, "work").value
            ),
            "paper's class": effect(TABLE_IV[name].fitness_ratio, TABLE_IV[name].time_ratio),
        }
        for name in results.problems
    ]


def generalisation(results: Results) -> Rows:
    rows = []
    for name in results.problems:
        tested = _both(results, name, "held_out_loss")
        if not np.isnan(tested).any():
            rows.append(
                {
                    "problem": name,
                    "training ratio": _ratio(results, name, "loss").value,
                    "test ratio": _ratio(results, name, "held_out_loss"),
                    "training, medians": estimate(
                        ratio_of_medians, *_both(results, name, "loss")
                    ).value,
                    "test, medians": estimate(ratio_of_medians, *tested),
                    "corrected p": _corrected_test(tested[0], tested[1], len(TABLE_IV)),
                }
            )
    return rows


def exploration(results: Results) -> Rows:
    return [
        {
            "problem": name,
            **{
                arm: estimate(
                    ratio_of_means,
                    results.values(name, "full", "loss"),
                    results.values(name, arm, "loss"),
                )
                for arm in ("early", *MUTATION_ARMS)
            },
        }
        for name in results.problems
    ]


def curves(results: Results) -> Rows:
    """Every point of every figure."""
    rows: Rows = []

    def add(name: str, measure: str, axis: str, xs: Any, ys: Any) -> None:
        labels = {"problem": name, "measure": measure, "axis": axis}
        rows.extend(labels | {"x": x, "y": float(y)} for x, y in zip(xs, ys, strict=True))

    for name in results.problems:
        best = results.values(name, "full", "best_losses").mean(axis=0)
        add(name, "scaled best fitness", "generation", range(len(best)), best / best[0])
        for measure in MEASURES if results.has("order") else ():
            records = results.of(name, "order")
            by_generation = np.mean([r["by_generation"][measure] for r in records], axis=0)
            by_stage = np.mean([r["by_stage"][measure] for r in records], axis=0)
            add(name, measure, "generation", range(len(by_generation)), by_generation)
            add(name, measure, "share of cases", [*records[0]["shares"], 1], [*by_stage, 0])
    return rows


def runs(results: Results) -> Rows:
    fields = ("loss", "held_out_loss", "seconds", "work", "full_work")
    return [
        key._asdict() | {field: record[field] for field in fields}
        for key, record in results.records.items()
        if key.arm != "order"
    ]
