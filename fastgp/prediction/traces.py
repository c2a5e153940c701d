"""The statistics of each generation of a run, and the features that follow from them."""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastgp.search.selection import fitness_of
from fastgp_kernels.bytecode import Floats, Indices

STATISTICS = ("evaluations", "best loss", "AF", "AAL", "AEL", "SPREAD", "INVALID", "DISTINCT")
EVALUATIONS, BEST_LOSS = 0, 1
PAPER_FEATURES = ("BFC", "AFC", "AALC", "AELC")
FEATURES = ("BF", *STATISTICS[2:], *PAPER_FEATURES, "STALL")


class Trace:
    """One run's statistics. Call `add` once a generation, starting with the random one."""

    def __init__(self) -> None:
        self.rows: list[tuple[float, ...]] = []

    def add(
        self,
        losses: ArrayLike,
        lengths: ArrayLike,
        effective_lengths: ArrayLike | None = None,
        evaluations: int | None = None,
    ) -> None:
        """Of the whole population. An invalid member's loss is NaN or infinite.

        `evaluations` are those of this generation: by default, one for each member.
        """
        ordered = np.sort(np.fmin(losses, np.inf), axis=None)
        count, effective = len(ordered), lengths if effective_lengths is None else effective_lengths
        if not count or ordered[0] < 0 or not np.size(lengths) == np.size(effective) == count:
            raise ValueError("each member needs one loss of 0 or more, and one length")
        spent, best = self.rows[-1][:2] if self.rows else (0, np.inf)
        fitness = fitness_of(ordered)
        mean = fitness.sum() / count
        self.rows.append(
            (
                spent + (count if evaluations is None else evaluations),
                min(best, ordered[0]),
                mean,
                np.add.reduce(lengths) / count,
                np.add.reduce(effective) / count,
                max(0, fitness @ fitness / count - mean * mean) ** 0.5,
                1 - ordered.searchsorted(np.inf) / count,
                (1 + np.count_nonzero(ordered[1:] != ordered[:-1])) / count,
            )
        )

    def encoded(self) -> str:
        """For a JSON record. As plain numbers, thousands of runs would take gigabytes to load."""
        return base64.b64encode(zlib.compress(np.array(self.rows, "<f8").T.tobytes())).decode()


def decoded(text: str) -> Floats:
    return (
        np.frombuffer(zlib.decompress(base64.b64decode(text)), "<f8").reshape(len(STATISTICS), -1).T
    )


@dataclass(frozen=True)
class RunSet:
    """Runs that were not abandoned. One that ended early repeats its last generation."""

    values: Floats  # runs x generations x statistics
    weights: Floats  # how many runs each one stands for

    @classmethod
    def of(cls, traces: Sequence[Trace | Floats], weights: ArrayLike | None = None) -> Self:
        arrays = [np.array(t.rows) if isinstance(t, Trace) else t for t in traces]
        if not arrays or not all(map(len, arrays)):
            raise ValueError("there must be at least one run, and each needs a generation")
        generations = np.arange(max(map(len, arrays)))
        values = np.array([array.take(generations, axis=0, mode="clip") for array in arrays])
        return cls(values, np.ones(len(arrays)) if weights is None else np.asarray(weights, float))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, runs: Any) -> "RunSet":
        return RunSet(self.values[runs], self.weights[runs])

    @property
    def last_generation(self) -> int:
        return int(self.values.shape[1]) - 1

    @property
    def best_losses(self) -> Floats:
        return self.values[..., BEST_LOSS]

    def spent_by(self, generations: Indices | int) -> Floats:
        """Each run's evaluations up to a generation."""
        spent: Floats = self.values[np.arange(len(self)), generations, EVALUATIONS]
        return spent

    def succeed(self, target: float) -> NDArray[np.bool_]:
        return self.best_losses[:, -1] <= target

    def features(self, generation: int) -> dict[str, Floats]:
        """The paper's are changes since generation 1."""
        if generation > self.last_generation:
            raise ValueError(
                f"the runs end at generation {self.last_generation}, before the checkpoint at "
                f"{generation}"
            )
        best = self.best_losses[:, : generation + 1]
        first, now = (self.values[:, at].T for at in (min(1, generation), generation))
        levels = [fitness_of(now[BEST_LOSS]), *now[2:]]
        changes = [levels[0] - fitness_of(first[BEST_LOSS]), *(now[2:5] - first[2:5])]
        stall = (best == best[:, -1:]).sum(axis=1) - 1.0
        return dict(zip(FEATURES, [*levels, *changes, stall], strict=True))

    def target_for(self, share: float) -> float:
        """The loss that comes closest to being reached by this share of the runs."""
        # Exact solutions differ by rounding, which must not split them.
        starts = self.best_losses[:, 0]
        rounding = 1e-9 * min(1.0, float(starts.max(initial=0, where=starts < np.inf)) or 1.0)
        steps = np.ceil(self.best_losses[:, -1] / rounding + 0.5)
        losses, groups = np.unique(steps * rounding, return_inverse=True)
        shares = np.bincount(groups, self.weights).cumsum() / self.weights.sum()
        return float(losses[np.abs(shares - share).argmin()]) * (1 + 1e-15)
