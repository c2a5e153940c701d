"""Lists of tokens to bytecode."""

from collections.abc import Sequence
from itertools import accumulate
from numbers import Real
from struct import Struct

import numpy as np

from fastgp.messages import unknown
from fastgp.programs.names import Names, written
from fastgp.programs.parsing import parse_packed
from fastgp.programs.registry import registry
from fastgp_kernels.bytecode import CONSTANT, FIRST_PRIMITIVE, Packed
from fastgp_kernels.tokens import from_prefix

# A symbol and its operand. Joining bytes is the quickest way from Python objects to an array.
token = Struct("dd").pack


def in_postfix(tokens: list[bytes], lengths: Sequence[int], first_function: int) -> Packed:
    """From prefix order."""
    offsets = np.array([0, *accumulate(lengths)])
    out = Packed(np.empty(len(tokens), np.int32), np.empty(len(tokens)), offsets)
    waiting = np.empty((max(lengths, default=0), 2), np.int64)
    faulty = from_prefix(np.frombuffer(b"".join(tokens)), first_function, waiting, out)
    if faulty >= 0:
        raise ValueError(f"program {faulty} is not one whole tree in prefix order")
    return out


def as_they_are(tokens: list[bytes], lengths: Sequence[int]) -> Packed:
    symbols, operands = np.frombuffer(b"".join(tokens)).reshape(-1, 2).T
    return Packed(symbols.astype(np.int32), operands.copy(), np.array([0, *accumulate(lengths)]))


def pack_tokens(programs: list[Sequence[str | float]], order: str, names: Names) -> Packed:
    if order not in ("prefix", "postfix"):
        raise ValueError(unknown("order", order, ("prefix", "postfix")))
    known: dict[str | float, bytes] = {}

    def look_up(word: str | float) -> bytes:
        if isinstance(word, float | Real):
            return token(CONSTANT, word)
        if not isinstance(word, str):
            raise TypeError(f"a token is a name or a number, not {word!r}")
        # A binary operator comes before the prefix one that has its symbol.
        matches = [
            entry
            for entry in registry.by_name.values()
            if word in (entry.name, entry.symbol or entry.name)
        ]
        if matches and word not in (names or ()):
            known[word] = token(matches[0].opcode, matches[0].arity)
        else:
            opcodes, operands, _ = parse_packed(
                [written(word) if word in (names or ()) else word], names
            )
            if len(opcodes) > 1:
                raise ValueError(f"{word!r} is more than one token")
            known[word] = token(opcodes[0], operands[0])
        return known[word]

    if any(isinstance(program, str) for program in programs):
        raise TypeError("each program is a list of tokens; for formulas, use fastgp.Population")
    tokens = [known.get(word) or look_up(word) for program in programs for word in program]
    lengths = list(map(len, programs))
    if order == "postfix":
        return as_they_are(tokens, lengths)
    return in_postfix(tokens, lengths, FIRST_PRIMITIVE)
