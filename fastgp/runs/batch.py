"""Spreads runs over worker processes."""

from collections.abc import Callable, Sequence

from joblib import Parallel, delayed
from tqdm import tqdm

from fastgp.evaluation.scheduling import thread_count
from fastgp.runs.store import Record, RunKey, Store


def _keyed(run: Callable[[RunKey], Record], key: RunKey) -> tuple[RunKey, Record]:
    return key, run(key)


def run_all(
    run: Callable[[RunKey], Record],
    keys: Sequence[RunKey],
    n_jobs: int | None,
    store: Store | None = None,
    progress: bool = False,
) -> dict[RunKey, Record]:
    """The record of each key, in order. Stored runs are reused, and each new one is stored."""
    records = store.records() if store else {}
    missing = [key for key in keys if key not in records]
    # In batches, a finished run would wait for the others before it was stored.
    workers = Parallel(thread_count(n_jobs), return_as="generator_unordered", batch_size=1)
    finished = workers(delayed(_keyed)(run, key) for key in missing)
    bar = {"total": len(keys), "initial": len(keys) - len(missing), "unit": "run", "leave": False}
    for key, record in tqdm(finished, **bar, disable=not progress):  # type: ignore[call-overload]
        records[key] = record
        if store:
            store.add(key, record)
    return {key: records[key] for key in keys}
