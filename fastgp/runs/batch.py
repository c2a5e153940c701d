"""Spreads runs over worker processes, on this machine or on a Dask cluster."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager

from joblib import Parallel, delayed, parallel_config
from tqdm import tqdm

from fastgp.evaluation.scheduling import thread_count
from fastgp.extras import require
from fastgp.programs.composites import define
from fastgp.programs.registry import Primitive, registry
from fastgp.runs.store import Record, RunKey, Store

_PATIENCE = 10  # seconds


async def _knock(address: str) -> None:
    """A client would wait for ever on a port that is open but silent."""
    from distributed import Security, comm

    connecting = comm.connect(address, _PATIENCE, **Security().get_connection_args("client"))
    await (await asyncio.wait_for(connecting, _PATIENCE)).close()


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """With the address of a Dask scheduler, the runs that are started inside go to its workers."""
    if address is None:
        yield
        return
    require("dask", "a scheduler")
    from distributed import Client

    try:
        with ThreadPoolExecutor(1) as thread:  # a notebook's own thread has an event loop
            thread.submit(asyncio.run, _knock(address)).result()
        client = Client(address, timeout=_PATIENCE)
    except OSError:
        raise ValueError(f"no Dask scheduler answered at {address} within {_PATIENCE} s") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise ValueError(f"the Dask scheduler at {address} has no workers") from None
        with parallel_config(backend="dask") as config:
            # The backend counts the cluster's cores, and with one joblib would run in this process.
            backend = config["backend"]
            cores = backend.effective_n_jobs
            backend.effective_n_jobs = lambda n_jobs: max(2, cores(n_jobs))
            yield


def _in_worker(
    run: Callable[[RunKey], Record], key: RunKey, composites: list[Primitive]
) -> tuple[RunKey, Record]:
    for entry in composites:
        if entry.name not in registry.by_name or registry[entry.name].formula != entry.formula:
            define(entry.name, entry.formula, entry.arguments, steps=True)
    return key, run(key)


def each_run(
    run: Callable[[RunKey], Record], keys: Sequence[RunKey], n_jobs: int | None, store: Store | None
) -> Iterator[tuple[RunKey, Record]]:
    """The stored runs, and then the others as they finish. Each of those is stored."""
    thread_count(n_jobs)  # for its check
    stored = store.records(keys) if store else {}
    yield from stored.items()
    composites = [entry for entry in registry.by_name.values() if entry.formula]
    jobs = (delayed(_in_worker)(run, key, composites) for key in keys if key not in stored)
    try:
        # In batches, a finished run would wait for the others before it was stored.
        for key, record in Parallel(n_jobs, return_as="generator_unordered", batch_size=1)(jobs):
            if store and record.get("stop_reason") != "max_time":  # which would not repeat
                store.add(key, record)
            yield key, record
    except BrokenExecutor:
        hint = "; the finished runs are stored, so start again to go on" * bool(store)
        raise OSError(f"a worker process was killed, perhaps for lack of memory{hint}") from None


def run_all(
    run: Callable[[RunKey], Record],
    keys: Sequence[RunKey],
    n_jobs: int | None,
    store: Store | None = None,
    progress: bool = False,
) -> dict[RunKey, Record]:
    """The record of each key, in order."""
    finished = each_run(run, keys, n_jobs, store)
    records = dict(tqdm(finished, total=len(keys), unit="run", leave=False, disable=not progress))
    return {key: records[key] for key in keys}
