"""Every TFLite op that we export, in NumPy.

The `numpy` backend runs files with this table, and the exporter finds its tensors' shapes with it, so no
other op can enter a file. Keyword arguments are named after the fields of the op's options in the schema.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_HALF = np.array(0.5, np.float32)  # NumPy would turn a number into an array at every use


class Op(NamedTuple):
    run: Callable[..., Any]  # returns an array, or a list for an op with many outputs
    options: str = ""  # the schema's table for its options, without the suffix `Options`


def _fully_connected(x: Array, weights: Array, bias: Array, *, keepNumDims: bool) -> Array:
    shape = x.shape
    y = x.reshape(-1, shape[-1]).dot(weights.T)
    y += bias
    return y.reshape(shape[:-1] + bias.shape) if keepNumDims else y


def _logistic(x: Array) -> Array:
    y = x * _HALF
    np.tanh(y, y)  # unlike exp, it cannot overflow
    y *= _HALF
    y += _HALF
    return y


def _softmax(x: Array, *, beta: float) -> Array:
    y = np.exp((x - x.max(-1, keepdims=True)) * np.float32(beta))
    return y / y.sum(-1, keepdims=True)


def _strided_slice(x: Array, begin: Array, end: Array, strides: Array, *, endMask: int) -> Array:
    """We slice the first axis only."""
    return x[begin[0] : None if endMask & 1 else end[0] : strides[0]]


def _split(axis: Array, x: Array, *, numSplits: int) -> list[Array]:
    """We split the last axis only."""
    size = x.shape[-1] // numSplits
    return [x[..., start : start + size] for start in range(0, size * numSplits, size)]


def _pad(x: Array, widths: Array) -> Array:
    """`np.pad` takes several times as long for a short text."""
    shape, inside = [], []
    for size, (before, after) in zip(x.shape, widths.tolist(), strict=True):
        shape.append(before + size + after)
        inside.append(slice(before, before + size))
    y = np.zeros(shape, x.dtype)
    y[tuple(inside)] = x
    return y


OPS = {
    "ADD": Op(np.add, "Add"),
    "SUB": Op(np.subtract, "Sub"),
    "MUL": Op(np.multiply, "Mul"),
    "DIV": Op(np.divide, "Div"),
    "MAXIMUM": Op(np.maximum),
    "MINIMUM": Op(np.minimum),
    "LESS": Op(np.less),
    "EXP": Op(np.exp),
    "TANH": Op(np.tanh),
    "LOGISTIC": Op(_logistic),
    "SOFTMAX": Op(_softmax, "Softmax"),
    "FULLY_CONNECTED": Op(_fully_connected, "FullyConnected"),
    "SUM": Op(lambda x, axes: np.add.reduce(x, tuple(axes.tolist()), x.dtype), "Reducer"),
    "REDUCE_MAX": Op(lambda x, axes: np.maximum.reduce(x, tuple(axes.tolist())), "Reducer"),
    "DEQUANTIZE": Op(lambda x, scale=1.0: np.multiply(x, scale, dtype=np.float32)),
    "GATHER": Op(lambda table, indices: table.take(indices, 0), "Gather"),
    "CONCATENATION": Op(lambda *parts, axis: np.concatenate(parts, axis), "Concatenation"),
    "PACK": Op(lambda *parts, valuesCount: np.stack(parts), "Pack"),
    "UNPACK": Op(lambda x, *, num: list(x), "Unpack"),
    "SPLIT": Op(_split, "Split"),
    "STRIDED_SLICE": Op(_strided_slice, "StridedSlice"),
    "PAD": Op(_pad),
    "TRANSPOSE": Op(lambda x, order: x.transpose(order.tolist())),
    "RESHAPE": Op(lambda x, shape: x.reshape(shape)),
}
