"""Every TFLite op that we export, in NumPy.

The `numpy` backend runs files with this table, and the exporter finds its tensors' shapes with it, so no
other op can enter a file. Keyword arguments are named after the fields of the op's options in the schema.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Op(NamedTuple):
    run: Callable[..., Any]  # returns an array, or a list for an op with many outputs
    options: str = ""  # the schema's table for its options, without the suffix `Options`


def _fully_connected(x: Array, weights: Array, bias: Array, *, keepNumDims: bool) -> Array:
    y = x.reshape(-1, x.shape[-1]).dot(weights.T)
    y += bias
    return y.reshape(*x.shape[:-1], -1) if keepNumDims else y


def _logistic(x: Array) -> Array:
    y = np.tanh(x * np.float32(0.5))  # unlike exp, it cannot overflow
    y *= np.float32(0.5)
    y += np.float32(0.5)
    return y


def _softmax(x: Array, *, beta: float) -> Array:
    y = np.exp((x - x.max(-1, keepdims=True)) * np.float32(beta))
    return y / y.sum(-1, keepdims=True)


def _strided_slice(x: Array, begin: Array, end: Array, strides: Array, *, endMask: int) -> Array:
    ends = [None if endMask >> axis & 1 else stop for axis, stop in enumerate(end.tolist())]
    return x[tuple(map(slice, begin.tolist(), ends, strides.tolist()))]


def _split(axis: Array, x: Array, *, numSplits: int) -> list[Array]:
    return np.split(x, numSplits, int(axis))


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
    "SUM": Op(lambda x, axes: x.sum(tuple(axes)), "Reducer"),
    "REDUCE_MAX": Op(lambda x, axes: x.max(tuple(axes)), "Reducer"),
    "DEQUANTIZE": Op(lambda x, scale=1.0: x.astype(np.float32) * np.float32(scale)),
    "GATHER": Op(lambda table, indices: table.take(indices, 0), "Gather"),
    "CONCATENATION": Op(lambda *parts, axis: np.concatenate(parts, axis), "Concatenation"),
    "PACK": Op(lambda *parts, valuesCount: np.stack(parts), "Pack"),
    "UNPACK": Op(lambda x, *, num: list(x), "Unpack"),
    "SPLIT": Op(_split, "Split"),
    "STRIDED_SLICE": Op(_strided_slice, "StridedSlice"),
    "PAD": Op(lambda x, widths: np.pad(x, widths)),
    "TRANSPOSE": Op(lambda x, order: x.transpose(order)),
    "RESHAPE": Op(lambda x, shape: x.reshape(shape)),
}
