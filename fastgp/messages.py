"""Wording shared by error messages."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 50


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Say that `name` is unknown, and give the nearest known name or else list some."""
    choices = list(known)
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(str(name).casefold(), by_folded, n=1):
        return f"unknown {kind} {name!r}; did you mean {by_folded[nearest[0]]!r}?"
    listed = ", ".join(map(repr, choices[:_MOST_LISTED]))
    more = f" and {len(choices) - _MOST_LISTED} more" if len(choices) > _MOST_LISTED else ""
    return f"unknown {kind} {name!r}; choose from {listed}{more}"


def check_limit(what: str, count: int, limit: int, things: str) -> None:
    if count > limit:
        raise ValueError(f"{what} is over the limit of {limit:,} {things}")
