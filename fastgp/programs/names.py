"""How variables are named in formulas."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, TypeAlias

# One name a column. Without names, the columns are x0, x1 and so on.
Names: TypeAlias = tuple[str, ...] | None

LITERAL_WORDS = ("inf", "nan")


def as_names(names: Iterable[str] | None) -> Names:
    if names is None:
        return None
    checked = tuple(names)
    if isinstance(names, str) or not all(isinstance(name, str) for name in checked):
        raise TypeError("names must be a list of strings, one for each column")
    if len(set(checked)) < len(checked):
        raise ValueError(f"more than one column is named {Counter(checked).most_common(1)[0][0]!r}")
    return tuple(map(str, checked))


def column_names(X: Any) -> Names:
    """A data frame's column names, if they are all text."""
    columns = list(getattr(X, "columns", ()))
    return as_names(columns) if columns and all(isinstance(c, str) for c in columns) else None


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def written(name: str) -> str:
    return name if name.isidentifier() and name not in LITERAL_WORDS else quoted(name)


def name_of(column: int, names: Names) -> str:
    return f"x{column}" if names is None else names[column]
