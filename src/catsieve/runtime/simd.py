"""A few neighbouring floats as one value, for kernels whose inner loop is too short to vectorise.

A loop over three classes costs more in upkeep than in arithmetic. Lanes load, add, multiply and
store them at once, on whatever vector unit the machine has. A kernel learns their number from the
length of a tuple, and so is compiled once for each. Bytes are compared 64 at a time.
"""

import operator
from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Lanes = tuple[float, ...]

BLOCK_BYTES = 8192
_MOST_LANES = 64


@cache
def lanes_for(width: int) -> Lanes:
    """The lanes for a whole row or, if it is so long that a loop over it vectorises, just one."""
    return (0.0,) * (width if width <= _MOST_LANES else 1)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        super().__init__(f"Vector({count})")
        self.count = count
        self.in_llvm = ir.VectorType(ir.DoubleType(), count) if count > 1 else ir.DoubleType()


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.in_llvm)


def pointer_to(builder: Any, address: Any, kind: Any) -> Any:
    """For an intrinsic's own code: an address as a pointer."""
    return builder.inttoptr(address, kind.as_pointer())


def splat(builder: Any, value: Any, lanes: int) -> Any:
    """For an intrinsic's own code: a vector with one value in every lane."""
    vector = ir.VectorType(value.type, lanes)(ir.Undefined)
    first = builder.insert_element(vector, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, vector, ir.VectorType(ir.IntType(32), lanes)(None))


def _address(context: Any, builder: Any, kind: Any, arguments: Any, vector: _Vector) -> Any:
    data = context.make_array(kind)(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), vector.in_llvm.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def load(typing_context: Any, array: Any, at: Any, lanes: Any) -> Any:
    """The floats from a flat position in a contiguous array."""
    vector = _Vector(len(lanes))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, array, arguments, vector)
        return builder.load(address, align=8)

    return vector(array, types.uint64, lanes), generate


@intrinsic  # type: ignore[untyped-decorator]
def store(typing_context: Any, array: Any, at: Any, vector: Any) -> Any:
    """Write floats at a flat position."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, array, arguments, vector)
        builder.store(arguments[2], address, align=8)

    return types.void(array, types.uint64, vector), generate


@intrinsic  # type: ignore[untyped-decorator]
def spread(typing_context: Any, number: Any, lanes: Any) -> Any:
    """One number in every lane."""
    vector = _Vector(len(lanes))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return arguments[0] if vector.count == 1 else splat(builder, arguments[0], vector.count)

    return vector(types.float64, lanes), generate


@intrinsic  # type: ignore[untyped-decorator]
def total(typing_context: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if vector.count == 1:
            return arguments[0]
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType(), vector.in_llvm])
        name = f"llvm.vector.reduce.fadd.v{vector.count}f64"
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(function, [ir.DoubleType()(-0.0), *arguments], fastmath=["reassoc"])

    return types.float64(vector), generate


@intrinsic  # type: ignore[untyped-decorator]
def add_to(typing_context: Any, array: Any, at: Any, vector: Any) -> Any:
    """Add floats to those at a flat position."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, array, arguments, vector)
        builder.store(builder.fadd(builder.load(address, align=8), arguments[2]), address, align=8)

    return types.void(array, types.uint64, vector), generate


@intrinsic  # type: ignore[untyped-decorator]
def row_width(typing_context: Any, width: Any, lanes: Any) -> Any:
    """The width that the lanes are for, as a constant if they span it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return ir.IntType(64)(len(lanes)) if len(lanes) > 1 else arguments[0]

    return types.uint64(types.uint64, lanes), generate


def _prefetch(builder: Any, address: Any) -> None:
    flags = [ir.IntType(32)(flag) for flag in (0, 2, 1)]  # to read, into the second level, as data
    arguments = [pointer_to(builder, address, ir.IntType(8)), *flags]
    kind = ir.FunctionType(ir.VoidType(), [one.type for one in arguments])
    builder.call(
        cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments
    )


@intrinsic  # type: ignore[untyped-decorator]
def match_bytes(typing_context: Any, address: Any, code: Any) -> Any:
    """A bit for each of the 64 bytes at `address`, set where the byte is `code`; and their sum.

    It asks early for the bytes a block further on, which the processor would not foresee.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (address, code), word = arguments, ir.IntType(64)
        codes = builder.load(pointer_to(builder, address, ir.VectorType(code.type, 64)), align=1)
        _prefetch(builder, builder.add(address, word(BLOCK_BYTES)))
        bits = builder.bitcast(builder.icmp_unsigned("==", codes, splat(builder, code, 64)), word)
        return context.make_tuple(builder, signature.return_type, [bits, builder.ctpop(bits)])

    return types.UniTuple(types.int64, 2)(types.int64, types.uint8), generate


@intrinsic  # type: ignore[untyped-decorator]
def byte_at(typing_context: Any, address: Any) -> Any:
    """The byte at an address."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(pointer_to(builder, arguments[0], ir.IntType(8)))

    return types.uint8(types.int64), generate


def _define(operation: Any, instruction: str) -> None:
    @type_callable(operation)  # type: ignore[untyped-decorator]
    def kind(context: Any) -> Any:
        return lambda left, right: left if isinstance(left, _Vector) and left == right else None

    @lower_builtin(operation, _Vector, _Vector)  # type: ignore[untyped-decorator]
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
