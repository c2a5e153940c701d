"""Copies data into the blocks that the interpreter reads."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastgp_kernels.cpu import BLOCK_BYTES
from fastgp_kernels.execution import Blocks
from fastgp_kernels.interpreter import interpreter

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


class BlockedTable:
    """For each block of rows, one column after another. The last row fills up the last block."""

    def __init__(self, inputs: NDArray[Any], dtype: np.dtype[Any]) -> None:
        self.rows, self.columns = inputs.shape
        self.block_rows = size = BLOCK_BYTES // dtype.itemsize
        whole, rest = divmod(self.rows, size)
        self.padded_rows = (whole + bool(rest)) * size
        self.array = aligned_empty(self.padded_rows * self.columns, dtype)
        by_row = self._by_row()
        try:
            with np.errstate(all="ignore", over="raise"):
                by_row[:whole] = inputs[: whole * size].reshape(whole, size, self.columns)
                by_row[whole:] = inputs[-1]
                by_row[whole:, :rest] = inputs[whole * size :]
        except FloatingPointError:
            raise ValueError(f"X has values too large for {dtype}") from None

    def _by_row(self) -> NDArray[Any]:
        blocks = self.padded_rows // self.block_rows
        return self.array.reshape(blocks, self.columns, self.block_rows).transpose(0, 2, 1)

    def inputs(self) -> NDArray[Any]:
        return self._by_row().reshape(self.padded_rows, self.columns)[: self.rows]

    def describe(self) -> Blocks:
        stride = self.columns * BLOCK_BYTES
        tile_rows = self.padded_rows
        if self.array.nbytes > _UNTILED_BYTES:
            tile_rows = max(_TILE_BYTES // stride, _FEWEST_TILE_BLOCKS) * self.block_rows
        code = interpreter(8 * self.array.itemsize).address
        return Blocks(code, self.array.ctypes.data, stride, self.block_rows, tile_rows, self.rows)
