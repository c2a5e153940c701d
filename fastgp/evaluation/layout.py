"""Copies data into the blocks that the interpreter reads."""

from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastgp_kernels.cpu import BLOCK_BYTES
from fastgp_kernels.execution import Blocks
from fastgp_kernels.interpreter import interpreter
from fastgp_kernels.machines import BITS, FLOAT32, FLOAT64

_CACHE_LINE = 64
# A table larger than this is gone through in tiles that fit a core's own cache.
_UNTILED_BYTES = 1 << 20
_TILE_BYTES = 1 << 18
# Each change of program costs mispredicted jumps, which a tile has to be long enough to repay.
_FEWEST_TILE_BLOCKS = 64


def aligned_empty(count: int, dtype: DTypeLike) -> NDArray[Any]:
    size = count * np.dtype(dtype).itemsize
    raw = np.empty(size + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype)


def padded(values: NDArray[Any], length: int) -> NDArray[Any]:
    """An aligned copy, with zeros after it."""
    longer = aligned_empty(length, values.dtype)
    longer[: len(values)], longer[len(values) :] = values, 0
    return longer


def rows_of(values: NDArray[Any], rows: NDArray[Any]) -> NDArray[Any]:
    """`take` is several times faster than indexing, but would first copy a strided array."""
    taken: NDArray[Any] = values.take(rows, axis=0) if values.flags.c_contiguous else values[rows]
    return taken


def pack_bits(truths: NDArray[Any]) -> NDArray[np.uint8]:
    """Eight rows in a byte, with the first lowest."""
    return np.packbits(truths, axis=0, bitorder="little")


class BlockedTable:
    """For each block of rows, one column after another. The last row fills up the last block."""

    def __init__(
        self, inputs: NDArray[Any], dtype: np.dtype[Any], order: NDArray[Any] | None = None
    ) -> None:
        self.rows, self.columns = inputs.shape
        self.machine = {"bool": BITS, "float32": FLOAT32, "float64": FLOAT64}[dtype.name]
        self.block_rows = self.machine.block_rows
        if self.machine == BITS:
            inputs, dtype = pack_bits(inputs), np.dtype(np.uint8)
        size = BLOCK_BYTES // dtype.itemsize
        blocks = -(-len(inputs) // size)
        self.padded_rows = blocks * self.block_rows
        self.array = aligned_empty(blocks * size * self.columns, dtype)
        self._by_row = by_row = self.array.reshape(blocks, self.columns, size).transpose(0, 2, 1)
        try:
            with np.errstate(all="ignore", over="raise"):
                step = max(1, _TILE_BYTES // (BLOCK_BYTES * max(1, self.columns)))
                for first in range(0, blocks, step):  # so that a new order needs no whole copy
                    rows = slice(first * size, (first + step) * size)
                    part = inputs[rows] if order is None else rows_of(inputs, order[rows])
                    if short := -len(part) % size:
                        part = np.concatenate([part, part[-1:].repeat(short, axis=0)])
                    by_row[first : first + step] = part.reshape(
                        len(part) // size, size, self.columns
                    )
        except FloatingPointError:
            raise ValueError(f"X has values too large for {dtype}") from None

    def inputs(self) -> NDArray[Any]:
        return self._by_row.reshape(self.padded_rows, self.columns)[: self.rows]

    def take(self, rows: NDArray[Any]) -> NDArray[Any]:
        blocks, lanes = np.divmod(rows, self.block_rows)
        starts = blocks * (self.columns * self.block_rows) + lanes
        return rows_of(self.array, starts + self.block_rows * np.arange(self.columns)[:, None]).T

    def between(self, start: int, stop: int) -> Self:
        """A view of some rows, from the first of a block."""
        part, first = copy(self), start // self.block_rows
        part._by_row = self._by_row[first : -(-stop // self.block_rows)]
        part.rows, part.padded_rows = stop - start, len(part._by_row) * self.block_rows
        part.array = part._by_row.transpose(0, 2, 1).reshape(-1)
        vars(part).pop("_tiled", None)
        return part

    def describe(self, tiled: bool = True) -> Blocks:
        return self._tiled if tiled else self._tiled._replace(tile_rows=self.padded_rows)

    @cached_property
    def _tiled(self) -> Blocks:
        stride, tile_rows = self.columns * BLOCK_BYTES, self.padded_rows
        if self.array.nbytes > _UNTILED_BYTES:
            tile_rows = max(_TILE_BYTES // stride, _FEWEST_TILE_BLOCKS) * self.block_rows
        code = interpreter(self.machine).address
        return Blocks(code, self.array.ctypes.data, stride, self.block_rows, tile_rows, self.rows)
