"""Spreads runs over worker processes, on this machine or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from importlib.util import find_spec

from joblib import Parallel, delayed, parallel_config
from tqdm import tqdm

from fastgp.evaluation.scheduling import thread_count
from fastgp.programs.composites import define
from fastgp.programs.registry import Primitive, registry
from fastgp.runs.store import Record, RunKey, Store

_PATIENCE = 10  # seconds


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """With the address of a Dask scheduler, the runs that are started inside go to its workers."""
    if address is None:
        yield
        return
    if not find_spec("distributed"):
        raise ValueError("a scheduler needs the 'dask' extra; in the clone, pip install '.[dask]'")
    from distributed import Client

    try:
        client = Client(address, timeout=_PATIENCE)
    except OSError:
        raise ValueError(f"no Dask scheduler answered at {address} within {_PATIENCE} s") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise ValueError(f"the Dask scheduler at {address} has no workers") from None
        with parallel_config(backend="dask"):
            yield


def _in_worker(
    run: Callable[[RunKey], Record], key: RunKey, composites: list[Primitive]
) -> tuple[RunKey, Record]:
    for entry in composites:
        if entry.name not in registry.by_name or registry[entry.name].formula != entry.formula:
            define(entry.name, entry.formula, entry.arguments, steps=True)
    return key, run(key)


def run_all(
    run: Callable[[RunKey], Record],
    keys: Sequence[RunKey],
    n_jobs: int | None,
    store: Store | None = None,
    progress: bool = False,
) -> dict[RunKey, Record]:
    """The record of each key, in order. Stored runs are reused, and each new one is stored."""
    records = store.records(keys) if store else {}
    missing = [key for key in keys if key not in records]
    composites = [entry for entry in registry.by_name.values() if entry.formula]
    thread_count(n_jobs)  # for its check: on a cluster, -1 has to stay as it is
    # In batches, a finished run would wait for the others before it was stored.
    workers = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    finished = workers(delayed(_in_worker)(run, key, composites) for key in missing)
    bar = {"total": len(keys), "initial": len(keys) - len(missing), "unit": "run", "leave": False}
    try:
        for key, record in tqdm(finished, **bar, disable=not progress):  # type: ignore[call-overload]
            records[key] = record
            if store and record.get("stop_reason") != "max_time":  # which would not repeat
                store.add(key, record)
    except BrokenExecutor:
        hint = "; the finished runs are stored, so start again to go on" * bool(store)
        raise OSError(f"a worker process was killed, perhaps for lack of memory{hint}") from None
    return {key: records[key] for key in keys}
