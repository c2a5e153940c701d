"""Users' own primitives: formulas over other primitives, inlined when a program is evaluated."""

import string
from collections.abc import Sequence
from typing import Any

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
        registry.add(entry, *_body(parsed, len(names)))
    return entry


def definitions_for(opcodes: Opcodes) -> list[dict[str, Any]]:
    """The keywords for the calls to `primitive` that another process needs for this bytecode."""
    return [
        {"name": entry.name, "formula": entry.formula, "arguments": list(entry.arguments)}
        for entry in registry.composites_in(opcodes)
    ]


def _body(formula: Packed, arity: int) -> tuple[Opcodes, Floats]:
    """Bytecode that replaces the arguments on top of the stack with the formula's value."""
    arities, bodies = registry.definitions
    nodes: list[tuple[int, float]] = []
    depth = arity
    for opcode, operand in zip(formula.opcodes, formula.operands, strict=True):
        if opcode == VARIABLE:
            nodes.append((PICK, depth - 1 - operand))
        elif opcode >= FIRST_COMPOSITE:
            body = slice(*bodies.offsets[opcode : opcode + 2])
            nodes.extend(zip(bodies.opcodes[body], bodies.operands[body], strict=True))
        else:
            nodes.append((opcode, operand))
        depth += 1 - arities[opcode]
        if len(nodes) > MAX_BODY_NODES:
            raise ValueError(f"a primitive can have at most {MAX_BODY_NODES:,} nodes, written out")
    if depth != arity + 1:
        raise ValueError("a primitive has one output, so its formula cannot have a semicolon")
    opcodes, operands = zip(*nodes, (SLIDE, arity), strict=True)
    return np.array(opcodes, np.int32), np.array(operands, np.float64)
