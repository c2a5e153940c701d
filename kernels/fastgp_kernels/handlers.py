"""The code of each instruction, generated from the primitive table.

Each handler is a function that ends by jumping to the next instruction's handler. The machine's
state is in the arguments, so the accumulator, a whole block of rows, stays in registers. (As the
cases of one switch, the handlers would share a register allocation, which puts half of the
accumulator in memory.)
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from llvmlite import ir

from fastgp_kernels import bytecode as bc
from fastgp_kernels.case_errors import CASE_ERRORS, ON_VECTORS
from fastgp_kernels.cpu import BLOCK_BYTES, CALLING_CONVENTION
from fastgp_kernels.machines import BITS, SCALAR, Machine
from fastgp_kernels.primitives import PRIMITIVES
from fastgp_kernels.vector import FLOATS, WORD, Vector, choose, load, select, store

FINISHED = -1
MARKS_AT = 64  # bytes after the tally: a block of zeros, in which lanes that fail are noted


class Job(NamedTuple):
    """What the interpreter is asked to do: addresses and counts, each an int64."""

    instructions: Any
    stack: Any
    blocks: Any  # the data: for each block of rows, one column after another
    block_stride: Any
    first_row: Any  # the first of a block
    end_row: Any
    values: Any  # where predictions are written, or where targets are read
    weights: Any  # from `first_weighted_row` on; earlier rows weigh 1
    first_weighted_row: Any
    # Three float64: the running total of errors, its bound, and the sum of a block that would take
    # the total past the bound. The errors of such a block are left on the stack.
    tally: Any


def read_job(address: Vector) -> Job:
    return Job(*load(address, WORD, len(Job._fields)).each())


class State(NamedTuple):
    instruction: Vector
    block: Vector
    stack: Vector
    row: Vector
    job: Vector
    accumulator: Vector


def handler_type(machine: Machine) -> ir.FunctionType:
    words = [WORD] * (len(State._fields) - 1)
    return ir.FunctionType(WORD, words + [machine.register_type] * machine.registers)


def call_handler(table: ir.GlobalVariable, state: State, tail: str | bool = False) -> ir.Value:
    builder = state.instruction.builder
    number = load(state.instruction + 8 * bc.HANDLER, WORD)
    handler = builder.load(builder.gep(table, [WORD(0), number.value]))
    arguments = [register for part in state for register in part.registers]
    return builder.call(handler, arguments, cconv=CALLING_CONVENTION, tail=tail)


class Handler:
    """Writes one handler. A method returns the new accumulator, or nothing if it ends the block."""

    def __init__(self, function: ir.Function, table: ir.GlobalVariable, machine: Machine) -> None:
        self.builder = builder = ir.IRBuilder(function.append_basic_block())
        self.table, self.machine = table, machine
        words = [Vector(builder, word) for word in function.args[: -machine.registers]]
        self.accumulator = Vector(builder, *function.args[-machine.registers :])
        self.state = State._make([*words, self.accumulator])
        self.rows_per_block = machine.block_rows

    def generate(self, emit: Callable[["Handler"], Vector | None]) -> None:
        result = emit(self)
        if result is not None:
            following = self.state.instruction + 8 * bc.INSTRUCTION_WORDS
            self._jump(instruction=following, accumulator=result)

    def _jump(self, **changes: Vector) -> None:
        self.builder.ret(call_handler(self.table, self.state._replace(**changes), tail="musttail"))

    def _field(self, field: int) -> Vector:
        return load(self.state.instruction + 8 * field, WORD)

    def _slot(self, above: int = 0) -> Vector:
        return self.state.stack + self._field(bc.SLOT) + above * BLOCK_BYTES

    def _load_block(self, address: Vector) -> Vector:
        return load(address, self.accumulator.type, self.machine.registers)

    def operand(self, place: int, field: int = bc.OPERAND) -> Vector:
        operand = self._field(field)
        if place == bc.IN_CONSTANT:
            if self.machine == BITS:
                constant = (~operand.from_bits().equals(0)).cast("sext", WORD)
            else:
                constant = operand.from_bits().to_float(self.accumulator.width)
            return constant.spread(self.accumulator.lanes, self.machine.registers)
        base = self.state.block if place == bc.IN_COLUMN else self.state.stack
        return self._load_block(base + operand)

    def push(self, place: int) -> Vector:
        store(self._slot(), self.accumulator)
        return self.operand(place)

    def copy(self, place: int) -> Vector:
        store(self._slot(), self.operand(place))
        return self.accumulator

    def apply(self, function: Callable[..., Vector], arity: int, form: int) -> Vector:
        if form == bc.STACKED:
            earlier = [self._load_block(self._slot(i)) for i in range(arity - 1)]
            return function(*earlier, self.accumulator)
        if form >= bc.LEAVES:
            first, second = divmod(form - bc.LEAVES, 2)
            return function(self.push(first), self.operand(second, bc.SECOND_OPERAND))
        if form >= bc.SWAPPED:
            return function(self.operand(form - bc.SWAPPED), self.accumulator)
        return function(self.accumulator, self.operand(form))

    def output(self) -> Vector:
        row_bytes = self.state.row * (self.accumulator.width // 8)
        store(
            read_job(self.state.job).values + row_bytes + self._field(bc.OPERAND), self.accumulator
        )
        return self.accumulator

    def mark(self, check: str) -> Vector:
        def failing(x: Vector) -> Vector:
            if check == "wild":
                return ~(abs(x) <= bc.TAME) | ((abs(x) < 1 / bc.TAME) & (abs(x) > 0))
            return ~x.equals(0) if check == "true" else abs(x).equals(math.inf)

        fails, marks = (
            self.accumulator.one_by_one(failing),
            read_job(self.state.job).tally + MARKS_AT,
        )
        with self.builder.if_then(fails.any().value, likely=False):
            store(marks, select(fails, self.accumulator.like(1), self._load_block(marks)))
        return self.accumulator

    def spoil(self) -> Vector:
        tally = read_job(self.state.job).tally
        marked = self._load_block(tally + MARKS_AT) > 0

        def fail() -> Vector:
            failed = tally.like(bc.FAILED_BITS).from_bits()
            store(tally, failed)  # for errors that make a number of NaN
            store(tally + MARKS_AT, self.accumulator.like(0))
            failed = failed.to_float(self.accumulator.width)
            return select(
                marked, failed.spread(marked.lanes, self.machine.registers), self.accumulator
            )

        return choose(marked.any(), fail, lambda: self.accumulator)

    def write(self) -> None:
        job, row, item_bytes = read_job(self.state.job), self.state.row, self.accumulator.width // 8
        destination, rows_left = job.values + row * item_bytes, job.end_row - row
        with self.builder.if_then((rows_left < self.rows_per_block).value, likely=False):
            store(self.state.stack, self.accumulator)
            self._copy_bytes(destination, self.state.stack, rows_left * item_bytes)
            self.builder.ret(WORD(FINISHED))
        store(destination, self.accumulator)
        self.next_block()

    def _copy_bytes(self, destination: Vector, source: Vector, count: Vector) -> None:
        pointer = ir.IntType(8).as_pointer()
        memcpy = self.builder.module.declare_intrinsic("llvm.memcpy", [pointer, pointer, WORD])
        ends = [self.builder.inttoptr(end.value, pointer) for end in (destination, source)]
        self.builder.call(memcpy, [*ends, count.value, ir.IntType(1)(0)])

    def sum_errors(self, case_error: Callable[..., Vector]) -> None:
        """Errors are float64 in either dtype, so that the loss follows from the predictions."""
        job, row, outputs = read_job(self.state.job), self.state.row, self.accumulator
        if outputs.width == 32:
            outputs = outputs.halves().to_float(64)
        shape = outputs.type, len(outputs.registers)
        errors = case_error(ON_VECTORS, outputs, load(job.values + row * 8, *shape))
        with self.builder.if_then((row < job.first_weighted_row).value):
            self._add_to_total(job, errors)
        weights = load(job.weights + (row - job.first_weighted_row) * 8, *shape)
        self._add_to_total(job, select(weights > 0, weights * errors, 0))

    def count_errors(self) -> None:
        """Targets and weights are bits too."""
        job, row = read_job(self.state.job), self.state.row
        wrong = self.accumulator ^ self._load_block(job.values + (row >> 3))
        with self.builder.if_then((row < job.first_weighted_row).value):
            self._add_to_total(job, wrong)
        weights = self._load_block(job.weights + ((row - job.first_weighted_row) >> 3))
        self._add_to_total(job, wrong & weights)

    def _add_to_total(self, job: Job, errors: Vector) -> None:
        block_sum = errors.sum() if errors.is_float else errors.call("ctpop").sum().to_float(64)
        total = load(job.tally, FLOATS[64]) + block_sum
        crossed = ~(total <= load(job.tally + 8, FLOATS[64]))  # true of NaN too
        with self.builder.if_then(crossed.value, likely=False):
            store(self.state.stack, errors)
            store(job.tally + 16, block_sum)
            self.builder.ret(self.state.row.value)
        store(job.tally, total)
        self.next_block()

    def next_block(self) -> None:
        job = read_job(self.state.job)
        row, block = self.state.row + self.rows_per_block, self.state.block + job.block_stride
        with self.builder.if_then((row < job.end_row).value, likely=True):
            unset = self.accumulator.like(0)
            self._jump(instruction=job.instructions, block=block, row=row, accumulator=unset)
        self.builder.ret(WORD(FINISHED))


def handlers(machine: Machine) -> Iterator[tuple[int, int, Callable[[Handler], Vector | None]]]:
    """Every handler: its operation, its form, and what writes it."""
    for place in range(bc.PLACES):
        yield bc.LOAD, place, partial(Handler.operand, place=place)
        yield bc.PUSH, place, partial(Handler.push, place=place)
        yield bc.COPY, place, partial(Handler.copy, place=place)
    for opcode, primitive in enumerate(PRIMITIVES, bc.FIRST_PRIMITIVE):
        if function := primitive.bits if machine == BITS else primitive.vector:
            apply = partial(Handler.apply, function=function, arity=primitive.arity)
            for form in range(bc.STACKED) if bc.READS_OPERAND[opcode] else [bc.STACKED]:
                yield opcode, form, partial(apply, form=form)
    if machine == BITS:
        yield bc.SUM_ERRORS["absolute"], 0, Handler.count_errors
        return
    yield bc.OUTPUT, 0, Handler.output
    yield bc.NEXT, 0, Handler.next_block
    for form, check in enumerate(bc.CHECKS):
        yield bc.MARK, form, partial(Handler.mark, check=check)
    yield bc.SPOIL, 0, Handler.spoil
    if machine != SCALAR:
        yield bc.WRITE, 0, Handler.write
        for name, operation in bc.SUM_ERRORS.items():
            yield operation, 0, partial(Handler.sum_errors, case_error=CASE_ERRORS[name])
