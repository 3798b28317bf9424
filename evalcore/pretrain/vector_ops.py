"""Row operations of a fixed ``width`` as single LLVM vector instructions.

Numba leaves such short loops scalar, because it cannot prove that two rows do not overlap; that is
five times slower. Arrays are flat float32, and a row is named by its start.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_LINE_VALUES = 16


@intrinsic(prefer_literal=True)
def dot(typing_context: Any, width: Any, a: Any, a_start: Any, b: Any, b_start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = (builder.load(row, align=4) for row in _rows(context, builder, signature, arguments))
        kind = ir.FunctionType(_FLOAT, [_FLOAT, left.type])
        total = cgutils.get_or_insert_function(
            builder.module, kind, f"llvm.vector.reduce.fadd.v{width.literal_value}f32"
        )
        return builder.call(total, [_FLOAT(-0.0), builder.fmul(left, right)], fastmath=("reassoc",))

    return types.float32(width, a, a_start, b, b_start), generate


@intrinsic(prefer_literal=True)
def add_scaled(
    typing_context: Any, width: Any, a: Any, a_start: Any, b: Any, b_start: Any, scale: Any
) -> Any:
    """Add ``scale`` times a row of ``b`` to a row of ``a``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        changed, added = _rows(context, builder, signature, arguments)
        values = builder.load(added, align=4)
        first = builder.insert_element(values.type(None), arguments[5], _INT(0))
        scales = builder.shuffle_vector(first, first, ir.VectorType(_INT, width.literal_value)(None))
        builder.store(
            builder.fadd(builder.load(changed, align=4), builder.fmul(scales, values)), changed, align=4
        )
        return context.get_dummy_value()

    return types.void(width, a, a_start, b, b_start, types.float32), generate


@intrinsic(prefer_literal=True)
def copy(typing_context: Any, width: Any, a: Any, a_start: Any, b: Any, b_start: Any) -> Any:
    """Copy a row of ``b`` into a row of ``a``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        changed, copied = _rows(context, builder, signature, arguments)
        builder.store(builder.load(copied, align=4), changed, align=4)
        return context.get_dummy_value()

    return types.void(width, a, a_start, b, b_start), generate


@intrinsic(prefer_literal=True)
def prefetch(typing_context: Any, width: Any, a: Any, a_start: Any) -> Any:
    """Ask for a row of ``a`` to be brought into the cache, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[1])(context, builder, arguments[1]).data
        row = builder.gep(data, [arguments[2]])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in range(0, width.literal_value, _LINE_VALUES):
            line = builder.bitcast(builder.gep(row, [_INT(offset)]), cgutils.voidptr_t)
            builder.call(fetch, [line, _INT(0), _INT(3), _INT(1)])  # To read, keep close, data.
        return context.get_dummy_value()

    return types.void(width, a, a_start), generate


def _rows(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    row = ir.VectorType(_FLOAT, signature.args[0].literal_value).as_pointer()
    arrays = [
        context.make_array(signature.args[place])(context, builder, arguments[place]) for place in (1, 3)
    ]
    return [
        builder.bitcast(builder.gep(array.data, [start]), row)
        for array, start in zip(arrays, (arguments[2], arguments[4]), strict=True)
    ]
