"""Intervals and tests for runs that are paired by seed."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

LEVEL = 0.05
# Losses closer than this share of their size, or this far from 0, differ only by rounding.
_ROUNDING = 1e-9


class Estimate(NamedTuple):
    """A value, with its 95% bootstrap interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3g} ({self.low:.3g} to {self.high:.3g})"


def estimate(statistic: Callable[..., Any], *samples: ArrayLike, resamples: int = 9999) -> Estimate:
    """`statistic` takes the samples and an `axis`. They are resampled together."""
    arrays = [np.asarray(sample, np.float64) for sample in samples]
    # Infinite losses and ratios of 0 are real outcomes, and show in the result.
    with (
        np.errstate(all="ignore"),
        warnings.catch_warnings(action="ignore", category=RuntimeWarning),
    ):
        rng = np.random.default_rng(0)
        resampled = stats.bootstrap(
            arrays,
            statistic,
            paired=True,
            n_resamples=resamples,
            batch=200,
            method="percentile",
            rng=rng,
        )
        ends = np.quantile(
            resampled.bootstrap_distribution, [LEVEL / 2, 1 - LEVEL / 2], method="nearest"
        )
        return Estimate(float(statistic(*arrays, axis=0)), *ends.tolist())


def ratio_of_means(top: Any, bottom: Any, axis: int) -> Any:
    return np.mean(top, axis) / np.mean(bottom, axis)


def ratio_of_medians(top: Any, bottom: Any, axis: int) -> Any:
    return np.median(top, axis) / np.median(bottom, axis)


def signed_rank(first: ArrayLike, second: ArrayLike) -> tuple[float, bool]:
    """Wilcoxon's two-sided p-value, and whether `first` tends to be the lower."""
    a, b = (np.minimum(sample, np.finfo(np.float64).max) for sample in (first, second))
    close = np.isclose(a, b, rtol=_ROUNDING, atol=0) | (
        np.maximum(a, b) < _ROUNDING * np.median([a, b])
    )
    differences = (a - b)[~close]
    if not len(differences):
        return 1.0, False
    lower, higher = (
        stats.wilcoxon(differences, alternative=side).pvalue for side in ("less", "greater")
    )
    return float(min(1, 2 * lower, 2 * higher)), bool(lower < higher)
