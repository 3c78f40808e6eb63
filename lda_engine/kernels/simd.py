"""Sixteen float32 lanes as a numba type, on LLVM's portable vectors.

LLVM lowers them to whatever the CPU has: one AVX-512 register, two of AVX2, four of NEON.
Memory is reached through raw pointers, whose indices need no test for a negative one.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

LANES = 16
Vector = Any
Pointer = Any

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INT = ir.IntType(32)
_INTS = ir.VectorType(_INT, LANES)


def padded(size: int) -> int:
    """`size` rounded up to whole vectors."""
    return -(-size // LANES) * LANES


def aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape))
    memory = np.zeros(size + LANES, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(shape)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="float32x16")


_vector = _VectorType()
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _operation(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function that emits IR callable from kernels; numba casts the arguments to `signature`."""

    def define(emit: Callable[..., Any]) -> Any:
        typed = signature, lambda context, builder, _, values: emit(builder, *values)
        by_arity: dict[int, Callable[..., Any]] = {
            1: lambda context, a: typed,
            2: lambda context, a, b: typed,
            3: lambda context, a, b, c: typed,
        }
        typer = by_arity[len(signature.args)]
        typer.__name__ = emit.__name__
        return intrinsic(typer)

    return define


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _shuffle(builder: Any, a: Any, b: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT, len(lanes)), list(lanes)))


def _constant(kind: Any, value: float) -> Any:
    return ir.Constant(kind, [value] * LANES)


def _load(builder: Any, pointer: Any, index: Any) -> Any:
    address = builder.bitcast(builder.gep(pointer, [index]), _FLOATS.as_pointer())
    return builder.load(address, align=4)


def _store(builder: Any, pointer: Any, index: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(builder.gep(pointer, [index]), value.type.as_pointer()), align=4)


def _splat(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, LANES), ir.Undefined)
    return _shuffle(builder, builder.insert_element(empty, value, _INT(0)), empty, [0] * LANES)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _reduce(builder: Any, value: Any, combine: Callable[[Any, Any], Any]) -> Any:
    for half in (8, 4, 2, 1):
        low, high = range(half), range(half, 2 * half)
        value = combine(_shuffle(builder, value, value, low), _shuffle(builder, value, value, high))
    return builder.extract_element(value, _INT(0))


def _overload_operator(function: Callable[[Any, Any], Any], instruction: str) -> None:
    """Let `function` take two vectors, or a vector and a number."""

    def typer(a: Any, b: Any) -> Any:
        return _vector if _vector in (a, b) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = [
            value if kind == _vector else _splat(builder, context.cast(builder, value, kind, types.float32))
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return getattr(builder, instruction)(*operands)

    type_callable(function)(lambda context: typer)
    for operands in ((_VectorType, _VectorType), (_VectorType, types.Number), (types.Number, _VectorType)):
        lower_builtin(function, *operands)(lower)


_overload_operator(operator.add, "fadd")
_overload_operator(operator.sub, "fsub")
_overload_operator(operator.mul, "fmul")
_overload_operator(operator.truediv, "fdiv")

_floats, _shorts = types.CPointer(types.float32), types.CPointer(types.int16)


def _pointer(context: Any, array: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])

    return types.CPointer(array.dtype)(array, types.intp), emit


pointer: Callable[[NDArray[Any], int], Pointer] = intrinsic(_pointer)
"""The address of a contiguous array's element at a flat index."""


@_operation(_floats(_floats, types.intp))
def advance(builder: Any, address: Any, index: Any) -> Any:
    return builder.gep(address, [index])


@_operation(_vector(_floats, types.intp))
def load(builder: Any, address: Any, index: Any) -> Any:
    return _load(builder, address, index)


@_operation(types.void(_floats, types.intp, _vector))
def store(builder: Any, address: Any, index: Any, value: Any) -> None:
    _store(builder, address, index, value)


def _prefetch(context: Any, address: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        byte = builder.bitcast(builder.gep(values[0], [values[1]]), ir.IntType(8).as_pointer())
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), byte, _INT(0), _INT(3), _INT(1))

    return types.void(address, types.intp), emit


prefetch: Callable[[Pointer, int], None] = intrinsic(_prefetch)


@_operation(types.int64(types.CPointer(types.int64), types.int64))
def atomic_add(builder: Any, address: Any, amount: Any) -> Any:
    """Returns the value before. What a thread wrote earlier is seen by any that sees the sum."""
    return builder.atomic_rmw("add", address, amount, "seq_cst")


@_operation(_vector(_floats, _shorts, types.intp))
def look_up(builder: Any, table: Any, indices: Any, start: Any) -> Any:
    """table[indices[start : start + 16]], by single loads: many CPUs are slow at their gather instruction."""
    result, first = ir.Constant(_FLOATS, ir.Undefined), builder.gep(indices, [start])
    for lane in range(LANES):
        index = builder.zext(builder.load(builder.gep(first, [_INT(lane)])), ir.IntType(64))
        result = builder.insert_element(result, builder.load(builder.gep(table, [index])), _INT(lane))
    return result


@_operation(_vector(_shorts, types.intp, types.int16))
def matches(builder: Any, values: Any, start: Any, value: Any) -> Any:
    """values[start : start + 16] == value, as ones and zeros."""
    wanted = _splat(builder, value)
    found = builder.load(builder.bitcast(builder.gep(values, [start]), wanted.type.as_pointer()), align=2)
    return builder.uitofp(builder.icmp_signed("==", found, wanted), _FLOATS)


