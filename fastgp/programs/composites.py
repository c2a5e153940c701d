"""Users' own primitives: formulas over other primitives, inlined when a program is evaluated."""

import string
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fastgp.programs.names import as_names
from fastgp.programs.parsing import ParseError, parse_packed
from fastgp.programs.printing import to_text
from fastgp.programs.registry import Primitive, registry
from fastgp_kernels.bytecode import (
    FIRST_COMPOSITE,
    PICK,
    SLIDE,
    VARIABLE,
    Floats,
    Opcodes,
    Packed,
)

MAX_BODY_NODES = 10_000


class _Node(NamedTuple):
    opcode: int
    operand: str  # in hexadecimal, which tells 0 from -0
    children: tuple[int, ...]


def primitive(name: str, formula: str, arguments: Sequence[str] | None = None) -> Primitive:
    """Define a primitive by a formula, as in `primitive("softsign", "a / (1 + abs(a))")`.

    Its arguments are the single letters that the formula uses, in alphabetical order, unless
    `arguments` lists them. Nothing is compiled. A name keeps its first definition.
    """
    if not isinstance(formula, str):
        raise TypeError('a primitive is defined by a formula as text, such as "a / (1 + abs(a))"')
    if not isinstance(name, str) or not name.isidentifier():
        raise ValueError(f"{name!r} cannot name a primitive: use letters, digits and underscores")
    if arguments is None:
        try:
            opcodes, operands, _ = parse_packed([formula], tuple(string.ascii_lowercase))
        except ParseError as error:
            error.add_note("Arguments are single letters, unless arguments=[...] names them.")
            raise
        arguments = [
            string.ascii_lowercase[int(i)] for i in np.unique(operands[opcodes == VARIABLE])
        ]
    names = as_names(arguments)
    if not names:
        raise ValueError(f"primitive {name!r} needs at least one argument")
    return define(name, formula, names)


def define(name: str, formula: str, names: tuple[str, ...], steps: bool = False) -> Primitive:
    """With `steps`, the formula can have parts separated by semicolons. The last is its value."""
    parsed = parse_packed([formula], names)
    text = to_text(parsed.opcodes, parsed.operands, names)
    with registry.lock:
        if known := registry.by_name.get(name):
            if (known.formula, known.arguments) == (text, names):
                return known
            meaning = f"defined as {known.formula}" if known.formula else "built in"
            raise ValueError(f"primitive {name!r} is already {meaning}; choose another name")
        uses = frozenset(used.opcode for used in registry.composites_in(parsed.opcodes))
        opcode = len(registry.definitions.arities)
        entry = Primitive(name, len(names), opcode, formula=text, arguments=names, uses=uses)
        registry.add(entry, *body_of(parsed, len(names), steps))
    return entry


def definitions_for(opcodes: Opcodes) -> list[dict[str, Any]]:
    """The keywords for the calls to `primitive` that another process needs for this bytecode."""
    return [
        {"name": entry.name, "formula": entry.formula, "arguments": list(entry.arguments)}
        for entry in registry.composites_in(opcodes)
        if entry.formula
    ]


def _shared(formula: Packed) -> tuple[list[_Node], list[int]]:
    """The distinct subtrees, each after its children, and which of them are the outputs."""
    numbers: dict[_Node, int] = {}
    stack: list[int] = []
    for opcode, operand in zip(formula.opcodes.tolist(), formula.operands.tolist(), strict=True):
        first = len(stack) - registry.definitions.arities[opcode]
        node = _Node(opcode, operand.hex(), tuple(stack[first:]))
        stack[first:] = [numbers.setdefault(node, len(numbers))]
    return list(numbers), stack


def body_of(formula: Packed, arity: int, steps: bool) -> tuple[Opcodes, Floats]:
    """Bytecode that replaces the arguments on top of the stack with the formula's value.

    A subtree that is used twice is computed once, and left on the stack like an argument.
    """
    subtrees, outputs = _shared(formula)
    if len(outputs) > 1 and not steps:
        raise ValueError("a primitive has one output, so its formula cannot have a semicolon")
    uses = Counter([*outputs, *(child for node in subtrees for child in node.children)])
    reused = [n for n, node in enumerate(subtrees) if node.children and uses[n] > 1]
    places = {
        n: int(float.fromhex(node.operand))
        for n, node in enumerate(subtrees)
        if node.opcode == VARIABLE
    }
    bodies, nodes, depth = registry.definitions.bodies, list[tuple[int, float]](), arity
    for root in reused + outputs:
        waiting = [(root, False)]
        while waiting:
            number, is_ready = waiting.pop()
            opcode, operand, children = subtrees[number]
            if number in places:
                nodes.append((PICK, depth - 1 - places[number]))
            elif children and not is_ready:
                waiting += [(number, True), *((child, False) for child in reversed(children))]
                continue
            elif opcode >= FIRST_COMPOSITE:
                body = slice(*bodies.offsets[opcode : opcode + 2])
                nodes.extend(zip(bodies.opcodes[body], bodies.operands[body], strict=True))
            else:
                nodes.append((opcode, float.fromhex(operand)))
            depth += 1 - is_ready * len(children)
            if len(nodes) > MAX_BODY_NODES:
                raise ValueError(
                    f"a primitive can have at most {MAX_BODY_NODES:,} nodes, written out"
                )
        places[root] = depth - 1
    # Arguments that the formula starts by taking in order, and never again, are in place already.
    picks = [index for index, (opcode, _) in enumerate(nodes) if opcode == PICK]
    in_place = len(picks) == arity and nodes[:arity] == [(PICK, arity - 1)] * arity
    if in_place and len(nodes) > arity and depth == arity + 1:
        opcodes, operands = zip(*nodes[arity:], strict=True)
    else:
        opcodes, operands = zip(*nodes, (SLIDE, depth - 1), strict=True)
    return np.array(opcodes, np.int32), np.array(operands, np.float64)
