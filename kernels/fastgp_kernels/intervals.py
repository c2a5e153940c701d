"""Works out the range of every subtree, and takes out those that turn out to do nothing."""

import math

import numpy as np
from numpy.typing import NDArray

from fastgp_kernels import bytecode as bc
from fastgp_kernels.bytecode import Floats, Indices, Packed
from fastgp_kernels.cpu import BLOCK_BYTES
from fastgp_kernels.execution import Blocks, address
from fastgp_kernels.gradients import run_written
from fastgp_kernels.graphs import (
    Bench,
    Calculus,
    apply,
    assign,
    build_graph,
    leaf,
    lower_written,
    pick,
)
from fastgp_kernels.jit import kernel

_ADD, _SUB, _MUL, _DIV = map(bc.opcode_of, ("add", "sub", "mul", "div"))


@kernel
def find_spans(
    programs: Packed, box: Floats, calculus: Calculus, bench: Bench, scalar: Blocks, spans: Floats,
    is_finite: NDArray[np.bool_],
) -> None:  # fmt: skip
    """`box` has the ends of each column, and `spans` gets those of each node."""
    arities = calculus.definitions.arities
    for program in range(len(is_finite)):
        count = build_graph(programs, program, calculus.definitions, bench)
        for place in range(2 * count):
            node, end = place >> 1, place & 1
            opcode, operand = bench.opcodes[node], bench.operands[node]
            for argument in bench.arguments[node, : arities[opcode]]:
                pick(bench, 2 * argument)
                pick(bench, 2 * argument + 1)
            if arities[opcode]:
                apply(bench, calculus.spans[opcode, end], 2 * arities[opcode])
            else:
                leaf(
                    bench, bc.CONSTANT, box[int(operand), end] if opcode == bc.VARIABLE else operand
                )
            pick(bench, place)
            assign(bench, place * bench.columns.strides[0] // BLOCK_BYTES)
        lower_written(bench, calculus.definitions)
        run_written(bench, scalar, 0, 1, address(bench.columns))
        ends, is_finite[program] = bench.columns[:, 0], True
        for place in range(2 * count):
            is_finite[program] &= math.isfinite(ends[place])
        first = programs.offsets[program]
        for node in range(first, programs.offsets[program + 1]):
            own = bench.of_node[node - first]
            spans[node, 0], spans[node, 1] = ends[2 * own], ends[2 * own + 1]


@kernel
def tidy(programs: Packed, arities: Indices, spans: Floats, starts: Indices, out: Packed) -> None:
    """A subtree with one value becomes it, and adding 0 or multiplying by 1 is left out."""
    at = 0
    for program in range(len(programs.offsets) - 1):
        top = 0
        for node in range(programs.offsets[program], programs.offsets[program + 1]):
            opcode, operand = programs.opcodes[node], programs.operands[node]
            top -= arities[opcode]
            start = starts[top] = starts[top] if arities[opcode] else at
            second, top = starts[top + 1], top + 1
            if spans[node, 0] == spans[node, 1]:
                at, opcode, operand = start, bc.CONSTANT, spans[node, 0]
            elif opcode in (_ADD, _SUB, _MUL, _DIV):
                neutral = 0 if opcode in (_ADD, _SUB) else 1
                if out.opcodes[at - 1] == bc.CONSTANT and out.operands[at - 1] == neutral:
                    at -= 1
                    continue
                is_constant = out.opcodes[second - 1] == bc.CONSTANT and opcode in (_ADD, _MUL)
                if is_constant and out.operands[second - 1] == neutral:
                    at -= 1
                    for moved in range(start, at):
                        out.opcodes[moved] = out.opcodes[moved + 1]
                        out.operands[moved] = out.operands[moved + 1]
                    continue
            out.opcodes[at], out.operands[at], at = opcode, operand, at + 1
        out.offsets[program + 1] = at
