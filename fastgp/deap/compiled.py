"""Trees as functions of whole columns, for users with a fitness function of their own."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from deap import gp

from fastgp.deap.evaluate import table_for
from fastgp.deap.trees import TreeReader, primitive_sets
from fastgp.hosts.evaluator import HostEvaluator, Snapshot
from fastgp.hosts.library import Tokens
from fastgp.translation.kinds import KINDS, Type


class _Runner:
    """Keeps the last columns laid out, since most calls bring the same ones."""

    def __init__(self, reader: TreeReader) -> None:
        self.reader = reader
        self._last: tuple[Snapshot, HostEvaluator, tuple[int, ...]] | None = None

    def run(self, tokens: Tokens, columns: tuple[Any, ...]) -> Any:
        if len(columns) != len(self.reader.sets[0].ins):
            raise TypeError(f"the tree takes {len(self.reader.sets[0].ins)} arguments")
        if not (last := self._last) or not last[0].matches(*columns):
            arrays = np.broadcast_arrays(*columns)
            table = table_for(self.reader, np.stack([array.ravel() for array in arrays], axis=1))
            last = self._last = Snapshot(*columns), table, arrays[0].shape
        (values,), _, (kind,) = last[1].outputs(tokens)
        is_truth = kind and KINDS[kind - 1].type == Type.BOOL and not np.isnan(values).any()
        return (values != 0 if is_truth else values).reshape(last[2])


_runners: WeakKeyDictionary[Any, dict[str, _Runner]] = WeakKeyDictionary()


class Compiled:
    def __init__(self, expr: Any, pset: Any, runner: _Runner) -> None:
        self._tokens, self._runner = runner.reader.read([expr]), runner
        self._has_adfs = len(runner.reader.sets) > 1
        self._source = list(map(gp.PrimitiveTree, expr if self._has_adfs else [expr])), pset
        self._native: Any = None

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        later = self._runner.reader.sets[0].arguments[len(arguments) :]
        if named and named.keys() != set(later):
            raise TypeError(f"the tree's remaining arguments are {later}, not {list(named)}")
        arguments += tuple(named[name] for name in later if named)
        if arguments and not all(map(np.isscalar, arguments)):
            return self._runner.run(self._tokens, arguments)
        if self._native is None:  # on one row, nothing beats DEAP's own function
            trees, pset = self._source
            self._native = gp.compileADF(trees, pset if isinstance(pset, list | tuple) else [pset])
        return self._native(*arguments) if arguments else self._native


def compile(expr: Any, pset: Any, inputs: str = "rows") -> Compiled:
    """As `gp.compile`, but the result takes whole columns. A row that would raise gives NaN."""
    if isinstance(expr, str):
        expr = gp.PrimitiveTree.from_string(expr, pset)
    runners = _runners.setdefault(pset[0] if isinstance(pset, list | tuple) else pset, {})
    if inputs not in runners:
        runners[inputs] = _Runner(TreeReader(primitive_sets(pset), inputs))
    return Compiled(expr, pset, runners[inputs])
