"""Infix text to bytecode: feeds the parser kernel, and explains its faults."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from fastgp.messages import unknown
from fastgp.programs.names import LITERAL_WORDS, Names, quoted, written
from fastgp.programs.registry import registry
from fastgp_kernels import parser
from fastgp_kernels.bytecode import CONSTANT, FIRST_PRIMITIVE, Indices, Packed
from fastgp_kernels.parser import Fault

_CONTEXT = 35  # characters shown on each side of a fault


class ParseError(ValueError):
    """A formula that cannot be read. `position` is the index of the character at fault."""

    position: int


def parse_packed(texts: Sequence[str], names: Names) -> Packed:
    encoded = [str.encode(text) for text in texts]
    ends = np.cumsum([len(text) + 1 for text in encoded], dtype=np.int64) - 1
    return parse_bytes(b"\0".join([*encoded, b""]), ends, names)


def parse_bytes(source: bytes, ends: Indices, names: Names) -> Packed:
    """Parse UTF-8 formulas that are each followed by a zero byte, at `ends`."""
    out = Packed(
        np.empty(len(source), np.int32), np.empty(len(source)), np.empty(len(ends) + 1, np.int64)
    )
    longest = np.diff(ends, prepend=0).max(initial=0)
    literals = np.empty(len(source), np.uint8)
    fault, start, end = parser.parse(
        np.frombuffer(source, np.uint8),
        ends,
        _vocabulary(names, len(registry.by_name)),
        np.empty((longest + 1, 4), np.int64),
        out,
        literals,
    )
    if fault:
        index = int(np.searchsorted(ends, start))
        first = ends[index - 1] + 1 if index else 0
        text, position = source[first : ends[index]].decode(), len(source[first:start].decode())
        token = source[start:end].decode(errors="ignore")
        raise _located(_explain(Fault(fault), token, names), text, position)
    opcodes, operands = out.opcodes[: out.offsets[-1]], out.operands[: out.offsets[-1]]
    operands[opcodes == CONSTANT] = list(map(float, literals[:end].tobytes().split()))
    return Packed(opcodes, operands, out.offsets)


@lru_cache(maxsize=64)
def _vocabulary(names: Names, primitive_count: int) -> parser.Vocabulary:
    meanings: dict[str, list[int]] = defaultdict(lambda: [parser.NOTHING] * parser.ROLES)
    primitives = list(registry.by_name.values())[:primitive_count]
    for entry in primitives:
        meanings[entry.name][parser.FUNCTION] = entry.opcode
        if entry.symbol:
            role = parser.PREFIX if entry.arity == 1 else parser.INFIX
            meanings[entry.symbol][role] = entry.opcode
    for column, name in enumerate(names or ()):
        meanings[written(name)][parser.COLUMN] = meanings[quoted(name)][parser.COLUMN] = column
    for word in LITERAL_WORDS:
        meanings[word][parser.LITERAL] = CONSTANT
    words = sorted(word.encode() for word in meanings)
    return parser.Vocabulary(
        text=np.frombuffer(b"".join(words), np.uint8),
        offsets=np.cumsum([0, *map(len, words)], dtype=np.int64),
        by_first_byte=np.searchsorted([word[0] for word in words], range(257)).astype(np.int64),
        meanings=np.array([meanings[word.decode()] for word in words], np.int64),
        arities=registry.definitions.arities,
        precedences=np.array([0] * FIRST_PRIMITIVE + [p.precedence for p in primitives], np.int64),
        numbered=names is None,
    )


def _explain(fault: Fault, token: str, names: Names) -> str:
    match fault:
        case Fault.UNKNOWN_VARIABLE if names is None:
            return f"unknown variable {token!r}; use x0, x1 and so on, or pass names=[...]"
        case Fault.UNKNOWN_VARIABLE:
            return unknown("variable", token, map(written, names or ()))
        case Fault.UNKNOWN_FUNCTION:
            return unknown("function", token, registry.by_name)
        case Fault.WRONG_ARITY:
            arity = registry[token].arity
            return f"{token} takes {arity} argument{'s' * (arity != 1)}"
        case Fault.EXPECTED_OPERATOR if token == "^":
            return "a power is written with **, not ^"
    return {
        Fault.EXPECTED_VALUE: "expected a number, a name or '('",
        Fault.EXPECTED_OPERATOR: "expected an operator",
        Fault.UNOPENED: "this ')' has no '('",
        Fault.UNCLOSED: "this is missing its ')'",
        Fault.UNCLOSED_NAME: "this name is missing its closing backtick",
        Fault.STRAY_COMMA: "a comma can only separate a function's arguments",
        Fault.CHAINED_COMPARISON: "comparisons cannot be chained; write (a < b) & (b < c)",
    }[fault]


def _located(problem: str, text: str, position: int) -> ParseError:
    first = max(0, position - _CONTEXT)
    excerpt = "".join(c if c.isprintable() else " " for c in text[first : position + _CONTEXT])
    caret = " " * (position - first) + "^"
    error = ParseError(f"at character {position + 1}: {problem}\n    {excerpt}\n    {caret}")
    error.position = position
    return error
