"""The interpreter: runs one program's instructions over blocks of rows."""

from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from fastgp_kernels.bytecode import FORMS
from fastgp_kernels.cpu import BLOCK_BYTES, BLOCK_REGISTERS, CALLING_CONVENTION
from fastgp_kernels.handlers import (
    Handler,
    Job,
    State,
    call_handler,
    handler_type,
    handlers,
    read_job,
    register_type,
)
from fastgp_kernels.jit import compile_callback, intrinsic
from fastgp_kernels.vector import WORD, Vector

_JOB = types.NamedUniTuple(types.int64, len(Job._fields), Job)


def _handler_table(module: ir.Module, width: int) -> ir.GlobalVariable:
    kind = handler_type(width)
    numbered = {operation * FORMS + form: emit for operation, form, emit in handlers()}
    entries = [kind.as_pointer()(None)] * (max(numbered) + 1)
    table = ir.GlobalVariable(module, ir.ArrayType(kind.as_pointer(), len(entries)), "handlers")
    for number, emit in numbered.items():
        function = entries[number] = ir.Function(module, kind, f"handler_{number}")
        function.linkage, function.calling_convention = "internal", CALLING_CONVENTION
        function.attributes.add("nounwind")
        Handler(function, table).generate(emit)
    table.linkage, table.global_constant = "internal", True
    table.initializer = table.value_type(entries)
    return table


def _start(job_address: Vector, width: int) -> ir.Value:
    builder, job = job_address.builder, read_job(job_address)
    rows_per_block = 8 * BLOCK_BYTES // width
    block = job.blocks + (job.first_row >> (rows_per_block.bit_length() - 1)) * job.block_stride
    unset = Vector(builder, *[register_type(width)(None)] * BLOCK_REGISTERS)
    state = State(job.instructions, block, job.stack, job.first_row, job_address, unset)
    return call_handler(_handler_table(builder.module, width), state)


@intrinsic
def _interpret(_: Any, job_address: Any, width: Any) -> Any:
    if not isinstance(width, types.IntegerLiteral):
        return None  # numba then asks again with the literal

    def generate(_: Any, builder: ir.IRBuilder, __: Any, arguments: Any) -> ir.Value:
        return _start(Vector(builder, arguments[0]), width.literal_value)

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
        function = builder.inttoptr(arguments[0], ir.FunctionType(WORD, [WORD]).as_pointer())
        job_address = builder.ptrtoint(cgutils.alloca_once_value(builder, arguments[1]), WORD)
        return builder.call(function, [job_address])

    return types.int64(address, _JOB), generate
