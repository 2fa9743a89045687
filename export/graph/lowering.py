"""From a Keras model to a graph, one layer at a time.

Sequences are time-major here, [steps, ..., batch, features], so that a step is one block of memory, and
windows are just one more batch axis.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import keras
import numpy as np

from export import graph
from export.graph import Subgraph, Tensor, activate, dense, each_step, op
from export.graph.recurrence import Pass, Recurrence, as_plain_ops
from runtime.errors import SentimentError
from runtime.text.padding import Padding


@dataclass(frozen=True)
class _Value:
    """What flows between layers."""

    data: Tensor
    mask: Tensor | None = None  # 1.0 at real steps, 0.0 at padding, with a last axis of size 1

    def map(self, function: Callable[[Tensor], Tensor]) -> "_Value":
        return replace(self, data=each_step(function, self.data))

    def masked(self) -> Tensor:
        return self.data * self.mask if self.mask else self.data


def lower(
    model: Any, padding: Padding, recurrence: Recurrence = as_plain_ops, *, ids: Tensor | None = None
) -> Subgraph:
    """int32[batch, length] ids to float32[batch, classes] scores. `ids` are by default of any size."""
    if ids is None:
        small = np.ones((1, padding.width(1)), np.int32)
        large = np.ones((2, padding.width(padding.multiple + 1)), np.int32)
        ids = Tensor((small, large))
    scores = _Lowering(padding, recurrence).layer(model, _Value(op("TRANSPOSE", ids, [1, 0]))).data
    require_one_row(scores.shape)
    return Subgraph([ids], [graph.concatenate([1.0 - scores, scores]) if scores.shape[1] == 1 else scores])


def _real(ids: Tensor) -> Tensor:
    """1.0 where an id is not padding, on a new last axis."""
    return op("GATHER", [[0.0], [1.0]], op("MINIMUM", ids, [1]))


def _sliding(x: Tensor, size: int, stride: int, dilation: int = 1) -> list[Tensor]:
    """For each place in a window, the steps of x that fall on it as the window slides."""
    span = (size - 1) * dilation
    return [x[offset : offset - span or None : stride] for offset in range(0, span + 1, dilation)]


def _padded_for(layer: Any, x: Tensor, span: int) -> Tensor:
    if layer.padding == "causal":
        return graph.pad_steps(x, span - 1, 0)
    if layer.padding == "same":
        extra = max(span - (x.shape[0] - 1) % layer.strides[0] - 1, 0)
        return graph.pad_steps(x, extra // 2, extra - extra // 2)
    return x


@dataclass(frozen=True)
class _Lowering:
    """A method for each class of layer, by the class's name."""

    padding: Padding
    recurrence: Recurrence

    def layer(self, layer: Any, value: Any) -> _Value:
        name = type(layer).__name__
        require_supported(name, layer.get_config() if name in SUPPORTED_LAYERS else {})
        result = getattr(self, name)(layer, value)
        # Which layers pass a mask on differs between releases of Keras, so ask the layer.
        return result if layer.supports_masking or isinstance(layer, keras.Model) else _Value(result.data)

    def Sequential(self, model: Any, value: _Value) -> _Value:
        return reduce(lambda value, layer: self.layer(layer, value), model.layers, value)

    def Functional(self, model: Any, value: _Value) -> _Value:
        require_one_each(model.inputs, model.outputs)
        values = {id(model.inputs[0]): value}

        def evaluate(tensor: Any) -> _Value:
            if id(tensor) not in values:
                layer, call, _ = tensor._keras_history
                arguments = layer._inbound_nodes[call].arguments
                if len(arguments.args) > 1 or arguments.kwargs.get("initial_state") is not None:
                    raise unsupported(f"{type(layer).__name__} with more than one argument")
                values[id(tensor)] = self.layer(layer, keras.tree.map_structure(evaluate, arguments.args[0]))
            return values[id(tensor)]

        return evaluate(model.outputs[0])

    def _unchanged(self, layer: Any, value: _Value) -> _Value:
        return value

    InputLayer = Identity = Dropout = SpatialDropout1D = GaussianNoise = GaussianDropout = _unchanged
    AlphaDropout = ActivityRegularization = _unchanged

    def Windowed(self, layer: Any, ids: _Value) -> _Value:
        windows = _sliding(ids.data, layer.size, layer.size)
        return _Value(self.layer(layer.encoder, _Value(graph.stack(windows))).data, _real(windows[0]))

    def Neighbours(self, layer: Any, value: _Value) -> _Value:
        own = value.masked()
        before, _, after = _sliding(graph.pad_steps(own, 1, 1), 3, 1)
        return replace(value, data=graph.concatenate([before, own, after]))

    def Embedding(self, layer: Any, ids: _Value) -> _Value:
        table = graph.constant(layer.get_weights()[0], quantizable=True)
        look_up = partial(op, "GATHER", table)
        # Plain ops read one step at a time, and a format's own recurrent node reads them all at once.
        vectors = each_step(look_up, ids.data) if self.recurrence is as_plain_ops else look_up(ids.data)
        return _Value(vectors, each_step(_real, ids.data) if layer.mask_zero else None)

    def Dense(self, layer: Any, value: _Value) -> _Value:
        return value.map(lambda x: activate(layer.activation, dense(x, *layer.get_weights())))

    def TimeDistributed(self, layer: Any, value: _Value) -> _Value:
        return self.layer(layer.layer, value)

    def Activation(self, layer: Any, value: _Value) -> _Value:
        return value.map(lambda x: activate(layer.activation, x))

    def Softmax(self, layer: Any, value: _Value) -> _Value:
        if len(value.data.shape) != 2:
            raise unsupported("Softmax over a sequence")
        return value.map(lambda x: activate(keras.activations.softmax, x))

    def ReLU(self, layer: Any, value: _Value) -> _Value:
        return value.map(lambda x: op("MAXIMUM", x, x * [float(layer.negative_slope)]))

    LeakyReLU = ReLU

    def BatchNormalization(self, layer: Any, value: _Value) -> _Value:
        if layer.axis not in (-1, layer.input_spec.ndim - 1):
            raise unsupported("BatchNormalization on another axis than the last")
        scale = np.asarray(layer.gamma if layer.scale else 1) / np.sqrt(
            layer.moving_variance.numpy() + layer.epsilon
        )
        shift = np.asarray(layer.beta if layer.center else 0) - layer.moving_mean.numpy() * scale
        return value.map(lambda x: x * scale + shift)

    def LSTM(self, layer: Any, value: _Value) -> _Value:
        output = self.recurrence(
            Pass(layer, self._fixed(layer, value), value.mask, self.padding.pad == "pre")
        )
        if not layer.return_sequences:
            return _Value(output)
        if layer.zero_output_for_mask and value.mask:
            output = each_step(Tensor.__mul__, output, value.mask)
        return _Value(self._reversed(output) if layer.go_backwards else output, value.mask)

    GRU = SimpleRNN = LSTM

    def Bidirectional(self, layer: Any, value: _Value) -> _Value:
        forward, backward = (self.LSTM(half, value) for half in (layer.forward_layer, layer.backward_layer))
        if layer.return_sequences:
            backward = replace(backward, data=self._reversed(backward.data))
        merges = {"concat": self.Concatenate, "sum": self.Add, "ave": self.Average, "mul": self.Multiply}
        return merges[layer.merge_mode](layer, [forward, backward])

    def Concatenate(self, layer: Any, values: list[_Value]) -> _Value:
        if getattr(layer, "axis", -1) not in (-1, len(values[0].data.shape) - 1):
            raise unsupported("Concatenate on another axis than the last")
        return self._merged(lambda *xs: graph.concatenate(xs), values)

    def Add(self, layer: Any, values: list[_Value]) -> _Value:
        return self._merged(lambda *xs: reduce(Tensor.__add__, xs), values)

    def Multiply(self, layer: Any, values: list[_Value]) -> _Value:
        return self._merged(lambda *xs: reduce(Tensor.__mul__, xs), values)

    def Average(self, layer: Any, values: list[_Value]) -> _Value:
        return self.Add(layer, values).map(lambda x: x * [1 / len(values)])

    def Conv1D(self, layer: Any, value: _Value) -> _Value:
        (size,), (stride,), (dilation,) = layer.kernel_size, layer.strides, layer.dilation_rate
        x = _padded_for(layer, self._fixed(layer, value), (size - 1) * dilation + 1)
        kernel, *bias = layer.get_weights()
        patches = graph.concatenate(_sliding(x, size, stride, dilation))
        return _Value(activate(layer.activation, dense(patches, kernel.reshape(-1, layer.filters), *bias)))

    def MaxPooling1D(self, layer: Any, value: _Value) -> _Value:
        x, ones = self._pooled(layer, value)
        return _Value(
            graph.max_steps(graph.stack([a + (b - 1.0) * 1e30 for a, b in zip(x, ones, strict=True)]))
        )

    def AveragePooling1D(self, layer: Any, value: _Value) -> _Value:
        x, ones = self._pooled(layer, value)
        return _Value(graph.sum_steps(graph.stack(x)) / graph.sum_steps(graph.stack(ones)))

    def GlobalMaxPooling1D(self, layer: Any, value: _Value) -> _Value:
        return self._kept(layer, graph.max_steps(self._fixed(layer, value)))

    def GlobalAveragePooling1D(self, layer: Any, value: _Value) -> _Value:
        if value.mask is None:
            x = self._fixed(layer, value)
            return self._kept(layer, graph.sum_steps(x) * [1 / x.shape[0]])
        count = op("MAXIMUM", graph.sum_steps(value.mask), [1.0])  # Keras gives NaN for an empty text
        return self._kept(layer, graph.sum_steps(value.masked()) / count)

    def SumPooling(self, layer: Any, value: _Value) -> _Value:
        return _Value(graph.sum_steps(value.masked()))

    def AttentionPooling(self, layer: Any, value: _Value) -> _Value:
        attention = replace(value, data=op("LOGISTIC", dense(value.data, *layer.get_weights()))).masked()
        mean = graph.sum_steps(value.data * attention) / (graph.sum_steps(attention) + layer.EPSILON)
        return _Value(graph.concatenate([mean, graph.max_steps(value.map(lambda x: x + 1.0).masked()) - 1.0]))

    def Flatten(self, layer: Any, value: _Value) -> _Value:
        if len(value.data.shape) == 2:
            return value
        steps, _, features = self._fixed(layer, value).shape
        return _Value(op("RESHAPE", op("TRANSPOSE", value.data, [1, 0, 2]), [-1, steps * features]))

    def _fixed(self, layer: Any, value: _Value) -> Tensor:
        if value.data.shape[0] < 0:
            raise SentimentError(f"{type(layer).__name__} needs texts of one length: give --max-length")
        return value.data

    def _pooled(self, layer: Any, value: _Value) -> tuple[list[Tensor], list[Tensor]]:
        """The places of a pooling window, and for each whether it is inside the sequence."""
        x, size = self._fixed(layer, value), layer.pool_size[0]
        ones = graph.constant(np.ones((x.shape[0],) + (1,) * (len(x.shape) - 1)))
        places, inside = (_sliding(_padded_for(layer, y, size), size, layer.strides[0]) for y in (x, ones))
        return places, inside

    def _kept(self, layer: Any, pooled: Tensor) -> _Value:
        return _Value(graph.stack([pooled]) if layer.keepdims else pooled)

    def _merged(self, merge: Callable[..., Tensor], values: list[_Value]) -> _Value:
        mask = values[0].mask if all(value.mask for value in values) else None
        return _Value(each_step(merge, *(value.data for value in values)), mask)

    def _reversed(self, x: Tensor) -> Tensor:
        return graph.stack(x.parts[::-1]) if x.parts else x[::-1]


