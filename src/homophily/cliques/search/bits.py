"""Processor instructions for compiled code, above all for sets of up to 64 people as the bits of one int64."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

WORD = 64


def _count_bits(_context: Any, _word: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.int64), lambda _c, builder, _s, arguments: builder.ctpop(arguments[0])


def _lowest_bit(_context: Any, _word: Any) -> Any:
    """The position of the lowest set bit of a word that is not zero."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(types.int64), emit


def pack_bits_by_loop(word: int, among: int) -> int:
    """The bits of `word` at the places that `among` has, moved together to the low end."""
    packed, rest = 0, word & among
    while rest:
        packed |= 1 << count_bits(among & (rest - 1) & ~rest)
        rest &= rest - 1
    return packed


def _pack_bits(_context: Any, _word: Any, _among: Any) -> Any:
    """`pack_bits_by_loop`, as one instruction where the processor has it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if "+bmi2" not in context.codegen().magic_tuple()[2]:
            return context.compile_internal(builder, pack_bits_by_loop, signature, arguments)
        kind = ir.FunctionType(ir.IntType(64), [ir.IntType(64)] * 2)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.bmi.pext.64"), arguments)

    return types.int64(types.int64, types.int64), emit


def _prefetch(_context: Any, array: Any, _row: Any) -> Any:
    """Ask for a row of an array that will be needed soon. A row out of bounds does no harm."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        held = context.make_array(array)(context, builder, arguments[0])
        offset = builder.mul(arguments[1], builder.extract_value(held.strides, 0))
        address = builder.gep(builder.bitcast(held.data, cgutils.voidptr_t), [offset])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *map(cgutils.int32_t, (0, 3, 1))])  # To read, to keep in all caches, as data.
        return context.get_dummy_value()

    return types.none(array, types.int64), emit


pack_bits = cast(Callable[[Any, Any], Any], intrinsic(_pack_bits))
prefetch = cast(Callable[[Any, Any], None], intrinsic(_prefetch))
count_bits = cast(Callable[[Any], Any], intrinsic(_count_bits))
lowest_bit = cast(Callable[[Any], Any], intrinsic(_lowest_bit))