@_operation(_vector(types.float32))
def splat(builder: Any, value: Any) -> Any:
    return _splat(builder, value)


@_operation(_vector(_vector, _vector, _vector))
def fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c."""
    return _call(builder, "llvm.fmuladd.v16f32", _FLOATS, a, b, c)


@_operation(_vector(_vector, _vector))
def maximum(builder: Any, a: Any, b: Any) -> Any:
    return _larger(builder, a, b)


@_operation(_vector(_vector, _vector))
def minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@_operation(_vector(_vector))
def absolute(builder: Any, a: Any) -> Any:
    return _call(builder, "llvm.fabs.v16f32", _FLOATS, a)


@_operation(types.float32(_vector))
def total(builder: Any, a: Any) -> Any:
    return _reduce(builder, a, builder.fadd)


@_operation(types.float32(_vector))
def largest(builder: Any, a: Any) -> Any:
    return _reduce(builder, a, lambda low, high: _larger(builder, low, high))


@_operation(types.intp(_vector, _vector))
def count_below(builder: Any, a: Any, b: Any) -> Any:
    """The number of lanes in which a < b."""
    bits = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(LANES))
    return builder.ctpop(builder.zext(bits, ir.IntType(64)))


@_operation(_vector(_vector))
def running_sum(builder: Any, a: Any) -> Any:
    """np.cumsum over the lanes."""
    for shift in (1, 2, 4, 8):
        # A rotation times a mask: LLVM would turn a shift into a slow `expand` instruction.
        rotated = _shuffle(builder, a, a, [(lane - shift) % LANES for lane in range(LANES)])
        mask = ir.Constant(_FLOATS, [float(lane >= shift) for lane in range(LANES)])
        a = _call(builder, "llvm.fmuladd.v16f32", _FLOATS, rotated, mask, a)
    return a


@_operation(types.float32(_vector, types.intp))
def in_lane(builder: Any, a: Any, lane: Any) -> Any:
    return builder.extract_element(a, lane)


@_operation(_vector(_vector))
def last_lane(builder: Any, a: Any) -> Any:
    """The last lane, in every lane."""
    return _shuffle(builder, a, a, [LANES - 1] * LANES)


@_operation(types.void(_floats, types.intp, types.UniTuple(_vector, 8)))
def store_totals(builder: Any, address: Any, index: Any, vectors: Any) -> None:
    """Write the totals of eight vectors, at a third of the cost of eight separate reductions."""

    def fold(a: Any, b: Any, width: int, size: int) -> Any:
        low = [lane for lane in range(size) if lane // width % 2 == 0]
        high = [lane + width for lane in low]
        return builder.fadd(_shuffle(builder, a, b, low), _shuffle(builder, a, b, high))

    values = cgutils.unpack_tuple(builder, vectors)
    for width in (8, 4, 2):
        values = [fold(a, b, width, 2 * LANES) for a, b in zip(values[::2], values[1::2], strict=True)]
    _store(builder, address, index, fold(values[0], values[0], 1, LANES))


@_operation(types.void(types.UniTuple(_floats, 2), types.CPointer(types.int64), types.intp))
def transpose(builder: Any, ends: Any, offsets: Any, stride: Any) -> None:
    """With ends = (source, target): target[i * stride + j] = source[offsets[j] + i], for i, j < 16."""
    source, target = cgutils.unpack_tuple(builder, ends)
    index, quarter = ir.IntType(64), ir.VectorType(ir.FloatType(), 4).as_pointer()
    rows = [builder.gep(source, [builder.load(builder.gep(offsets, [index(j)]))]) for j in range(LANES)]

    def join(parts: Sequence[Any]) -> Any:
        if len(parts) == 1:
            return parts[0]
        half = len(parts) // 2
        return _shuffle(builder, join(parts[:half]), join(parts[half:]), range(4 * len(parts)))

    def weave(a: Any, b: Any, lanes: Sequence[int]) -> Any:
        return _shuffle(builder, a, b, [first + lane for first in range(0, LANES, 4) for lane in lanes])

    # The loads put each 4 x 4 square in its place, so every shuffle stays in its quarter, which is cheap.
    for i in range(0, LANES, 4):
        quarters = [
            builder.load(builder.bitcast(builder.gep(row, [index(i)]), quarter), align=4) for row in rows
        ]
        a, b, c, d = (join(quarters[j::4]) for j in range(4))
        for j, lanes in ((0, (0, 16, 1, 17)), (2, (2, 18, 3, 19))):
            ab, cd = weave(a, b, lanes), weave(c, d, lanes)
            _store(builder, target, builder.mul(stride, index(i + j)), weave(ab, cd, (0, 1, 16, 17)))
            _store(builder, target, builder.mul(stride, index(i + j + 1)), weave(ab, cd, (2, 3, 18, 19)))


@_operation(_vector(_vector))
def from_bits(builder: Any, a: Any) -> Any:
    """The float whose bits are the whole number `a`."""
    return builder.bitcast(builder.fptosi(a, _INTS), _FLOATS)


@_operation(_vector(_vector))
def exponent(builder: Any, a: Any) -> Any:
    """floor(log2(a)) of a positive, normal float."""
    biased = builder.lshr(builder.bitcast(a, _INTS), _constant(_INTS, 23))
    return builder.sitofp(builder.sub(biased, _constant(_INTS, 127)), _FLOATS)
