"""Tables 4, 6 and 7 and Figure 2: one look at generation 10, judged as the paper judges it."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from fastgp.prediction.policies import CHECKPOINT, NO_STOPPING, StopPolicy
from fastgp.prediction.traces import RunSet
from fastgp.runs.batch import run_all
from fastgp.runs.statistics import LEVEL, Estimate, signed_rank
from fastgp.runs.store import Record, RunKey
from fastgp.runs.trials import finished
from fastgp.runs.watched import watched
from fastgp.search.selection import fitness_of
from fastgp.studies.reports import Rows
from fastgp.studies.run_prediction.experiment import Results, keys_of, search_for
from fastgp.studies.run_prediction.paper import PAPER, TEST_RUNS

Confusion = tuple[int, int, int, int]  # TP, FP, FN and TN, where a positive is allowed to finish
Policies = Mapping[str, StopPolicy]  # by problem


def confusion(policy: StopPolicy, runs: RunSet, target: float) -> Confusion:
    goes_on, good = policy.stop_generations(runs) == runs.last_generation, runs.succeed(target)
    tn, fn, fp, tp = np.bincount(2 * goes_on + good, minlength=4).tolist()
    return tp, fp, fn, tn


def _percent(count: int, total: int) -> Estimate:
    if not total:
        return Estimate(np.nan, np.nan, np.nan)
    low, high = stats.binomtest(count, total).proportion_ci(1 - LEVEL)
    return Estimate(100 * count / total, 100 * low, 100 * high)


def rates(counts: Confusion) -> Record:
    tp, fp, fn, tn = counts
    plain, stopping = _percent(tp + fn, sum(counts)), _percent(tp, tp + fp)
    return {
        "plain successes": tp + fn,
        "plain %": plain,
        "successes with stopping": tp,
        "% of those that finish": stopping,
        "stopped": fn + tn,
        "gain": stopping.value - plain.value,
    }


def errors(counts: Confusion) -> Record:
    test = stats.fisher_exact(np.reshape(counts, (2, 2)), alternative="greater")
    return {
        **dict(zip(("TP", "FP", "FN", "TN"), counts, strict=True)),
        "accuracy %": _percent(counts[0] + counts[3], sum(counts)),
        "Fisher's p": float(test.pvalue),
    }


def _timed(policies: Policies, key: RunKey) -> Record:
    finished(search_for(key).run(lambda record: record.generation > 0))  # loads the kernels
    return watched(search_for(key), NO_STOPPING if key.arm == "timed" else policies[key.problem])


def times(results: Results, policies: Policies) -> Rows:
    """These runs are really stopped. The two of a seed are made side by side."""
    runs = len(results.sets[results.problems[0], "test"])
    arms = "timed", f"timed, with rules from {runs} runs"
    keys = [
        key._replace(arm=arm)
        for name in policies
        for key in keys_of(name, "test", min(runs, TEST_RUNS))
        for arm in arms
    ]
    done = run_all(partial(_timed, policies), keys, results.n_jobs, results.store)
    rows = []
    for name in policies:
        (plain, stopping), spent = (
            [np.array([done[k][field] for k in keys if k[:2] == (name, arm)]) for arm in arms]
            for field in ("seconds", "evaluations")
        )
        paper = PAPER[name]
        rows.append(
            {
                "problem": name,
                "plain, s in all": float(plain.sum()),
                "with stopping": float(stopping.sum()),
                "plain, s a run": float(plain.mean()),
                "time ratio": float(stopping.sum() / plain.sum()),
                "paper's ratio": paper.seconds[1] / paper.seconds[0],
                "evaluations ratio": float(spent[1].sum() / spent[0].sum()),
                "p": signed_rank(plain, stopping)[0],
                "A": float(stats.mannwhitneyu(plain, stopping).statistic) / len(plain) ** 2,
                "paper's A": paper.vargha_delaney or "not significant",
            }
        )
    return rows


def plot(path: Path, results: Results, policies: Policies) -> None:
    figure = Figure(figsize=(9, 0.6 + 2.4 * len(policies)), layout="constrained")
    grid = figure.subplots(len(policies), squeeze=False).flat
    for axes, (name, policy) in zip(grid, policies.items(), strict=True):
        runs = results.sets[name, "test"][:TEST_RUNS]
        fitness, numbers = fitness_of(runs.best_losses), np.arange(1, len(runs) + 1)
        stopped = policy.stop_generations(runs) == CHECKPOINT
        axes.plot(numbers, fitness[:, -1], "^", label="plain")
        look = {"fillstyle": "none", "markersize": 9}
        axes.plot(numbers[~stopped], fitness[~stopped, -1], "s", label="finished", **look)
        axes.plot(numbers[stopped], fitness[stopped, CHECKPOINT], "o", label="stopped", **look)
        axes.axhline(1 / (1 + results.target(name)), color="grey", label="threshold")
        axes.set(title=name, xlabel="run", ylabel="last best fitness")
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(path, dpi=100)
