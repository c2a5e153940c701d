"""A grammar of formulas."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from fastgp.files import read_text
from fastgp.grammars.bnf import DIALECTS, read_rules

_PROTECTED = {"div": "pdiv", "log": "plog", "sqrt": "psqrt"}


class Grammar:
    """From BNF text. With `protected`, its `/`, `log` and `sqrt` mean `pdiv`, `plog` and `psqrt`.

    It can also be a dictionary from primitives to those that take their places.
    `columns` is the number that PonyGE2's `GE_RANGE:dataset_n_vars` stands for.
    """

    def __init__(
        self,
        text: str,
        dialect: str = "ponyge2",
        protected: bool | Mapping[str, str] = False,
        columns: int | None = None,
    ) -> None:
        if not isinstance(columns, int | None):
            raise TypeError(f"columns is the number of columns, not {columns!r}")
        self.rules = read_rules(text, dialect, columns)
        self.protected = dict(_PROTECTED if protected is True else protected or {})
        self.dialect = DIALECTS[dialect]

    @classmethod
    def read(cls, path: str | Path, **options: Any) -> Self:
        try:
            return cls(read_text(path), **options)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
