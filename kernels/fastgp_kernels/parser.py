"""The expression parser: UTF-8 bytes in, postfix bytecode out.

It is Dijkstra's shunting yard, so nesting costs no call stack. Words and symbols come from a
table. Number literals are only copied out, for an exact converter to read.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from fastgp_kernels import bytecode as bc
from fastgp_kernels.bytecode import Bytes, Indices, Packed
from fastgp_kernels.jit import helper, kernel
from fastgp_kernels.primitives import Precedence


class Fault(IntEnum):
    NONE = 0
    EXPECTED_VALUE = 1
    EXPECTED_OPERATOR = 2
    UNKNOWN_VARIABLE = 3
    UNKNOWN_FUNCTION = 4
    WRONG_ARITY = 5
    UNOPENED = 6
    UNCLOSED = 7
    UNCLOSED_NAME = 8
    STRAY_COMMA = 9
    CHAINED_COMPARISON = 10


# The columns of `Vocabulary.meanings`: what a word stands for in each role, or NOTHING.
COLUMN, FUNCTION, PREFIX, INFIX, LITERAL = range(5)
ROLES, NOTHING, ANY_ARITY = 5, -1, -1


class Vocabulary(NamedTuple):
    text: Bytes  # the words in sorted order, end to end
    offsets: Indices
    by_first_byte: Indices  # the first word that starts with this byte or a later one
    meanings: Indices
    arities: Indices  # by opcode; under ANY_ARITY, the number of arguments is the operand
    precedences: Indices
    numbered: bool  # whether x0, x1 and so on name the columns


_OTHER, _BLANK, _DIGIT, _LETTER = range(4)
_KINDS = np.zeros(256, np.uint8)
_KINDS[list(b" \t\r\n")] = _BLANK
_KINDS[list(b"0123456789")] = _DIGIT
_KINDS[[byte for byte in range(256) if byte >= 128 or chr(byte).isidentifier()]] = _LETTER
_OPEN, _CLOSE, _COMMA, _POINT, _PLUS, _MINUS, _QUOTE, _SPACE, _ZERO, _E, _X = b"(),.+-` 0ex"
_SEMICOLON, _OPEN_INDEX, _CLOSE_INDEX = b";[]"
_COMPARISON, _PREFIX, _POWER = map(
    int, (Precedence.COMPARISON, Precedence.PREFIX, Precedence.POWER)
)

# The columns of the stack of pending operators and brackets. A bracket has no precedence.
_OPCODE, _PRECEDENCE, _START, _ARGUMENTS = range(4)


@helper
def _meaning(words: Vocabulary, text: Bytes, start: int, end: int, role: int) -> int:
    low, high = words.by_first_byte[text[start]], words.by_first_byte[text[start] + 1]
    while low < high:
        word = (low + high) >> 1
        first, length = words.offsets[word], words.offsets[word + 1] - words.offsets[word]
        order = end - start - length
        for i in range(1, min(length, end - start)):
            if text[start + i] != words.text[first + i]:
                order = 1 if text[start + i] > words.text[first + i] else -1
                break
        if order == 0:
            meaning: int = words.meanings[word, role]
            return meaning
        if order > 0:
            low = word + 1
        else:
            high = word
    return NOTHING


@helper
def _skip(text: Bytes, at: int, lowest_kind: int, highest_kind: int) -> int:
    while lowest_kind <= _KINDS[text[at]] <= highest_kind:
        at += 1
    return at


@helper
def _number_end(text: Bytes, start: int) -> int:
    """Where the number at `start` ends, which is `start` if there is none."""
    at = _skip(text, start, _DIGIT, _DIGIT)
    if text[at] == _POINT and (at > start or _KINDS[text[at + 1]] == _DIGIT):
        at = _skip(text, at + 1, _DIGIT, _DIGIT)
    if at > start and text[at] | 32 == _E:
        digits = at + 2 if text[at + 1] == _PLUS or text[at + 1] == _MINUS else at + 1
        if _KINDS[text[digits]] == _DIGIT:
            return _skip(text, digits, _DIGIT, _DIGIT)
    return at


@helper
def _name_end(text: Bytes, at: int) -> int:
    """A name can have points and a subscript, as `np.sin` and `x[:, 0]` do."""
    at = _skip(text, at, _DIGIT, _LETTER)
    while text[at] == _POINT and _KINDS[text[at + 1]] == _LETTER:
        at = _skip(text, at + 1, _DIGIT, _LETTER)
    closing = _skip(text, at, _BLANK, _BLANK)
    if text[closing] == _OPEN_INDEX:
        while text[closing] and text[closing] != _CLOSE_INDEX:
            closing += 1
    return closing + 1 if text[closing] == _CLOSE_INDEX else at


@helper
def _quoted_end(text: Bytes, at: int, end: int) -> int:
    """Where the name in backticks at `at` ends, or NOTHING. A doubled backtick is part of it."""
    while text[at] == _QUOTE:
        at += 1
        while at < end and text[at] != _QUOTE:
            at += 1
        if at == end:
            return NOTHING
        at += 1
    return at


@helper
def _numbered_column(text: Bytes, start: int, end: int) -> int:
    if (
        text[start] != _X
        or not 1 < end - start <= 10
        or _skip(text, start + 1, _DIGIT, _DIGIT) < end
    ):
        return NOTHING
    column = 0
    for at in range(start + 1, end):
        column = 10 * column + text[at] - _ZERO
    return column


@helper
def _put_function(out: Packed, node: int, words: Vocabulary, entry: Indices) -> None:
    out.opcodes[node] = entry[_OPCODE]
    out.operands[node] = entry[_ARGUMENTS] * (words.arities[entry[_OPCODE]] == ANY_ARITY)


@kernel
def parse(
    text: Bytes, ends: Indices, words: Vocabulary, pending: Indices, out: Packed, literals: Bytes
) -> tuple[int, int, int]:
    """Parse expressions that are each followed by a zero byte, at `ends`.

    Literals go to `literals` in the order of their nodes, each followed by a space. Returns a
    fault and the span of its token or, if there is none, 0 and the span of `literals` in use.
    """
    at, nodes, written = 0, 0, 0
    for expression in range(len(ends)):
        out.offsets[expression] = nodes
        end, top, wants_value = ends[expression], -1, True
        while True:
            start = at = _skip(text, at, _BLANK, _BLANK)
            byte = text[at]

            if wants_value:
                at = _number_end(text, start)
                is_literal = at > start
                if _KINDS[byte] == _LETTER:
                    at = _name_end(text, start)
                elif byte == _QUOTE:
                    at = _quoted_end(text, start, end)
                    if at == NOTHING:
                        return Fault.UNCLOSED_NAME.value, start, start + 1
                following = _skip(text, at, _BLANK, _BLANK)

                if at == start or (_KINDS[byte] == _LETTER and text[following] == _OPEN):
                    opcode, precedence = NOTHING, 0
                    if at > start:
                        opcode = _meaning(words, text, start, at, FUNCTION)
                        if opcode == NOTHING:
                            return Fault.UNKNOWN_FUNCTION.value, start, at
                    elif byte == _PLUS:
                        at += 1
                        continue
                    elif byte != _OPEN:
                        opcode, precedence = _meaning(words, text, at, at + 1, PREFIX), _PREFIX
                        if opcode == NOTHING:
                            return Fault.EXPECTED_VALUE.value, at, at + 1
                    top, at = top + 1, following + 1
                    pending[top, _OPCODE], pending[top, _PRECEDENCE] = opcode, precedence
                    pending[top, _START], pending[top, _ARGUMENTS] = start, 1
                    continue

                column = NOTHING
                if not is_literal:
                    column = _numbered_column(text, start, at) if words.numbered else NOTHING
                    if column == NOTHING:
                        column = _meaning(words, text, start, at, COLUMN)
                    if column == NOTHING and _meaning(words, text, start, at, LITERAL) == NOTHING:
                        return Fault.UNKNOWN_VARIABLE.value, start, at
                if column == NOTHING:
                    # A minus sign belongs to the literal, except that -2**x is -(2**x).
                    signed = top >= 0 and pending[top, _PRECEDENCE] == _PREFIX
                    if signed and text[pending[top, _START]] == _MINUS:
                        power = text[following] and _meaning(
                            words, text, following, following + 2, INFIX
                        )
                        if power <= 0 or words.precedences[power] != _POWER:
                            literals[written] = _MINUS
                            top, written = top - 1, written + 1
                    for i in range(start, at):
                        literals[written + i - start] = text[i]
                    written += at - start + 1
                    literals[written - 1] = _SPACE
                out.opcodes[nodes] = bc.CONSTANT if column == NOTHING else bc.VARIABLE
                out.operands[nodes] = column
                nodes, wants_value = nodes + 1, False
                continue

            opcode, precedence = NOTHING, 0
            at += 1
            if start < end and byte != _CLOSE and byte != _COMMA and byte != _SEMICOLON:
                opcode = _meaning(words, text, start, start + 2, INFIX)
                if opcode == NOTHING:
                    opcode = _meaning(words, text, start, at, INFIX)
                else:
                    at += 1
                if opcode == NOTHING:
                    return Fault.EXPECTED_OPERATOR.value, start, at
                precedence = words.precedences[opcode]

            # Operators that bind at least as tightly are complete. Powers group to the right.
            while (
                top >= 0
                and pending[top, _PRECEDENCE] >= max(precedence, 1)
                and precedence != _POWER
            ):
                if pending[top, _PRECEDENCE] == precedence == _COMPARISON:
                    return Fault.CHAINED_COMPARISON.value, start, at
                _put_function(out, nodes, words, pending[top])
                top, nodes = top - 1, nodes + 1

            if opcode != NOTHING:
                top, wants_value = top + 1, True
                pending[top, _OPCODE], pending[top, _PRECEDENCE] = opcode, precedence
                pending[top, _START], pending[top, _ARGUMENTS] = start, 2
            elif start == end or byte == _SEMICOLON:
                if top >= 0:
                    return Fault.UNCLOSED.value, pending[top, _START], pending[top, _START] + 1
                if start == end:
                    break
                wants_value = True
            elif byte == _COMMA:
                if top < 0 or pending[top, _OPCODE] == NOTHING:
                    return Fault.STRAY_COMMA.value, start, at
                pending[top, _ARGUMENTS] += 1
                wants_value = True
            elif top < 0:
                return Fault.UNOPENED.value, start, at
            else:
                opcode, name = pending[top, _OPCODE], pending[top, _START]
                if opcode != NOTHING:
                    if pending[top, _ARGUMENTS] != words.arities[opcode] != ANY_ARITY:
                        return Fault.WRONG_ARITY.value, name, _name_end(text, name)
                    _put_function(out, nodes, words, pending[top])
                    nodes += 1
                top -= 1
    out.offsets[len(ends)] = nodes
    return Fault.NONE.value, 0, written
