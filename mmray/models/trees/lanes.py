"""A short vector for numba kernels, which lets a tree score `WIDTH` features at once.

numba's own vectoriser keeps such short sums in memory. These are LLVM vectors, held in registers
on any processor. Arithmetic and `<=` work lane by lane, between vectors of one type.
"""

# mypy: allow-untyped-defs
import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import models, overload, register_model

WIDTH = 16
intrinsic: Any = extending.intrinsic  # Its stubs count the typing context as an argument.


class Lanes(types.Type):
    def __init__(self, dtype):
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager, lanes):
        is_flag = lanes.dtype == types.boolean
        element = ir.IntType(1) if is_flag else manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _address(context, builder, array_type, array, row):
    start = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(Lanes(array_type.dtype))
    return builder.gep(builder.bitcast(start, vector.as_pointer()), [row])


@intrinsic
def load(_, array, row):
    """A row of a C-ordered array whose shape is (rows, `WIDTH`)."""

    def emit(context, builder, signature, values):
        return builder.load(_address(context, builder, array, *values), align=1)

    return Lanes(array.dtype)(array, types.intp), emit


@intrinsic
def store(_, array, row, lanes):
    def emit(context, builder, signature, values):
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=1)

    return types.void(array, types.intp, Lanes(array.dtype)), emit


@intrinsic
def splat(_, number):
    """The number in every lane."""

    def emit(context, builder, signature, values):
        empty = ir.Constant(context.get_value_type(signature.return_type), None)
        first = builder.insert_element(empty, values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return Lanes(number)(number), emit


@intrinsic
def real(_, counts):
    """Unsigned integers as float32."""

    def emit(context, builder, signature, values):
        return builder.uitofp(values[0], context.get_value_type(signature.return_type))

    return Lanes(types.float32)(counts), emit


@intrinsic
def where(_, flags, chosen, other):
    def emit(context, builder, signature, values):
        return builder.select(*values)

    return chosen(flags, chosen, chosen), emit


@intrinsic
def lowest_bit(_, word):
    """The position of a word's lowest set bit."""
    return word(word), lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(1))


def _define(symbol, for_integers, for_floats, result=None):
    @intrinsic
    def apply(_, left, right):
        def emit(context, builder, signature, values):
            return (for_floats if left.dtype == types.float32 else for_integers)(builder, *values)

        return (result or left)(left, left), emit

    @overload(symbol)
    def _(left, right):
        return (lambda left, right: apply(left, right)) if isinstance(left, Lanes) else None


_define(operator.add, ir.IRBuilder.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.udiv, ir.IRBuilder.fdiv)
_define(
    operator.le,
    lambda builder, left, right: builder.icmp_unsigned("<=", left, right),
    lambda builder, left, right: builder.fcmp_ordered("<=", left, right),
    Lanes(types.boolean),
)
