"""The interpreter: runs one program's instructions over blocks of rows.

It is generated from the primitive table, as one loop around a jump to the handler of the next
instruction. The accumulator, a whole block of rows, stays in registers from one to the next.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils

from fastgp_kernels import bytecode as bc
from fastgp_kernels.case_errors import CASE_ERRORS
from fastgp_kernels.cpu import BLOCK_BYTES, BLOCK_REGISTERS, REGISTER_BYTES
from fastgp_kernels.jit import compile_callback, intrinsic
from fastgp_kernels.primitives import PRIMITIVES, CorePrimitive
from fastgp_kernels.vector import FLOATS, Merge, Vector, load, select, store

_WORD = ir.IntType(64)
INSTRUCTION_BYTES = 24
FINISHED = -1


class Job(NamedTuple):
    """The interpreter's arguments: addresses and counts, each an int64."""

    instructions: Any
    stack: Any
    blocks: Any  # the data: for each block of rows, one column after another
    block_stride: Any
    first_row: Any  # the first of a block
    end_row: Any
    values: Any  # where predictions are written, or where float64 targets are read
    weights: Any  # float64, from `first_weighted_row` on; earlier rows weigh 1
    first_weighted_row: Any
    # Two float64: the running total of errors, and its bound. If a block would take the total
    # past the bound, its errors and then their sum are left on the stack instead.
    tally: Any


