"""Fixed-width SIMD vectors for Numba kernels.

Numba vectorises only an innermost loop, and never `exp`. Our innermost loops run over a handful
of coordinates or spline weights, so the kernels spell their vectors out. LLVM maps a vector of
any width onto the registers that the processor has.

Vectors add, subtract and multiply lane by lane, with each other or with a scalar on the right.
`load`, `store` and `accumulate` address a C-contiguous array by flat index and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

_CACHE_LINE = 64
# Degrees at which the polynomial for 2**-f is good to 4e-6 (float32) and to rounding (float64).
_EXP2_DEGREE = {32: 4, 64: 11}


def aligned_zeros(shape: tuple[int, int], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no load of a whole register straddles two."""
    size = shape[0] * shape[1]
    buffer = np.zeros(size + _CACHE_LINE // dtype.itemsize, dtype)
    start = -buffer.ctypes.data % _CACHE_LINE // dtype.itemsize
    return buffer[start : start + size].reshape(shape)


class Lanes(types.Type):
    """The Numba type of `width` floats held in registers."""

    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype = dtype
        self.width = width
        super().__init__(name=f"Lanes({dtype}, {width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def _constant(vector_type: Any, value: float) -> Any:
    return ir.Constant(vector_type, [value] * vector_type.count)


def _shuffle(builder: Any, vector: Any, lanes: Any) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, mask)


def _address(context: Any, builder: Any, array_type: Any, args: Any, to: Any) -> Any:
    array, index = args[:2]
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), to.as_pointer())


@intrinsic(prefer_literal=True)
def zeros(_: Any, array: Any, width: Any) -> Any:
    """`width` zeros of `array`'s element type."""
    lanes = Lanes(array.dtype, width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _constant(context.get_value_type(lanes), 0.0)

    return lanes(array, width), generate


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, width: Any) -> Any:
    """The `width` elements from `index` on."""
    lanes = Lanes(array.dtype, width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector_type = context.get_value_type(lanes)
        return builder.load(_address(context, builder, array, args, vector_type), align=1)

    return lanes(array, types.intp, width), generate


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write `lanes` to the elements from `index` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, args, args[2].type), align=1)

    return types.void(array, types.intp, lanes), generate


@intrinsic
def accumulate(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Add `lanes` to the elements from `index` on, widening them to the array's type."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector_type = context.get_value_type(Lanes(array.dtype, lanes.width))
        address = _address(context, builder, array, args, vector_type)
        addend = args[2] if array.dtype == lanes.dtype else builder.fpext(args[2], vector_type)
        result = builder.fadd(builder.load(address, align=1), addend)
        builder.store(result, address, align=1)

    return types.void(array, types.intp, lanes), generate


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum over the lanes, whose number is a power of two."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0]
        while (half := vector.type.count // 2) > 0:
            low = _shuffle(builder, vector, range(half))
            vector = builder.fadd(low, _shuffle(builder, vector, range(half, 2 * half)))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return lanes.dtype(lanes), generate


def _exp2_coefficients(degree: int) -> list[float]:
    """Coefficients of 2**-f on [-1/2, 1/2], highest power first."""
    chebyshev = np.polynomial.Chebyshev.interpolate(lambda f: 2.0**-f, degree, domain=[-0.5, 0.5])
    return chebyshev.convert(kind=np.polynomial.Polynomial).coef[::-1].tolist()


@intrinsic
def exp2_negative(_: Any, lanes: Any) -> Any:
    """2**-x for x >= 0, levelling off just above the subnormal numbers, which are slow."""
    bits = lanes.dtype.bitwidth
    limits = np.finfo(f"float{bits}")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats = args[0].type
        integers = ir.VectorType(ir.IntType(bits), lanes.width)
        largest = _constant(floats, float(-limits.minexp - 2))
        x = builder.select(builder.fcmp_ordered("<", args[0], largest), args[0], largest)
        # Adding 1.5 * 2**nmant rounds x and leaves the whole number in the low bits.
        shifter = _constant(floats, 1.5 * 2.0**limits.nmant)
        shifted = builder.fadd(x, shifter)
        fraction = builder.fsub(x, builder.fsub(shifted, shifter))
        leading, *others = _exp2_coefficients(_EXP2_DEGREE[bits])
        power = _constant(floats, leading)
        for coefficient in others:
            product = builder.fmul(power, fraction)
            power = builder.fadd(product, _constant(floats, coefficient))
        whole = builder.shl(builder.bitcast(shifted, integers), _constant(integers, limits.nmant))
        return builder.bitcast(builder.sub(builder.bitcast(power, integers), whole), floats)

    return lanes(lanes), generate


def _define_operator(function: Callable[[Any, Any], Any], instruction: str) -> None:
    @type_callable(function)
    def infer(_: Any) -> Any:
        return lambda left, right: (
            left if isinstance(left, Lanes) and right in (left, left.dtype) else None
        )

    @lower_builtin(function, Lanes, Lanes)
    @lower_builtin(function, Lanes, types.Float)
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = args
        if right.type != left.type:
            first_lane = builder.insert_element(left, right, cgutils.int32_t(0))
            right = _shuffle(builder, first_lane, [0] * left.type.count)
        return getattr(builder, instruction)(left, right)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
