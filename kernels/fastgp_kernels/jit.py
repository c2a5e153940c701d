"""How kernels are compiled and cached.

Kernels allocate nothing and return only numbers. They therefore need no reference counts, and
a call runs no Python code in which Ctrl-C could land.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event, sigutils
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.ccallback import CFunc
from numba.core.types import unliteral

Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: evolved programs produce NaN and infinity all the time.
_OPTIONS = {"error_model": "numpy", "_nrt": False}


@cache
def _source_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba watches only the kernel's own file, and misses changes to what it calls. With the
        # digest in their names, the files of other versions are never even opened.
        name = f"{self._impl.filename_base}-{_source_digest()}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, _source_digest())

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # Without the closure, which differs in every process. The file's name stands for it.
        return sig, codegen.magic_tuple()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # The base class first loads the whole compiler, which takes longer than all the rest
        # of start-up. Code that needs no numba runtime can do without.
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def _keep_on_disk(compiled: Any, function: Callable[..., Any]) -> None:
    with suppress(RuntimeError):  # no writable folder: compile in each process
        compiled._cache = _KernelCache(function)


def named(name: str) -> Callable[[Function], Function]:
    """Gives each function that a factory makes its own symbol and cache file."""

    def rename(function: Function) -> Function:
        function.__name__ = function.__qualname__ = name
        return function

    return rename


def kernel(function: Function) -> Function:
    """A function called from Python: compiled on first use, cached, and run without the GIL."""
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    _keep_on_disk(dispatcher, function)
    return cast(Function, dispatcher)


def direct(dispatcher: Any) -> Callable[..., Any]:
    """A kernel without numba's check of types, which takes longer than a small job.

    Every call must have the types and array layouts of the first.
    """
    entry = None

    def call(*arguments: Any) -> Any:
        nonlocal entry
        entry = entry or dispatcher.compile(tuple(map(numba.typeof, arguments)))
        return entry(*arguments)

    return call


def _inner(function: Function, **options: bool) -> Function:
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    dispatcher = numba.njit(**options, **_OPTIONS)(function)
    find = dispatcher.get_call_template
    # numba would compile it again for each constant that it is called with.
    dispatcher.get_call_template = lambda types, named: find(tuple(map(unliteral, types)), named)
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """A function called only from kernels."""
    return _inner(function, forceinline=True)


def subroutine(function: Function) -> Function:
    """A helper that is too long to repeat at each call."""
    return _inner(function)


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function for kernels whose body is written in LLVM instructions."""
    return cast(Callable[..., Any], numba.extending.intrinsic(function))


def compile_callback(function: Callable[..., Any], signature: Any) -> Any:
    """Machine code that kernels reach by its `address`, so that it is compiled only once."""
    callback = CFunc(function, sigutils.normalize_signature(signature), {}, dict(_OPTIONS))
    _keep_on_disk(callback, function)
    callback.compile()
    return callback


@contextmanager
def on_first_compilation(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` once, as soon as any kernel turns out not to be cached."""
    once = cache(notify)

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            once()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:run_pass", Listener()):
        yield