class _Generator:
    """Writes the body of the interpreter."""

    def __init__(self, builder: ir.IRBuilder, job: Job, width: int) -> None:
        self.builder, self.job, self.width = builder, job, width
        self.register = ir.VectorType(FLOATS[width], 8 * REGISTER_BYTES // width)
        self.rows_per_block = 8 * BLOCK_BYTES // width
        self.handlers: dict[int, ir.Block] = {}

    def generate(self) -> ir.Value:
        builder, job = self.builder, self.job
        first_block = job.first_row >> (self.rows_per_block.bit_length() - 1)
        undefined = Vector(builder, *[self.register(ir.Undefined)] * BLOCK_REGISTERS)
        start = (
            undefined,
            job.instructions,
            job.first_row,
            job.blocks + first_block * job.block_stride,
        )
        entry = builder.block
        self.dispatch, self.exit = (builder.append_basic_block(n) for n in ("dispatch", "exit"))
        with builder.goto_block(self.exit):
            self.outcome = Merge(builder, job.first_row)
        builder.branch(self.dispatch)

        builder.position_at_end(self.dispatch)
        self.state = [Merge(builder, value) for value in start]
        self.accumulator, self.instruction, self.row, self.block = self.state
        for variable, value in zip(self.state, start, strict=True):
            variable.arrive(value, entry)

        self._add_handlers()
        self._jump_to_handler()
        builder.position_at_end(self.exit)
        return self.outcome.value

    def _add_handlers(self) -> None:
        for place in range(bc.PLACES):
            self._add(bc.LOAD, place, partial(self._operand, place))
            self._add(bc.PUSH, place, partial(self._push, place))
            self._add(bc.COPY, place, partial(self._copy, place))
        for opcode, primitive in enumerate(PRIMITIVES, bc.FIRST_PRIMITIVE):
            for form in range(bc.STACKED) if bc.READS_OPERAND[opcode] else [bc.STACKED]:
                self._add(opcode, form, partial(self._apply, primitive, form))
        self._add(bc.WRITE, 0, self._write)
        for name, operation in bc.SUM_ERRORS.items():
            self._add(operation, 0, partial(self._sum_errors, CASE_ERRORS[name]))

    def _add(self, operation: int, form: int, emit: Callable[[], Vector | None]) -> None:
        """`emit` returns the new accumulator, or nothing if it has ended the block."""
        handler = self.handlers[operation * bc.FORMS + form] = self.builder.append_basic_block()
        self.builder.position_at_end(handler)
        result = emit()
        if result is not None:
            self._continue(result, self.instruction + INSTRUCTION_BYTES, self.row, self.block)

    def _continue(self, *state: Vector) -> None:
        for variable, value in zip(self.state, state, strict=True):
            variable.arrive(value, self.builder.block)
        self.builder.branch(self.dispatch)

    def _return(self, outcome: Vector | int) -> None:
        self.outcome.arrive(self.row.like(outcome), self.builder.block)
        self.builder.branch(self.exit)

    def _jump_to_handler(self) -> None:
        builder = self.builder
        unused = builder.append_basic_block("unused")
        builder.position_at_end(unused)
        builder.unreachable()
        builder.position_at_end(self.dispatch)
        switch = builder.switch(self._field(bc.HANDLER).value, unused)
        for number, handler in self.handlers.items():
            switch.add_case(number, handler)

    def _field(self, field: int) -> Vector:
        return load(self.instruction + 8 * field, _WORD)

    def _slot(self, above: int = 0) -> Vector:
        return self.job.stack + self._field(bc.SLOT) + above * BLOCK_BYTES

    def _load_block(self, address: Vector) -> Vector:
        return load(address, self.register, BLOCK_REGISTERS)

    def _operand(self, place: int) -> Vector:
        operand = self._field(bc.OPERAND)
        if place == bc.IN_CONSTANT:
            constant = operand.from_bits().to_float(self.width)
            return constant.spread(self.register.count, BLOCK_REGISTERS)
        return self._load_block((self.block if place == bc.IN_COLUMN else self.job.stack) + operand)

    def _push(self, place: int) -> Vector:
        store(self._slot(), self.accumulator)
        return self._operand(place)

    def _copy(self, place: int) -> Vector:
        store(self._slot(), self._operand(place))
        return self.accumulator

    def _apply(self, primitive: CorePrimitive, form: int) -> Vector:
        if form == bc.STACKED:
            earlier = [self._load_block(self._slot(i)) for i in range(primitive.arity - 1)]
            return primitive.vector(*earlier, self.accumulator)
        if form >= bc.SWAPPED:
            return primitive.vector(self._operand(form - bc.SWAPPED), self.accumulator)
        return primitive.vector(self.accumulator, self._operand(form))

    def _write(self) -> None:
        job, item_bytes = self.job, self.width // 8
        destination, rows_left = job.values + self.row * item_bytes, job.end_row - self.row
        with self.builder.if_then((rows_left < self.rows_per_block).value, likely=False):
            store(job.stack, self.accumulator)
            self._copy_bytes(destination, job.stack, rows_left * item_bytes)
            self._return(FINISHED)
        store(destination, self.accumulator)
        self._next_block()

    def _copy_bytes(self, destination: Vector, source: Vector, count: Vector) -> None:
        pointer = ir.IntType(8).as_pointer()
        memcpy = self.builder.module.declare_intrinsic("llvm.memcpy", [pointer, pointer, _WORD])
        ends = [self.builder.inttoptr(end.value, pointer) for end in (destination, source)]
        self.builder.call(memcpy, [*ends, count.value, ir.IntType(1)(0)])

    def _sum_errors(self, case_error: Callable[[Vector, Vector], Vector]) -> None:
        """Errors are float64 in either dtype, so that the loss follows from the predictions."""
        job = self.job
        outputs = self.accumulator if self.width == 64 else self.accumulator.halves().to_float(64)
        shape = outputs.type, len(outputs.registers)

        def errors() -> Vector:
            return case_error(outputs, load(job.values + self.row * 8, *shape))

        def weighted_errors() -> Vector:
            weights = load(job.weights + (self.row - job.first_weighted_row) * 8, *shape)
            return select(weights > 0, weights * errors(), 0)

        with self.builder.if_then((self.row < job.first_weighted_row).value):
            self._add_to_total(errors())
        self._add_to_total(weighted_errors())

    def _add_to_total(self, errors: Vector) -> None:
        job, block_sum = self.job, errors.sum()
        total = load(job.tally, FLOATS[64]) + block_sum
        crossed = ~(total <= load(job.tally + 8, FLOATS[64]))  # true of NaN too
        with self.builder.if_then(crossed.value, likely=False):
            store(job.stack, errors)
            store(job.stack + self.rows_per_block * 8, block_sum)
            self._return(self.row)
        store(job.tally, total)
        self._next_block()

    def _next_block(self) -> None:
        row = self.row + self.rows_per_block
        with self.builder.if_then((row < self.job.end_row).value, likely=True):
            block = self.block + self.job.block_stride
            self._continue(self.accumulator.like(0), self.job.instructions, row, block)
        self._return(FINISHED)


_JOB = types.NamedUniTuple(types.int64, len(Job._fields), Job)


@intrinsic
def _interpret(_: Any, job_address: Any, width: Any) -> Any:
    if not isinstance(width, types.IntegerLiteral):
        return None

    def generate(_: Any, builder: ir.IRBuilder, __: Any, arguments: Any) -> ir.Value:
        job = Job(*load(Vector(builder, arguments[0]), _WORD, len(Job._fields)).each())
        return _Generator(builder, job, width.literal_value).generate()

    return types.int64(job_address, width), generate


def _interpret_float32(job_address: int) -> Any:
    return _interpret(job_address, 32)


def _interpret_float64(job_address: int) -> Any:
    return _interpret(job_address, 64)


@cache
def interpreter(width: int) -> Any:
    """The interpreter for floats of this many bits. Kernels `run` it by its `address`."""
    function = _interpret_float32 if width == 32 else _interpret_float64
    return compile_callback(function, types.int64(types.int64))


@intrinsic
def run(_: Any, address: Any, job: Any) -> Any:
    """Do a job. Returns the first row of the block that crossed the bound, or else `FINISHED`."""

    def generate(_: Any, builder: ir.IRBuilder, __: Any, arguments: Any) -> ir.Value:
        function = builder.inttoptr(arguments[0], ir.FunctionType(_WORD, [_WORD]).as_pointer())
        job_address = builder.ptrtoint(cgutils.alloca_once_value(builder, arguments[1]), _WORD)
        return builder.call(function, [job_address])

    return types.int64(address, _JOB), generate
