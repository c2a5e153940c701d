"""Infix text to bytecode: feeds the parser kernel, and explains its faults."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fastgp.files import MAX_CHARACTERS
from fastgp.messages import check_limit, unknown
from fastgp.programs.names import LITERAL_WORDS, Names, quoted, written
from fastgp.programs.packing import empty
from fastgp.programs.registry import registry
from fastgp_kernels import parser
from fastgp_kernels.bytecode import CONSTANT, FIRST_PRIMITIVE, Indices, Packed
from fastgp_kernels.jit import direct
from fastgp_kernels.parser import Fault

_parse = direct(parser.parse)
_CONTEXT = 35  # characters shown on each side of a fault


class ParseError(ValueError):
    """A formula that cannot be read. `position` is the index of the character at fault."""

    position: int


def parse_packed(texts: Sequence[str], names: Names) -> Packed:
    check_limit("a formula", max(map(len, texts), default=0), MAX_CHARACTERS, "characters")
    encoded = [str.encode(text) for text in texts]
    ends = np.cumsum([len(text) + 1 for text in encoded], dtype=np.int64) - 1
    words = _usual_vocabulary(names, len(registry.by_name))
    return parse_bytes(b"\0".join([*encoded, b""]), ends, names, words)


class Parsed(NamedTuple):
    """Bytecode whose constants are still text, or else a fault and the span of its token."""

    packed: Packed
    literals: list[bytes]
    fault: int
    start: int
    end: int


def run_parser(source: bytes, ends: Indices, vocabulary: parser.Vocabulary) -> Parsed:
    """Parse UTF-8 formulas that are each followed by a zero byte, at `ends`."""
    room, out = len(source), empty(len(source), len(ends))
    longest = np.diff(ends, prepend=0).max() if len(ends) > 1 else room
    pending, literals = np.empty((longest + 1, 4), np.int64), np.empty(room, np.uint8)
    text = np.frombuffer(source, np.uint8)
    fault, start, end = _parse(text, ends, vocabulary, pending, out, literals)
    if fault:
        return Parsed(out, [], fault, start, end)
    nodes = out.offsets[-1]
    packed = Packed(out.opcodes[:nodes], out.operands[:nodes], out.offsets)
    return Parsed(packed, literals[:end].tobytes().split(), fault, start, end)


def parse_error(source: bytes, ends: Indices, parsed: Parsed, names: Names) -> ParseError:
    index = int(np.searchsorted(ends, parsed.start))
    first = ends[index - 1] + 1 if index else 0
    text, position = (
        source[first : ends[index]].decode(),
        len(source[first : parsed.start].decode()),
    )
    token = source[parsed.start : parsed.end].decode(errors="ignore")
    return _located(_explain(Fault(parsed.fault), token, names), text, position)


def parse_bytes(source: bytes, ends: Indices, names: Names, words: parser.Vocabulary) -> Packed:
    parsed = run_parser(source, ends, words)
    if parsed.fault:
        raise parse_error(source, ends, parsed, names)
    parsed.packed.operands[parsed.packed.opcodes == CONSTANT] = list(map(float, parsed.literals))
    return parsed.packed


def vocabulary_of(
    meanings: Mapping[tuple[str, int], int],
    arities: Indices,
    precedences: Sequence[int],
    numbered: bool = False,
) -> parser.Vocabulary:
    """`meanings` is by word and role, and the two lists are by opcode."""
    words = sorted({word.encode() for word, _ in meanings})
    rows = {word.decode(): row for row, word in enumerate(words)}
    table = np.full((len(words), parser.ROLES), parser.NOTHING)
    for (word, role), meaning in meanings.items():
        table[rows[word], role] = meaning
    return parser.Vocabulary(
        text=np.frombuffer(b"".join(words), np.uint8),
        offsets=np.cumsum([0, *map(len, words)], dtype=np.int64),
        by_first_byte=np.searchsorted([word[0] for word in words], range(257)).astype(np.int64),
        meanings=table,
        arities=arities,
        precedences=np.array(precedences, np.int64),
        numbered=numbered,
    )


@lru_cache(maxsize=64)
def _usual_vocabulary(names: Names, primitive_count: int) -> parser.Vocabulary:
    return vocabulary(names, {})


def vocabulary(names: Names, aliases: Mapping[tuple[str, int], int]) -> parser.Vocabulary:
    primitives = list(registry.by_name.values())
    meanings = {**aliases, **{(word, parser.LITERAL): CONSTANT for word in LITERAL_WORDS}}
    for entry in primitives:
        meanings[entry.name, parser.FUNCTION] = entry.opcode
        if entry.symbol:
            meanings[entry.symbol, parser.PREFIX if entry.arity == 1 else parser.INFIX] = (
                entry.opcode
            )
    for column, name in enumerate(names or ()):
        meanings[written(name), parser.COLUMN] = meanings[quoted(name), parser.COLUMN] = column
    precedences = [0] * FIRST_PRIMITIVE + [entry.precedence for entry in primitives]
    return vocabulary_of(meanings, registry.definitions.arities, precedences, names is None)


def _explain(fault: Fault, token: str, names: Names) -> str:
    match fault:
        case Fault.UNKNOWN_VARIABLE if names is None:
            return f"unknown variable {token!r}; use x0, x1 and so on, or pass names=[...]"
        case Fault.UNKNOWN_VARIABLE:
            return unknown("variable", token, map(written, names or ()))
        case Fault.UNKNOWN_FUNCTION:
            return registry.no_such(token)
        case Fault.WRONG_ARITY if token in registry.by_name:
            arity = registry[token].arity
            return f"{token} takes {arity} argument{'s' * (arity != 1)}"
        case Fault.EXPECTED_OPERATOR if token == "^":
            return "a power is written with **, not ^, and an exclusive or as xor(a, b)"
    return {
        Fault.EXPECTED_VALUE: "expected a number, a name or '('",
        Fault.EXPECTED_OPERATOR: "expected an operator",
        Fault.WRONG_ARITY: f"{token} has the wrong number of arguments",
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
