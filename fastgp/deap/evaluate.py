"""A toolbox's `evaluate` and `map`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import ArrayLike

from fastgp.deap.trees import PrimitiveSet, TreeReader, primitive_sets
from fastgp.evaluation.termination import rule_named
from fastgp.hosts.evaluator import HostEvaluator, Snapshot
from fastgp.programs.names import column_names
from fastgp.translation.kinds import Type

_TYPES: dict[type, Type] = {bool: Type.BOOL, float: Type.NUMBER}


def table_for(reader: TreeReader, X: Any, y: Any = None, **options: Any) -> HostEvaluator:
    main = reader.sets[0]
    if set(column_names(X) or ()) == set(main.arguments):
        X = X[main.arguments]
    inputs = np.asarray(X)
    inputs = inputs[:, None] if inputs.ndim == 1 == len(main.ins) else inputs
    if inputs.shape[1:] != (len(main.ins),):
        raise ValueError(f"X must be rows x {len(main.ins)} arguments, not of shape {inputs.shape}")
    types = list(map(_TYPES.get, main.ins))
    if reader.need_truths and inputs.dtype.kind == "f":
        if not np.isin(inputs, (0, 1)).all():
            name = reader.need_truths[0]
            raise ValueError(f"cannot evaluate primitive {name!r}: it does not accept X's floats")
        types = [Type.BIT] * len(types)
    return HostEvaluator(reader.library, inputs, y, types, **options)


class Evaluate:
    """Gives an individual's fitness values. `register` describes the arguments."""

    # A toolbox would copy a __dict__, and then try to pickle it.
    __slots__ = (
        "_arguments", "_counts_hits", "_data", "_evaluator", "_is_plain", "_options", "_per_case",
        "_reader", "_rule", "_size", "_snapshot", "_termination", "paths",
    )  # fmt: skip

    def __init__(
        self,
        sets: list[PrimitiveSet],
        X: ArrayLike,
        y: ArrayLike,
        loss: str,
        inputs: str,
        per_case: bool,
        size: bool,
        n_jobs: int | None,
        termination: str = "none",
    ) -> None:
        self._arguments = sets, X, y, loss, inputs, per_case, size, n_jobs
        self._data, self._per_case, self._size = (X, y), per_case, size
        self._counts_hits, self._termination = loss == "hits", termination
        self._options = {"loss": "mismatches" if self._counts_hits else loss, "n_jobs": n_jobs}
        if per_case and rule_named(termination):
            raise ValueError("per_case needs every case, so it cannot go with early termination")
        self._is_plain = len(sets) == 1 and not per_case and not rule_named(termination)
        self._reader = TreeReader(sets, inputs)
        self.paths = self._reader.paths
        self._load()

    def _load(self) -> None:
        self._evaluator = table_for(self._reader, *self._data, **self._options)
        self._snapshot, self._rule = Snapshot(*self._data), rule_named(self._termination)

    def __call__(self, individual: Any) -> tuple[float, ...]:
        if self._is_plain and self._snapshot.matches(*self._data):
            loss = self._evaluator.solo.loss_of_prefix(self._reader.prefix(0, (individual,), []))
            if loss is not None:
                loss = self._evaluator.rows - loss if self._counts_hits else loss
                return (loss, len(individual)) if self._size else (loss,)
        return self.many([individual])[0]

    def many(self, individuals: Sequence[Any]) -> list[tuple[float, ...]]:
        if not self._snapshot.matches(*self._data):
            self._load()
        evaluator, tokens = self._evaluator, self._reader.read(individuals)
        if self._per_case:
            errors = evaluator.errors(evaluator.outputs(tokens).values)
            fitnesses = list(map(tuple, (1 - errors if self._counts_hits else errors).tolist()))
        else:
            losses, scores = evaluator.losses(tokens, self._rule)
            fitnesses = list(
                zip((evaluator.rows - losses if self._counts_hits else losses).tolist())
            )
            for individual, exact in (
                zip(individuals, scores.exact.tolist(), strict=True) if scores else ()
            ):
                individual.exact = exact
        if not self._size:
            return fitnesses
        size = len if len(self._reader.sets) == 1 else lambda trees: sum(map(len, trees))
        return [(*values, size(one)) for values, one in zip(fitnesses, individuals, strict=True)]

    def __reduce__(self) -> tuple[Any, ...]:
        # Without the rule: a worker could neither share its bound nor mark an estimate.
        return _restored, (cloudpickle.dumps(self._arguments),)


def _restored(arguments: bytes) -> Evaluate:
    return Evaluate(*cloudpickle.loads(arguments))


def _map(
    earlier: Callable[..., Iterable[Any]], function: Any, *iterables: Iterable[Any], **options: Any
) -> Iterable[Any]:
    """The toolbox wraps `evaluate` in a partial. A decorated one is mapped like any function."""
    bare = getattr(function, "func", function)
    is_bound = getattr(function, "args", ()) or getattr(function, "keywords", ())
    if isinstance(bare, Evaluate) and not is_bound and len(iterables) == 1:
        return bare.many(list(iterables[0]))
    return earlier(function, *iterables, **options)


def register(
    toolbox: Any,
    pset: Any,
    X: ArrayLike,
    y: ArrayLike,
    loss: str = "mse",
    *,
    inputs: str = "rows",
    per_case: bool = False,
    size: bool = False,
    termination: str = "none",
    n_jobs: int | None = 1,
) -> Evaluate:
    """Set `toolbox.evaluate` and `toolbox.map`. With ADFs, `pset` is the list of primitive sets.

    `X` is rows x arguments. With `inputs="rows"` a primitive means what it does on Python numbers,
    and with `"arrays"` what it does on NumPy columns. The fitness is the loss or, with `per_case`,
    each row's error. `size` adds the number of nodes.
    """
    evaluate = Evaluate(
        primitive_sets(pset), X, y, loss, inputs, per_case, size, n_jobs, termination
    )
    earlier = toolbox.map.args[0] if getattr(toolbox.map, "func", None) is _map else toolbox.map
    toolbox.register("evaluate", evaluate)
    toolbox.register("map", _map, earlier)
    return evaluate
