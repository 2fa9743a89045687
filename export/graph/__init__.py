"""A graph of TFLite ops, built by writing ordinary expressions.

Each op is run at once, by the runtime's NumPy table, on two example inputs of different sizes. That gives
every tensor's shape, and shows which of its dimensions vary, without any rules for inferring shapes.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from runtime.backends.ops import OPS, Array
from runtime.errors import SentimentError

_clock = itertools.count()


@dataclass(eq=False)
class Node:
    name: str
    inputs: Sequence[Tensor]
    options: dict[str, Any] = field(default_factory=dict)
    subgraphs: Sequence[Subgraph] = ()
    outputs: list[Tensor] = field(default_factory=list)
    created: int = field(default_factory=_clock.__next__)

    def produce(self, *examples: Sequence[Array]) -> list[Tensor]:
        """Make one output from each pair of examples."""
        self.outputs = [Tensor(pair, self) for pair in examples]
        return self.outputs


@dataclass(eq=False)
class Tensor:
    examples: Sequence[Array]
    node: Node | None = None
    constant: bool = False
    quantizable: bool = False

    __array_ufunc__ = None  # makes `array * tensor` call `__rmul__`

    @property
    def shape(self) -> list[int]:
        """With -1 for each dimension that varies."""
        small, large = self.examples
        return [a if a == b else -1 for a, b in zip(small.shape, large.shape, strict=True)]

    @property
    def parts(self) -> Sequence[Tensor] | None:
        """The tensors that were stacked to make this one. Using them directly saves the copy."""
        return self.node.inputs if self.node and self.node.name == "PACK" else None

    def __add__(self, other: Operand) -> Tensor:
        return op("ADD", self, other)

    def __sub__(self, other: Operand) -> Tensor:
        return op("SUB", self, other)

    def __rsub__(self, other: Operand) -> Tensor:
        return op("SUB", other, self)

    def __mul__(self, other: Operand) -> Tensor:
        return op("MUL", self, other)

    def __truediv__(self, other: Operand) -> Tensor:
        return op("DIV", self, other)

    def __getitem__(self, steps: slice) -> Tensor:
        """Slice the first axis."""
        rest = len(self.shape) - 1
        begin = steps.start or (-1 if (steps.step or 1) < 0 and steps.start is None else 0)
        bounds = [begin] + [0] * rest, [steps.stop or 0] + [0] * rest, [steps.step or 1] + [1] * rest
        return op("STRIDED_SLICE", self, *bounds, endMask=2 ** (rest + 1) - 1 - (steps.stop is not None))

    __radd__, __rmul__ = __add__, __mul__


Operand = Tensor | Array | Sequence[Any] | float


@dataclass(frozen=True)
class Subgraph:
    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor]

    def nodes(self) -> list[Node]:
        """The nodes that the outputs need, in an order that can run."""
        found: set[Node] = set()
        waiting = list(self.outputs)
        while waiting:
            node = waiting.pop().node
            if node and node not in found:
                found.add(node)
                waiting.extend(node.inputs)
        return sorted(found, key=lambda node: node.created)


def constant(value: Operand, *, quantizable: bool = False) -> Tensor:
    if isinstance(value, Tensor):
        return value
    array = np.asarray(value)
    array = array.astype(np.int32 if array.dtype.kind == "i" else np.float32)
    return Tensor((array, array), constant=True, quantizable=quantizable)


def multiple_outputs(name: str, *inputs: Operand, **options: Any) -> list[Tensor]:
    node = Node(name, [constant(value) for value in inputs], options)
    results = [OPS[name].run(*(tensor.examples[i] for tensor in node.inputs), **options) for i in (0, 1)]
    return node.produce(*zip(*(r if isinstance(r, list) else [r] for r in results), strict=True))


def op(name: str, *inputs: Operand, **options: Any) -> Tensor:
    (output,) = multiple_outputs(name, *inputs, **options)
    return output


def dense(x: Tensor, kernel: Array, bias: Array | None = None) -> Tensor:
    """x @ kernel + bias, on the last axis."""
    bias = np.zeros(kernel.shape[1]) if bias is None else bias
    return op("FULLY_CONNECTED", x, constant(kernel.T, quantizable=True), bias, keepNumDims=True)


def concatenate(parts: Sequence[Tensor], axis: int = -1) -> Tensor:
    if len(parts) == 1:
        return parts[0]
    return op("CONCATENATION", *parts, axis=axis % len(parts[0].shape))


def split(x: Tensor, count: int) -> list[Tensor]:
    """Equal parts of the last axis."""
    return [x] if count == 1 else multiple_outputs("SPLIT", len(x.shape) - 1, x, numSplits=count)


def pad_steps(x: Tensor, before: int, after: int) -> Tensor:
    """Add zeros along the first axis."""
    return op("PAD", x, [[before, after]] + [[0, 0]] * (len(x.shape) - 1)) if before or after else x


def stack(parts: Sequence[Tensor]) -> Tensor:
    return op("PACK", *parts, valuesCount=len(parts))


def unstack(x: Tensor) -> Sequence[Tensor]:
    return x.parts or multiple_outputs("UNPACK", x, num=x.shape[0])


def each_step(function: Callable[..., Tensor], *xs: Tensor) -> Tensor:
    """Apply a function that ignores the first axis, without stacking what is not yet stacked."""
    if all(x.parts for x in xs):
        return stack([function(*step) for step in zip(*map(unstack, xs), strict=True)])
    return function(*xs)


def sum_steps(x: Tensor) -> Tensor:
    return functools.reduce(Tensor.__add__, x.parts) if x.parts else op("SUM", x, [0])


def max_steps(x: Tensor) -> Tensor:
    return (
        functools.reduce(functools.partial(op, "MAXIMUM"), x.parts) if x.parts else op("REDUCE_MAX", x, [0])
    )


def loop(turns: int, body: Callable[..., Sequence[Tensor]], initial: Sequence[Tensor]) -> list[Tensor]:
    """The state after applying `body` to it `turns` times. `body` may use only its arguments."""
    initial = [constant([0]), *initial]
    turn, *state = inputs = [Tensor(tensor.examples) for tensor in initial]
    subgraphs = Subgraph(inputs, [op("LESS", turn, [turns])]), Subgraph(inputs, [turn + [1], *body(*state)])  # noqa: RUF005
    return Node("WHILE", initial, subgraphs=subgraphs).produce(*(t.examples for t in initial))[1:]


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


def require_activation(name: str) -> str:
    """`name`, if that activation can be exported."""
    if name not in _ACTIVATIONS:
        raise SentimentError(
            f"the activation {name} cannot be exported: use one of {', '.join(_ACTIVATIONS)}"
        )
    return name


def activate(activation: Any, x: Tensor) -> Tensor:
    return _ACTIVATIONS[require_activation(name_of(activation))](x)
