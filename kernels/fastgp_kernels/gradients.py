"""Writes a program that gives another's residuals and their derivatives, in reverse mode.

The prediction is scale*(output - centre) + offset. Its table's last two columns are the target and
the root of the weight.
"""

from typing import NamedTuple

import numpy as np

from fastgp_kernels import bytecode as bc
from fastgp_kernels.bytecode import Indices, Packed
from fastgp_kernels.execution import Blocks, address
from fastgp_kernels.graphs import (
    NOTHING,
    SAME,
    Bench,
    Calculus,
    apply,
    assign,
    build_graph,
    leaf,
    lower_written,
    pick,
)
from fastgp_kernels.handlers import Job
from fastgp_kernels.interpreter import run
from fastgp_kernels.jit import helper, subroutine

_ADD, _SUB, _MUL = map(bc.opcode_of, ("add", "sub", "mul"))
# What is wanted of a node: the derivative by it, or that times its value.
UNWANTED, BY_SHIFT, BY_FACTOR = range(3)
# Parameters, which the wanted constants follow.
CENTRE, SCALE, OFFSET, SMOOTHING, FIRST_CONSTANT = range(5)
# Columns of the result. After the wanted nodes come the residual, and the root of the error.
OF_OFFSET, OF_SCALE, FIRST_WANTED = range(3)
_TAG = 0x7FF8_0A7A_0000_0000  # a NaN that stands for the parameter in its low bits


class Objective(NamedTuple):
    target_column: int
    # Composites of a prediction, a target and a smoothing length, unless the error is squared:
    # the root of the weight that makes least squares follow the loss, and the root of the error.
    weighting: int
    error: int


@helper
def _parameter(bench: Bench, index: int) -> int:
    return leaf(bench, bc.CONSTANT, np.int64(_TAG + index).view(np.float64))


@helper
def _output_times(bench: Bench, place: int, factor: int, column: int) -> None:
    pick(bench, place)
    pick(bench, factor)
    apply(bench, _MUL, 2)
    assign(bench, column)


@helper
def _write_residual(bench: Bench, root: int, objective: Objective, last: int, stride: int) -> int:
    """Returns the place of each row's factor."""
    pick(bench, root)
    _parameter(bench, CENTRE)
    centred = apply(bench, _SUB, 2)
    pick(bench, centred)
    _parameter(bench, SCALE)
    apply(bench, _MUL, 2)
    _parameter(bench, OFFSET)
    prediction = apply(bench, _ADD, 2)
    factor = 0
    for composite in (objective.error, objective.weighting):
        factor = leaf(bench, bc.VARIABLE, objective.target_column + 1)
        if composite != NOTHING:
            pick(bench, prediction)
            leaf(bench, bc.VARIABLE, objective.target_column)
            _parameter(bench, SMOOTHING)
            apply(bench, composite, 3)
            apply(bench, _MUL, 2)
            if composite == objective.error:
                assign(bench, (last + 1) * stride)
    leaf(bench, bc.VARIABLE, objective.target_column)
    pick(bench, prediction)
    _output_times(bench, apply(bench, _SUB, 2), factor, last * stride)
    _output_times(bench, centred, factor, OF_SCALE * stride)
    pick(bench, factor)
    assign(bench, OF_OFFSET * stride)
    return factor


@subroutine
def prepare_gradient(
    programs: Packed, program: int, wanted: Indices, calculus: Calculus, objective: Objective,
    stride: int, bench: Bench,
) -> tuple[int, int]:  # fmt: skip
    """Returns the residual's column, and the end of the code. Columns are `stride` blocks apart."""
    first, end = programs.offsets[program], programs.offsets[program + 1]
    count = build_graph(programs, program, calculus.definitions, bench)
    arities, (is_needed, adjoints) = calculus.definitions.arities, (bench.marks[0], bench.marks[1])
    is_needed[:count], adjoints[:count], last = 0, NOTHING, FIRST_WANTED
    for node in range(first, end):
        if wanted[node]:
            own = bench.of_node[node - first]
            is_needed[own], last = 1, last + 1
            if programs.opcodes[node] == bc.CONSTANT:
                index = FIRST_CONSTANT + last - 1 - FIRST_WANTED
                bench.operands[own] = np.int64(_TAG + index).view(np.float64)
    for node in range(count):  # each one's value stays at its own place on the stack
        opcode = bench.opcodes[node]
        for argument in bench.arguments[node, : arities[opcode]]:
            is_needed[node] |= is_needed[argument]
            pick(bench, argument)
        if arities[opcode]:
            apply(bench, opcode, arities[opcode])
        else:
            leaf(bench, opcode, bench.operands[node])
    root = bench.of_node[end - 1 - first]
    adjoints[root] = _write_residual(bench, root, objective, last, stride)

    for node in range(count - 1, -1, -1):
        opcode = bench.opcodes[node]
        arguments = bench.arguments[node, : arities[opcode]]
        for position in range(len(arguments) if adjoints[node] != NOTHING else 0):
            child, slope, place = (
                arguments[position],
                calculus.slopes[opcode, position],
                adjoints[node],
            )
            if slope == NOTHING or not is_needed[child]:
                continue
            if slope != SAME:
                pick(bench, place)
                pick(bench, node)
                for argument in arguments:
                    pick(bench, argument)
                place = apply(bench, slope, 2 + len(arguments))
            if adjoints[child] != NOTHING:
                pick(bench, place)
                pick(bench, adjoints[child])
                place = apply(bench, _ADD, 2)
            adjoints[child] = place

    column = FIRST_WANTED
    for node in range(first, end):
        own = bench.of_node[node - first]
        if wanted[node]:
            place = leaf(bench, bc.CONSTANT, 0.0) if adjoints[own] == NOTHING else adjoints[own]
            if wanted[node] == BY_FACTOR:
                _output_times(bench, place, own, column * stride)
            else:
                pick(bench, place)
                assign(bench, column * stride)
            column += 1
    return last, lower_written(bench, calculus.definitions)


@helper
def find_parameters(bench: Bench, end: int) -> int:
    """Lists the words of the code that are parameters, after its end. Returns the list's end."""
    code, listed = bench.code, end
    for instruction in range(0, end, bc.INSTRUCTION_WORDS):
        for word in (instruction + bc.OPERAND, instruction + bc.SECOND_OPERAND):
            if code[word] >> 32 == _TAG >> 32:
                code[listed], code[listed + 1], code[word] = word, code[word] - _TAG, 0
                listed += 2
    return listed


@helper
def set_parameters(bench: Bench, end: int, listed: int, parameters: np.ndarray) -> None:
    for at in range(end, listed, 2):
        bench.code[bench.code[at]] = np.float64(parameters[bench.code[at + 1]]).view(np.int64)


@helper
def run_written(bench: Bench, blocks: Blocks, start: int, stop: int, out: int) -> None:
    """The output of row `start` goes to the address `out`."""
    code, stack, tally = address(bench.code), address(bench.stack), address(bench.tally)
    job = Job(code, stack, blocks.address, blocks.stride, start, stop, out - 8 * start, 0, 0, tally)
    run(blocks.interpreter, job)
