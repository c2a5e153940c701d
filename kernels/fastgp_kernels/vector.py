"""Arithmetic that writes LLVM instructions, so that vector code reads as ordinary Python."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from llvmlite import ir

from fastgp_kernels.cpu import HAS_FMA

FLOATS = {32: ir.FloatType(), 64: ir.DoubleType()}
WORD = ir.IntType(64)


class _Splat(ir.Constant):  # type: ignore[misc]
    """LLVM's short form for a constant that is the same in every lane."""

    def __init__(self, kind: ir.VectorType, element: ir.Constant) -> None:
        self.type, self.constant = kind, element

    def get_reference(self) -> str:
        return f"splat ({self.constant})"


def _operator(on_floats: str, on_integers: str, reflected: bool = False) -> Callable[..., Vector]:
    def emit(self: Vector, other: Operand) -> Vector:
        instruction = getattr(self.builder, on_floats if self.is_float else on_integers)
        return (
            self.like(other).map(instruction, self) if reflected else self.map(instruction, other)
        )

    return emit


def _comparison(symbol: str) -> Callable[[Vector, Operand], Vector]:
    def emit(self: Vector, other: Operand) -> Vector:
        compare = self.builder.fcmp_ordered if self.is_float else self.builder.icmp_signed
        return self.map(lambda a, b: compare(symbol, a, b), other)

    return emit