SUPPORTED_LAYERS = frozenset(name for name in vars(_Lowering) if name[0].isupper())
PASSIVE_LAYERS = frozenset(name for name in SUPPORTED_LAYERS if vars(_Lowering)[name] is _Lowering._unchanged)
RECURRENT_LAYERS = "LSTM", "GRU", "SimpleRNN"
_WRAPPABLE = {"Bidirectional": RECURRENT_LAYERS, "TimeDistributed": ("Dense", "Activation", *PASSIVE_LAYERS)}
# Whichever layer has one of these settings must have it at one of these values.
_ALLOWED_SETTINGS: dict[str, tuple[Any, ...]] = {
    "data_format": ("channels_last", None),
    "groups": (1,),
    "max_value": (None,),
    "merge_mode": ("concat", "sum", "ave", "mul"),
    "return_state": (False,),
    "stateful": (False,),
    "threshold": (0,),
    "time_major": (False,),
}


def require_supported(kind: str, settings: Mapping[str, Any]) -> None:
    """`settings` are a layer's config, from Keras or from a file."""
    if kind not in SUPPORTED_LAYERS:
        raise unsupported(kind)
    for key, allowed in _ALLOWED_SETTINGS.items():
        if key in settings and plain(settings[key]) not in allowed:
            raise unsupported(f"{kind} with {key}={plain(settings[key])!r}")
    for inner in filter(None, map(settings.get, ("layer", "backward_layer"))):
        if inner["class_name"] not in _WRAPPABLE.get(kind, ()):
            raise unsupported(f"{kind}({inner['class_name']})")
        require_supported(inner["class_name"], inner["config"])


def require_one_each(inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
    if len(inputs) != 1 or len(outputs) != 1:
        raise SentimentError("only a model with one input and one output can be exported")


def require_one_row(shape: Sequence[Any]) -> None:
    if len(shape) != 2:
        raise SentimentError(
            "the model gives a score for each token: it must end in one row of scores a text"
        )


def unsupported(layer: str) -> SentimentError:
    return SentimentError(f"the layer {layer} cannot be exported: see the list in docs/guides/your-model.md")


def plain(value: Any) -> Any:
    """A number, a word or a list of them, out of a config's wrappers for tuples and NumPy's numbers."""
    if isinstance(value, dict):
        inner = value.get("config") or value
        return plain(inner if isinstance(inner, list) else inner.get("items") or inner["value"])
    return list(map(plain, value)) if isinstance(value, list) else value
