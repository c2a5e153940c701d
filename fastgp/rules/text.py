"""Rules as text, such as `IF 0.03 < AFC <= 0.08 AND colour = red THEN yes;`."""

import re
from collections.abc import Iterable
from typing import NamedTuple, NoReturn

from fastgp.messages import unknown
from fastgp.programs.names import quoted

_EMPTY, _KEYWORDS = "<empty>", ("IF", "AND", "THEN")
_WORD = r"[^\s`<>=;#]+"
_TOKEN = re.compile(rf"\#.*|{_EMPTY}|[<>]=?|(?:`[^`]*`)+|{_WORD}|\S|\n")
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def _spelt(word: str) -> str:
    return word if re.fullmatch(_WORD, word) and word.upper() not in _KEYWORDS else quoted(word)


class Condition(NamedTuple):
    feature: str
    symbol: str
    value: float | str  # text after =


class Rule(NamedTuple):
    conditions: tuple[Condition, ...]
    outcome: str

    def __str__(self) -> str:
        terms: list[str] = []
        last = None
        for feature, symbol, value in self.conditions:
            name = quoted(feature) if _NUMBER.fullmatch(feature) else _spelt(feature)
            terms.append(f"{name} {symbol} {_spelt(value) if isinstance(value, str) else value}")
            if last and (last.feature, last.symbol[0], symbol[0]) == (feature, ">", "<"):
                terms[-2:] = [f"{last.value} {_MIRRORED[last.symbol]} {terms[-1]}"]
            last = Condition(feature, symbol, value)
        return f"IF {' AND '.join(terms) or _EMPTY} THEN {_spelt(self.outcome)};"


class _Reader:
    def __init__(self, text: str, features: Iterable[str] | None, line: int) -> None:
        self.features, self.line = None if features is None else list(features), line
        self._tokens: list[tuple[str, int]] = []
        for token in _TOKEN.findall(text):
            if token != "\n" and token[0] != "#":
                self._tokens.append((token, line))
            line += token.count("\n")
        self._tokens.reverse()

    @property
    def next(self) -> str:
        return self._tokens[-1][0] if self._tokens else ""

    def fail(self, problem: str) -> NoReturn:
        raise ValueError(f"line {self.line}: {problem}")

    def take(self, wanted: str, pattern: str | re.Pattern[str]) -> str:
        token, self.line = self._tokens.pop() if self._tokens else ("", self.line)
        if not re.fullmatch(pattern, token):
            self.fail(f"expected {wanted}, not {repr(token) if token else 'the end'}")
        return token

    def skip(self, word: str) -> bool:
        return self.next.upper() == word.upper() and bool(self.take(word, ".*"))

    def word(self, wanted: str) -> str:
        token = self.take(wanted, rf"(?i)(?!({'|'.join(_KEYWORDS)})$){_WORD}|(`[^`]*`)+")
        return token[1:-1].replace("``", "`") if token[0] == "`" else token

    def conditions(self) -> list[Condition]:
        bound = float(self.take("", _NUMBER)) if _NUMBER.fullmatch(self.next) else None
        mirrored = "" if bound is None else _MIRRORED[self.take("a comparison", "[<>]=?")]
        feature = self.word("a feature")
        if self.features is not None and feature not in self.features:
            self.fail(unknown("feature", feature, self.features))
        found = [] if bound is None else [Condition(feature, mirrored, bound)]
        if found and self.next not in _MIRRORED:
            return found
        symbol = self.take("one of < <= > >= =", "[<>]=?|=")
        value = self.word("a value") if symbol == "=" else float(self.take("a number", _NUMBER))
        return [*found, Condition(feature, symbol, value)]

    def rule(self) -> Rule:
        self.take("IF", "(?i)IF")
        conditions = [] if self.skip(_EMPTY) else self.conditions()
        while conditions and self.skip("AND"):
            conditions += self.conditions()
        self.take("AND or THEN", "(?i)THEN")
        outcome = self.word("a class")
        self.skip(";")
        return Rule(tuple(conditions), outcome)


def parse_rules(text: str, features: Iterable[str] | None, first_line: int = 1) -> tuple[Rule, ...]:
    reader = _Reader(text, features, first_line)
    rules = [reader.rule()]
    while reader.next:
        rules.append(reader.rule())
    if rules[-1].conditions:
        reader.fail(f"the last rule must be the default, as in IF {_EMPTY} THEN yes;")
    return tuple(rules)