class Vector:
    """Floats, integers or truth values that will be held in one or more registers.

    An operation is written once for each register. LLVM could split one wide vector itself, but
    it then packs the results of comparisons into bytes and unpacks them again.
    A register may also hold one number, which serves for addresses and counters.
    """

    def __init__(self, builder: ir.IRBuilder, *registers: ir.Value) -> None:
        self.builder = builder
        self.registers = registers
        self.type = registers[0].type
        self.element = getattr(self.type, "element", self.type)
        self.lanes: int = getattr(self.type, "count", 1)
        self.is_float = not isinstance(self.element, ir.IntType)
        self.width: int = (
            (64 if self.element == FLOATS[64] else 32) if self.is_float else self.element.width
        )

    @property
    def value(self) -> ir.Value:
        (only,) = self.registers
        return only

    def like(self, other: Operand) -> Vector:
        """`other`, spread over as many lanes and registers as this if it is a Python number."""
        if isinstance(other, Vector):
            return other
        constant = self.element(float(other) if self.is_float else other)
        if self.lanes > 1:
            constant = _Splat(self.type, constant)
        return Vector(self.builder, *[constant] * len(self.registers))

    def map(self, emit: Callable[..., ir.Value], *others: Operand) -> Vector:
        operands = [self.registers, *(self.like(other).registers for other in others)]
        return Vector(self.builder, *(emit(*group) for group in zip(*operands, strict=True)))

    __add__ = __radd__ = _operator("fadd", "add")
    __mul__ = __rmul__ = _operator("fmul", "mul")
    __sub__, __rsub__ = _operator("fsub", "sub"), _operator("fsub", "sub", reflected=True)
    __truediv__, __rtruediv__ = _operator("fdiv", ""), _operator("fdiv", "", reflected=True)
    __and__, __or__, __xor__ = _operator("", "and_"), _operator("", "or_"), _operator("", "xor")
    __lshift__, __rshift__ = _operator("", "shl"), _operator("", "lshr")
    __lt__, __le__ = _comparison("<"), _comparison("<=")
    __gt__, __ge__ = _comparison(">"), _comparison(">=")
    equals = _comparison("==")

    def __neg__(self) -> Vector:
        return self.map(self.builder.fneg)

    def __invert__(self) -> Vector:
        return self.map(self.builder.not_)

    def __abs__(self) -> Vector:
        return self.call("fabs")

    def call(self, name: str, *others: Operand) -> Vector:
        """Apply the LLVM intrinsic `llvm.<name>`."""
        suffix = (f"v{self.lanes}" if self.lanes > 1 else "") + self.element.intrinsic_name
        signature = ir.FunctionType(self.type, [self.type] * (1 + len(others)))
        function = self.builder.module.declare_intrinsic(f"llvm.{name}.{suffix}", fnty=signature)
        return self.map(lambda *arguments: self.builder.call(function, arguments), *others)

    def cast(self, instruction: str, element: ir.Type) -> Vector:
        target = ir.VectorType(element, self.lanes) if self.lanes > 1 else element
        return self.map(lambda register: getattr(self.builder, instruction)(register, target))

    def bits(self) -> Vector:
        return self.cast("bitcast", ir.IntType(self.width))

    def from_bits(self) -> Vector:
        return self.cast("bitcast", FLOATS[self.width])

    def to_float(self, width: int) -> Vector:
        if not self.is_float:
            return self.cast("sitofp", FLOATS[width])
        return self.cast("fpext" if width > self.width else "fptrunc", FLOATS[width])

    def to_integer(self, width: int) -> Vector:
        return self.cast("zext" if width > self.width else "trunc", ir.IntType(width))

    def _shuffle(self, register: ir.Value, lanes: Sequence[int]) -> ir.Value:
        mask = ir.VectorType(ir.IntType(32), len(lanes))(list(lanes))
        return self.builder.shuffle_vector(register, register, mask)

    def halves(self) -> Vector:
        """The same lanes in twice as many registers."""
        spans = range(self.lanes // 2), range(self.lanes // 2, self.lanes)
        return Vector(self.builder, *(self._shuffle(r, s) for r in self.registers for s in spans))

    def spread(self, lanes: int, registers: int) -> Vector:
        """One number, repeated."""
        if lanes == 1:
            return Vector(self.builder, *self.registers * registers)
        single = self.builder.bitcast(self.value, ir.VectorType(self.element, 1))
        return Vector(self.builder, *[self._shuffle(single, [0] * lanes)] * registers)

    def each(self) -> list[Vector]:
        return [Vector(self.builder, register) for register in self.registers]

    def one_by_one(self, function: Callable[[Vector], Vector]) -> Vector:
        """Write a long computation for one register after another, so that temporaries fit."""
        return Vector(self.builder, *(function(part).value for part in self.each()))

    def fold(self, combine: Callable[[Vector, Vector], Vector]) -> Vector:
        """Combine the registers pairwise into one."""
        parts = self.each()
        while len(parts) > 1:
            parts = [combine(a, b) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]

    def sum(self) -> Vector:
        total = self.fold(operator.add)
        while total.lanes > 1:
            total = total.halves().fold(operator.add)
        return total.map(lambda single: self.builder.bitcast(single, self.element))

    def lane_mask(self) -> Vector:
        """Truth values as the bits of one integer, with the first lane lowest."""
        packed = self.map(lambda truth: self.builder.bitcast(truth, ir.IntType(self.lanes)))
        wide = packed.to_integer(self.lanes * len(self.registers)).each()
        return reduce(operator.or_, (part << (i * self.lanes) for i, part in enumerate(wide)))

    def any(self) -> Vector:
        return ~self.fold(operator.or_).lane_mask().equals(0)


Operand = Vector | float


def select(condition: Vector, if_true: Vector, if_false: Operand) -> Vector:
    return condition.map(condition.builder.select, if_true, if_true.like(if_false))


def at_least(x: Vector, limit: Operand) -> Vector:
    """The larger one, or `x` if either is NaN. On x86 this is one instruction."""
    return select(x < limit, x.like(limit), x)


def at_most(x: Vector, limit: Operand) -> Vector:
    return select(x > limit, x.like(limit), x)


def any_above(x: Vector, limit: float) -> Vector:
    """Whether any lane is above `limit`, which NaN is not."""
    parts = x.each()
    return (reduce(at_least, parts, parts[0].like(limit)) > limit).any()


def multiply_add(a: Vector, b: Operand, c: Operand) -> Vector:
    """a * b + c, rounded once where the CPU can and twice elsewhere."""
    return a.call("fma", b, c) if HAS_FMA else a * b + c


def exact_multiply_add(a: Vector, b: Operand, c: Operand) -> Vector:
    """a * b + c where the two nearly cancel, so that every bit of the product matters."""
    if HAS_FMA:
        return multiply_add(a, b, c)

    def split(x: Vector) -> tuple[Vector, Vector]:  # Dekker: halves whose products are exact
        scaled = x * (2**12 + 1 if x.width == 32 else 2**27 + 1)
        high = scaled - (scaled - x)
        return high, x - high

    (a_high, a_low), (b_high, b_low), product = split(a), split(a.like(b)), a * b
    excess = product - a_high * b_high - a_high * b_low - a_low * b_high - a_low * b_low
    return (product + c) - excess


def polynomial(x: Vector, coefficients: Sequence[float]) -> Vector:
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = multiply_add(total, x, coefficient)
    return total


def choose(rare: Vector, if_true: Callable[[], Vector], if_false: Callable[[], Vector]) -> Vector:
    """A real branch on one truth value: only the chosen side runs."""
    builder = rare.builder
    outcomes = []
    with builder.if_else(rare.value, likely=False) as sides:
        for side, emit in zip(sides, (if_true, if_false), strict=True):
            with side:
                outcomes.append((emit(), builder.block))
    merged = Merge(builder, outcomes[0][0])
    for outcome, block in outcomes:
        merged.arrive(outcome, block)
    return merged


class Merge(Vector):
    """A value that depends on which jump led to the current basic block."""

    def __init__(self, builder: ir.IRBuilder, example: Vector) -> None:
        super().__init__(builder, *(builder.phi(example.type) for _ in example.registers))

    def arrive(self, value: Vector, source: ir.Block) -> None:
        for phi, register in zip(self.registers, value.registers, strict=True):
            phi.add_incoming(register, source)


def _pointers(address: Vector, kind: ir.Type, count: int) -> list[Any]:
    builder = address.builder
    first = builder.inttoptr(address.value, kind.as_pointer())
    return [builder.gep(first, [ir.IntType(32)(i)]) for i in range(count)]


def scratch_for(x: Vector) -> Vector:
    """The address of memory that can hold `x` until the function returns."""
    with x.builder.goto_entry_block():
        x.builder.position_at_start(x.builder.block)
        memory = x.builder.alloca(x.type, len(x.registers))
    return Vector(x.builder, x.builder.ptrtoint(memory, WORD))


def load(address: Vector, kind: ir.Type, count: int = 1) -> Vector:
    pointers = _pointers(address, kind, count)
    return Vector(address.builder, *(address.builder.load(p, align=1) for p in pointers))


def store(address: Vector, x: Vector) -> None:
    pointers = _pointers(address, x.type, len(x.registers))
    for register, pointer in zip(x.registers, pointers, strict=True):
        address.builder.store(register, pointer, align=1)
