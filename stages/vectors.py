"""SIMD vectors for kernels, and the few other instructions that Numba does not offer.

LLVM does not keep a block of values in registers by itself. A `Vector` says that it should, and is lowered
to whatever registers the CPU has. `+ - * /` work lane by lane, and `<`, `>` and `!=` give a mask.

This is the only module that extends Numba: the kernel cache watches no other for such code.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features

WIDE_REGISTERS = "+avx512f" in get_host_cpu_features()
"""Whether the CPU has 32 registers of 64 bytes. Others hold a quarter as much. It may choose a loop, never a result."""

# Numba's annotations count the typing context as an argument of every call.
_intrinsic: Callable[..., Any] = extending.intrinsic
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


class Vector(types.Type):
    """The Numba type of `lanes` values of one `dtype`."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@extending.register_model(Vector)
class _VectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _operator(function: Any, emit: Callable[..., Any], compares: bool = False) -> None:
    """Let a binary operator work lane by lane."""

    def typer(a: Any, b: Any) -> Vector | None:
        if not isinstance(a, Vector) or a != b:
            return None
        return Vector(types.boolean, a.lanes) if compares else a

    extending.type_callable(function)(lambda context: typer)
    extending.lower_builtin(function, Vector, Vector)(lambda context, builder, signature, args: emit(builder, *args))


# "contract" lets a product fuse with a sum where the CPU can.
_operator(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_operator(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=["contract"]))
_operator(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_operator(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_operator(operator.lt, lambda builder, a, b: builder.fcmp_ordered("<", a, b), compares=True)
_operator(operator.gt, lambda builder, a, b: builder.fcmp_ordered(">", a, b), compares=True)
_operator(operator.ne, lambda builder, a, b: builder.icmp_unsigned("!=", a, b), compares=True)


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Any) -> Any:
    """A pointer to the `vector` at `array[index]`, which are the first two arguments."""
    array, index = signature.args[:2]
    parts = cgutils.unpack_tuple(builder, args[1])
    parts = [context.cast(builder, part, kind, types.intp) for part, kind in zip(parts, index, strict=True)]
    view = context.make_array(array)(context, builder, args[0])
    return builder.bitcast(cgutils.get_item_pointer(context, builder, array, view, parts), vector.as_pointer())


def _shuffle(builder: Any, vector: Any, lanes: Iterable[int]) -> Any:
    order = list(lanes)
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(order))(order))


def _repeat(builder: Any, value: Any, lanes: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, _INT32(0))
    return _shuffle(builder, first, [0] * lanes)


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def sized(lanes: int, double_lanes: int | None = None) -> tuple[Any, Any]:
    """The two ways to make a vector of `lanes` values, or of `double_lanes` if given and they are float64.

    `load(array, index)` is the vector that starts at `array[index]`. The index is a tuple.
    `broadcast(value)` has `value` in every lane.
    """

    def vector_of(dtype: Any) -> Vector:
        return Vector(dtype, double_lanes if double_lanes and dtype == types.float64 else lanes)

    def load(typing: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            vector = context.get_value_type(signature.return_type)
            return builder.load(_address(context, builder, signature, args, vector), align=4)

        return vector_of(array.dtype)(array, index), emit

    def broadcast(typing: Any, value: Any) -> Any:
        vector = vector_of(value)
        return vector(value), lambda context, builder, signature, args: _repeat(builder, args[0], vector.lanes)

    return _intrinsic(load), _intrinsic(broadcast)


@_intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector from `array[index]` on, in the array's precision."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        stored = context.get_value_type(Vector(array.dtype, vector.lanes))
        value = args[2] if array.dtype == vector.dtype else builder.fptrunc(args[2], stored)
        builder.store(value, _address(context, builder, signature, args, stored), align=4)

    return types.none(array, index, vector), emit


@_intrinsic
def where(typing: Any, condition: Any, a: Any, b: Any) -> Any:
    """`a if condition else b`, lane by lane or for scalars, and never as a branch."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        choice = builder.select(*args)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return a(condition, a, a), emit


@_intrinsic
def opaque(typing: Any, value: Any) -> Any:
    """`value` itself. Read an element through this if a loop may write it back unchanged.

    LLVM would otherwise write only the lanes that change, which takes AMD's processors ten times as long.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder._insert(frozen := ir.Instruction(builder.block, args[0].type, "freeze", args))
        return frozen

    return value(value), emit


def _extreme(comparison: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, *args), *args)

    return _intrinsic(lambda typing, a, b: (a(a, b), emit))


