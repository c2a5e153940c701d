"""Reads Backus-Naur form (BNF), in the dialects of PonyGE2, GRAPE and libGE."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple, TypeAlias

from fastgp.messages import check_limit, unknown

MAX_RANGE = 100_000
MAX_CHARACTERS, MAX_RULES, MAX_ALTERNATIVES = 1_000_000, 2000, 500_000


class Symbol(NamedTuple):
    """A non-terminal, where it is used."""

    name: str
    line: int


Alternative: TypeAlias = tuple[str | Symbol, ...]


@dataclass
class Rule:
    line: int
    alternatives: list[Alternative] = field(default_factory=list)


@dataclass(frozen=True)
class Dialect:
    name: str  # the pattern of a non-terminal's name
    quoted: str = "(?!)"  # the pattern of text in quotes, which come off
    escape: str = "(?!)"
    comment: str = "(?!)"
    keeps_blanks: bool = False
    keeps_empty: bool = True
    line_ends_alternative: bool = False
    second_definition: str = "refused"  # or "ignored" or "appended"
    skips_preamble: bool = False
    has_ge_range: bool = False
    has_codon_values: bool = False
    codon_use: str = "lazy"  # or "eager", where a rule with one alternative takes a codon too
    needs_a_spare_codon: bool = False  # for such a rule, even though it takes none


DIALECTS = {
    "ponyge2": Dialect(
        name=r"[^\s|<>]+",
        quoted=r""" "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' """,
        escape=r"\\.",
        comment=r"\#.*",
        keeps_blanks=True,
        keeps_empty=False,
        has_ge_range=True,
        codon_use="eager",
    ),
    "grape": Dialect(
        name=r"\w+", second_definition="ignored", skips_preamble=True, needs_a_spare_codon=True
    ),
    "libge": Dialect(
        name=r"[^|<>\n]+",
        quoted=r""" "(?:\\.|[^"\\\n])*" """,
        escape=r"\\[\s\S]",
        line_ends_alternative=True,
        second_definition="appended",
        has_codon_values=True,
    ),
}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


class _Token(NamedTuple):
    kind: str
    text: str
    line: int


def _tokens(text: str, dialect: Dialect) -> Iterator[_Token]:
    pattern = rf"""
        (?P<comment> {dialect.comment} ) | <(?P<head> {dialect.name} )> \s* ::=
        | <(?P<symbol> {dialect.name} )> | (?P<quoted> {dialect.quoted} )
        | (?P<escape> {dialect.escape} ) | (?P<bar> \| ) | (?P<newline> \n )
        | (?P<blank> [^\S\n]+ ) | (?P<text> . )
    """
    line = 1
    for match in re.finditer(pattern, text, re.VERBOSE):
        kind = str(match.lastgroup)
        body = match[kind][1:-1] if kind == "quoted" else match[kind]
        if kind in ("quoted", "escape"):
            kind, body = "text", re.sub(r"\\([\s\S])", lambda m: _ESCAPES.get(m[1], m[1]), body)
        if kind != "comment" and match[0] != "\\\n":
            yield _Token(kind, body, line)
        line += match[0].count("\n")


def read_rules(text: str, dialect_name: str, columns: int | None) -> dict[str, Rule]:
    """The rules by name, with the start rule first. Every symbol that they use is defined."""
    if dialect_name not in DIALECTS:
        raise ValueError(unknown("dialect", dialect_name, DIALECTS))
    check_limit("the grammar", len(text), MAX_CHARACTERS, "characters")
    dialect = DIALECTS[dialect_name]
    definitions: list[tuple[_Token, list[list[_Token]]]] = []
    for token in _tokens(text, dialect):
        if token.kind == "head":
            definitions.append((token, [[]]))
        elif definitions and token.kind == "bar":
            definitions[-1][1].append([])
        elif definitions:
            definitions[-1][1][-1].append(token)
        elif token.kind not in ("blank", "newline") and not dialect.skips_preamble:
            raise ValueError(f"line {token.line}: expected a rule, such as <name> ::= a | b")
    if not definitions:
        raise ValueError("the grammar has no rule, such as <name> ::= a | b")

    check_limit("the grammar", len({head.text for head, _ in definitions}), MAX_RULES, "rules")

    rules: dict[str, Rule] = {}
    count = 0
    for (_, name, line), bodies in definitions:
        if name in rules and dialect.second_definition == "refused":
            raise ValueError(f"line {line}: <{name}> is already defined on line {rules[name].line}")
        if name not in rules or dialect.second_definition == "appended":
            rule = rules.setdefault(name, Rule(line))
            for body in bodies:
                rule.alternatives += (more := _alternatives(body, dialect, columns))
                check_limit("the grammar", count := count + len(more), MAX_ALTERNATIVES, "choices")
            if not rule.alternatives:
                raise ValueError(f"line {line}: <{name}> has no alternatives")
    _resolve_symbols(rules, dialect)
    return rules


def _alternatives(body: list[_Token], dialect: Dialect, columns: int | None) -> list[Alternative]:
    """What lies between two bars: one alternative, or else none or a range of them."""
    solid = [index for index, token in enumerate(body) if token.kind in ("text", "symbol")]
    if not solid:
        return [()] if dialect.keeps_empty else []
    if dialect.line_ends_alternative and any(t.kind == "newline" for t in body[: solid[-1]]):
        raise ValueError(f"line {body[solid[-1]].line}: continue a rule with a leading bar")
    parts: list[str | Symbol] = []
    for is_symbol, run in groupby(body[solid[0] : solid[-1] + 1], lambda t: t.kind == "symbol"):
        if is_symbol:
            parts += [Symbol(token.text, token.line) for token in run]
            continue
        spans = groupby(run, lambda token: token.kind == "text" or dialect.keeps_blanks)
        parts.append(
            "".join("".join(t.text for t in span) if kept else " " for kept, span in spans)
        )
    if dialect.has_ge_range and (match := re.fullmatch(r"GE_RANGE:(\w+)", str(parts[0]))):
        line, size = body[solid[0]].line, match[1]
        if size in ("dataset_n_vars", "dataset_n_is") and columns is not None:
            return _numbers(0, columns - 1, line)
        if not size.isdecimal():
            raise ValueError(f"line {line}: give GE_RANGE a number, or pass columns= for {size}")
        return _numbers(0, int(size) - 1, line)
    return [tuple(parts)]


def _numbers(lowest: int, highest: int, line: int) -> list[Alternative]:
    if not 0 <= highest - lowest < MAX_RANGE:
        raise ValueError(f"line {line}: a range must have from 1 to {MAX_RANGE:,} numbers")
    return [(str(number),) for number in range(lowest, highest + 1)]


def _resolve_symbols(rules: dict[str, Rule], dialect: Dialect) -> None:
    alternatives = [alternative for rule in rules.values() for alternative in rule.alternatives]
    count = len(alternatives)
    for name, line in (p for parts in alternatives for p in parts if isinstance(p, Symbol)):
        if name in rules:
            continue
        bounds = re.fullmatch(r"GECodonValue(?:-(\d+))?(?:\+(\d+))?", name)
        if not (bounds and dialect.has_codon_values):
            raise ValueError(
                f"line {line}: {unknown('symbol', f'<{name}>', map('<{}>'.format, rules))}"
            )
        rules[name] = Rule(line, _numbers(int(bounds[1] or 0), int(bounds[2] or 255), line))
        count += len(rules[name].alternatives)
        check_limit("the grammar", count, MAX_ALTERNATIVES, "choices")
