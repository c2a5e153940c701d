"""The sets of programs that a search can breed, each as productions and what they stand for.

A genome is a derivation tree in postfix order. Its opcodes are productions, and the operand of a
random constant is its value.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fastgp.evaluation.matching import Interface
from fastgp.grammars.bnf import Alternative, Rule, Symbol
from fastgp.grammars.grammar import Grammar
from fastgp.grammars.productions import NEVER, Analysis, Production
from fastgp.programs.names import name_of
from fastgp.programs.parsing import ParseError, parse_bytes, vocabulary
from fastgp.programs.program import Population
from fastgp.programs.registry import Primitive, registry
from fastgp_kernels.bytecode import CONSTANT, VARIABLE, Floats, Packed
from fastgp_kernels.parser import COLUMN, FUNCTION
from fastgp_kernels.phenotypes import spell
from fastgp_kernels.primitives import PRIMITIVES

RANDOM_CONSTANT = "R"


class Language(ABC):
    analysis: Analysis
    is_constant: NDArray[np.bool_]  # by production
    operands: Floats  # by production, for those that are not constants
    hidden_nodes = 0  # that a genome has, and a size limit does not count

    @cached_property
    def has_constants(self) -> bool:
        return bool(self.is_constant.any())

    @abstractmethod
    def express(self, genomes: Packed) -> Population: ...


class TreeLanguage(Language):
    """Any function on any arguments. With several outputs, a root above them holds the trees."""

    def __init__(
        self, interface: Interface, function_set: Sequence[str | Primitive], constants: bool
    ) -> None:
        self.interface, self.hidden_nodes = interface, int(interface.outputs > 1)
        functions = [f if isinstance(f, Primitive) else registry[f] for f in function_set]
        leaves = [VARIABLE] * interface.columns + [CONSTANT] * constants
        if not leaves:
            raise ValueError("a search needs at least one column, or else constants")
        kind = self.hidden_nodes
        arities = [0] * len(leaves) + [function.arity for function in functions]
        productions = [Production(kind, (kind,) * arity) for arity in arities]
        productions += [Production(0, (kind,) * interface.outputs)] * self.hidden_nodes
        self.analysis = Analysis(productions)
        opcodes = leaves + [function.opcode for function in functions] + [-1] * self.hidden_nodes
        self._opcodes = np.array(opcodes, np.int32)
        self.is_constant = self._opcodes == CONSTANT
        self.operands = np.where(self._opcodes == VARIABLE, np.arange(len(opcodes)), 0.0)

    def express(self, genomes: Packed) -> Population:
        opcodes, (_, operands, offsets) = self._opcodes.take(genomes.opcodes), genomes
        if self.hidden_nodes:
            kept = opcodes >= 0
            opcodes, operands, offsets = (
                opcodes[kept],
                operands[kept],
                offsets - range(len(offsets)),
            )
        return Population.from_bytecode(opcodes, operands, offsets, self.interface.names)


class GrammarLanguage(Language):
    """The sentences of a grammar, read by the one parser.

    Each R becomes a leaf of its own. It is parsed as a column after the last, and then replaced
    by that leaf's value: leaves keep their order from the derivation to the program.
    """

    def __init__(self, interface: Interface, grammar: Grammar, max_depth: int) -> None:
        self.interface, self.grammar = interface, grammar
        self._names = tuple(name_of(i, interface.names) for i in range(interface.columns))
        rules = _reachable(grammar.rules)
        if RANDOM_CONSTANT not in self._names:
            rules = _with_constant_rule(rules)
            self._names += (RANDOM_CONSTANT,) * (_CONSTANT_RULE in rules)
        self.rule_names = list(rules)
        self._vocabulary = vocabulary(self._names, _other_spellings(interface.columns))
        kinds = {name: kind for kind, name in enumerate(rules)}
        alternatives = [
            (name, parts) for name, rule in rules.items() for parts in rule.alternatives
        ]
        self.analysis = Analysis(
            [
                Production(
                    kinds[name], tuple(kinds[p.name] for p in parts if isinstance(p, Symbol))
                )
                for name, parts in alternatives
            ]
        )
        _check_depths(rules, self.analysis, max_depth)
        self.is_constant = np.array([name == _CONSTANT_RULE for name, _ in alternatives])
        self.operands = np.zeros(len(alternatives))

        pieces = [_pieces(parts) for _, parts in alternatives]
        flat = [piece for production in pieces for piece in production]
        self._lengths = np.array([sum(map(len, production)) for production in pieces])
        self._spelling = (
            np.cumsum([0, *map(len, pieces)]),
            np.cumsum([0, *map(len, flat)]),
            np.frombuffer(b"".join(flat), np.uint8),
        )
        self._meanings = np.arange(len(registry.definitions.arities), dtype=np.int32)
        for plain, protected in grammar.protected.items():
            if registry[plain].arity != registry[protected].arity:
                raise ValueError(f"{protected} has another number of arguments than {plain}")
            self._meanings[registry[plain].opcode] = registry[protected].opcode

    def express(self, genomes: Packed) -> Population:
        ends = np.empty(len(genomes.offsets) - 1, np.int64)
        text = np.empty(self._lengths.take(genomes.opcodes).sum() + len(ends), np.uint8)
        spell(genomes, *self._spelling, np.empty((len(genomes.opcodes), 2), np.int64), text, ends)
        try:
            opcodes, operands, offsets = parse_bytes(
                text.tobytes(), ends, self._names, self._vocabulary
            )
        except ParseError as error:
            raise ValueError(f"the grammar derives text that is not a formula, {error}") from None
        opcodes = self._meanings.take(opcodes)
        if len(self._names) > self.interface.columns:
            constants = (opcodes == VARIABLE) & (operands == self.interface.columns)
            values = genomes.operands[self.is_constant.take(genomes.opcodes)]
            if len(values) != np.count_nonzero(constants):
                raise ValueError(
                    f"{RANDOM_CONSTANT} is a random constant, and must be a word of its own"
                )
            opcodes[constants], operands[constants] = CONSTANT, values
        return Population.from_bytecode(opcodes, operands, offsets, self.interface.names)


def _other_spellings(columns: int) -> dict[tuple[str, int], int]:
    """What grammars that were written for GRAPE and PonyGE2 call our functions and columns."""
    functions = {f"np.{entry.numpy.__name__}": entry.name for entry in PRIMITIVES}
    functions |= {f"{name}_": name for name in ("and", "or", "not", "nand", "nor", "min", "max")}
    functions |= {"np.abs": "abs", "if_": "where", "psin": "sin", "pcos": "cos"}
    return {(word, FUNCTION): registry[name].opcode for word, name in functions.items()} | {
        (form.format(column), COLUMN): column
        for column in range(columns)
        for form in ("x[{}]", "x[:, {}]", "x[:,{}]")
    }


_CONSTANT_RULE = "|constant"  # no grammar can spell this name


def _reachable(rules: dict[str, Rule]) -> dict[str, Rule]:
    names = [next(iter(rules))]
    for name in names:
        used = (
            p.name for parts in rules[name].alternatives for p in parts if isinstance(p, Symbol)
        )
        names += [other for other in dict.fromkeys(used) if other not in names]
    return {name: rules[name] for name in names}


def _with_constant_rule(rules: dict[str, Rule]) -> dict[str, Rule]:
    def marked(parts: Alternative) -> Alternative:
        pattern = r"(`[^`]*`|\w+)"
        words = [w for p in parts for w in ([p] if isinstance(p, Symbol) else re.split(pattern, p))]
        return tuple(
            Symbol(_CONSTANT_RULE, 0) if word == RANDOM_CONSTANT else word for word in words
        )

    rules = {
        name: Rule(rule.line, list(map(marked, rule.alternatives))) for name, rule in rules.items()
    }
    return _reachable(rules | {_CONSTANT_RULE: Rule(0, [(RANDOM_CONSTANT,)])})


def _check_depths(rules: dict[str, Rule], analysis: Analysis, max_depth: int) -> None:
    # From the last, since a rule fails whenever one that it needs does.
    for kind, (name, rule) in reversed(list(enumerate(rules.items()))):
        if (depth := analysis.least_depth(kind)) > max_depth:
            reason = f"needs a depth of {depth}, but max_depth is {max_depth}"
            reason = "can never finish" if depth == NEVER else reason
            raise ValueError(f"line {rule.line} of the grammar: <{name}> {reason}")


def _pieces(parts: Alternative) -> list[bytes]:
    """The text before each child, and after the last."""
    pieces = [b""]
    for part in parts:
        if isinstance(part, Symbol):
            pieces.append(b"")
        else:
            pieces[-1] += part.encode()
    return pieces