minimum, maximum = _extreme("<"), _extreme(">")
"""Of two vectors, lane by lane. They give the second where the first is NaN."""


def _reduction(name: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        [vector] = signature.args
        instruction = f"llvm.vector.reduce.{name}.v{vector.lanes}f{vector.dtype.bitwidth}"
        reduced = _call(builder, instruction, args[0].type.element, *args)
        reduced.fastmath.add("nnan")
        reduced.fastmath.add("nsz")
        return reduced

    return _intrinsic(lambda typing, vector: (vector.dtype(vector), emit))


lane_min, lane_max = _reduction("fmin"), _reduction("fmax")
"""The least and the greatest lane of a vector that holds no NaN."""


@_intrinsic
def lane_sum(typing: Any, vector: Any) -> Any:
    """The sum of the lanes, in an order that is the same on every CPU."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, lanes = args[0], vector.lanes
        while lanes := lanes // 2:
            value = builder.fadd(*(_shuffle(builder, value, range(first, first + lanes)) for first in (0, lanes)))
        return builder.extract_element(value, _INT32(0))

    return vector.dtype(vector), emit


@_intrinsic
def to_bits(typing: Any, mask: Any) -> Any:
    """A mask as an integer, with lane 0 lowest."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.lanes)), _INT64)

    return types.int64(mask), emit


SQUARE = 16


@_intrinsic
def mirror_square(typing: Any, matrix: Any, top: Any, left: Any) -> Any:
    """Copy the square of 16 × 16 bytes at `matrix[top, left]` across the diagonal."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array, kind = context.make_array(matrix)(context, builder, args[0]), ir.VectorType(ir.IntType(8), SQUARE)

        def row(first: Any, down: int, column: Any) -> Any:
            place = [builder.add(first, _INT64(down)), column]
            return builder.bitcast(cgutils.get_item_pointer(context, builder, matrix, array, place), kind.as_pointer())

        rows, half = [builder.load(row(args[1], i, args[2]), align=1) for i in range(SQUARE)], SQUARE // 2
        # Four perfect shuffles of the 256 bytes exchange the four bits of the row for those of the column.
        orders = [[lane // 2 + lane % 2 * SQUARE + start for lane in range(SQUARE)] for start in (0, half)]
        masks = [ir.VectorType(_INT32, SQUARE)(order) for order in orders]
        for _ in range(4):
            rows = [builder.shuffle_vector(rows[i], rows[i + half], mask) for i in range(half) for mask in masks]
        for i, values in enumerate(rows):
            builder.store(values, row(args[2], i, args[1]), align=1)

    return types.none(matrix, types.int64, types.int64), emit


@_intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return bits(bits), lambda context, builder, signature, args: builder.cttz(args[0], cgutils.false_bit)


_POSITIONS = b"".join(bytes(bit for bit in range(8) if byte >> bit & 1).ljust(8, b"\0") for byte in range(256))


@_intrinsic
def append_bits(typing: Any, numbers: Any, count: Any, first: Any, bits: Any) -> Any:
    """Put `first` plus the position of each of 16 bits that is set after `numbers[:count]`, and return the new count.

    `numbers` holds 32-bit integers. The next eight places are filled with 0, so a loop may run a few past the end.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        # Few CPUs can compress a vector, and LLVM's stand-in takes a hundred instructions.
        table = cgutils.global_constant(builder.module, "bit_positions", cgutils.make_bytearray(_POSITIONS))
        rows, kind = builder.bitcast(table, ir.VectorType(ir.IntType(8), 8).as_pointer()), ir.VectorType(_INT32, 8)
        start, count = context.make_array(numbers)(context, builder, args[0]).data, args[1]
        first = _repeat(builder, builder.trunc(args[2], _INT32), 8)
        for shift in (0, 8):
            byte = builder.and_(builder.lshr(args[3], _INT64(shift)), _INT64(255))
            positions = builder.zext(builder.load(builder.gep(rows, [byte]), align=1), kind)
            places = builder.add(positions, builder.add(first, kind([shift] * 8)))
            builder.store(places, builder.bitcast(builder.gep(start, [count]), kind.as_pointer()), align=4)
            count = builder.add(count, builder.ctpop(byte))
        builder.store(kind(None), builder.bitcast(builder.gep(start, [count]), kind.as_pointer()), align=4)
        return count

    return types.int64(numbers, types.int64, types.int64, types.int64), emit
