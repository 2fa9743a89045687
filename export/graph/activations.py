"""Keras's activations as graph ops."""

from collections.abc import Callable
from typing import Any

from export.graph import Tensor, op
from runtime.errors import SentimentError


def clip(x: Tensor, low: float, high: float) -> Tensor:
    return op("MINIMUM", op("MAXIMUM", x, [low]), [high])


def _elu(x: Tensor, alpha: float = 1.0) -> Tensor:
    return op("MAXIMUM", x, [0.0]) + (op("EXP", op("MINIMUM", x, [0.0])) - [1.0]) * [alpha]


_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "linear": lambda x: x,
    "tanh": lambda x: op("TANH", x),
    "sigmoid": lambda x: op("LOGISTIC", x),
    "softmax": lambda x: op("SOFTMAX", x, beta=1.0),
    "relu": lambda x: op("MAXIMUM", x, [0.0]),
    "relu6": lambda x: clip(x, 0.0, 6.0),
    "leaky_relu": lambda x: op("MAXIMUM", x, x * [0.2]),
    "elu": _elu,
    "selu": lambda x: _elu(x, 1.6732632423543772) * [1.0507009873554805],
    "silu": lambda x: x * op("LOGISTIC", x),
    "hard_sigmoid": lambda x: clip(x * [1 / 6] + 0.5, 0.0, 1.0),
    "keras2_hard_sigmoid": lambda x: clip(x * [0.2] + 0.5, 0.0, 1.0),
}


def name_of(activation: Any) -> str:
    return getattr(activation, "__name__", type(activation).__name__)


def named(name: str) -> str:
    """`name`, if that activation can be exported."""
    if name not in _ACTIVATIONS:
        raise SentimentError(
            f"the activation {name} cannot be exported: use one of {', '.join(_ACTIVATIONS)}"
        )
    return name


def activate(activation: Any, x: Tensor) -> Tensor:
    return _ACTIVATIONS[named(name_of(activation))](x)
