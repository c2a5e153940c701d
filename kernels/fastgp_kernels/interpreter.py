"""The interpreter: runs one program's instructions over blocks of rows."""

from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from fastgp_kernels.bytecode import FORMS
from fastgp_kernels.cpu import CALLING_CONVENTION
from fastgp_kernels.handlers import (
    Handler,
    Job,
    State,
    call_handler,
    handler_type,
    handlers,
    read_job,
)
from fastgp_kernels.jit import compile_callback, intrinsic, named
from fastgp_kernels.machines import Machine
from fastgp_kernels.vector import WORD, Vector

_JOB = types.NamedUniTuple(types.int64, len(Job._fields), Job)


def _handler_table(module: ir.Module, machine: Machine) -> ir.GlobalVariable:
    kind = handler_type(machine)
    numbered = {operation * FORMS + form: emit for operation, form, emit in handlers(machine)}
    entries = [kind.as_pointer()(None)] * (max(numbered) + 1)
    table = ir.GlobalVariable(module, ir.ArrayType(kind.as_pointer(), len(entries)), "handlers")
    for number, emit in numbered.items():
        function = entries[number] = ir.Function(module, kind, f"handler_{number}")
        function.linkage, function.calling_convention = "internal", CALLING_CONVENTION
        function.attributes.add("nounwind")
        Handler(function, table, machine).generate(emit)
    table.linkage, table.global_constant = "internal", True
    table.initializer = table.value_type(entries)
    return table


def _start(job_address: Vector, machine: Machine) -> ir.Value:
    builder, job = job_address.builder, read_job(job_address)
    block = job.blocks + (job.first_row >> (machine.block_rows.bit_length() - 1)) * job.block_stride
    unset = Vector(builder, *[machine.register_type(None)] * machine.registers)
    state = State(job.instructions, block, job.stack, job.first_row, job_address, unset)
    return call_handler(_handler_table(builder.module, machine), state)


@cache
def interpreter(machine: Machine) -> Any:
    """Machine code that kernels `run` by its `address`."""

    @intrinsic
    def start(_: Any, job_address: Any) -> Any:
        def generate(_: Any, builder: ir.IRBuilder, __: Any, arguments: Any) -> ir.Value:
            return _start(Vector(builder, arguments[0]), machine)

        return types.int64(job_address), generate

    @named(f"interpret_{machine.name}")
    def interpret(job_address: int) -> Any:
        return start(job_address)

    return compile_callback(interpret, types.int64(types.int64))


@intrinsic
def run(_: Any, address: Any, job: Any) -> Any:
    """Do a job. Returns the first row of the block that crossed the bound, or else `FINISHED`."""

    def generate(_: Any, builder: ir.IRBuilder, __: Any, arguments: Any) -> ir.Value:
        function = builder.inttoptr(arguments[0], ir.FunctionType(WORD, [WORD]).as_pointer())
        job_address = builder.ptrtoint(cgutils.alloca_once_value(builder, arguments[1]), WORD)
        return builder.call(function, [job_address])

    return types.int64(address, _JOB), generate
