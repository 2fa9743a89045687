"""The lowered graph in ONNX. tf2onnx translates it, and each recurrence becomes ONNX's own fast node."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import tf2onnx
from onnxruntime import quantization

from export import graph
from export.formats import flatbuffer
from export.graph import Node, Tensor, name_of
from export.graph.lowering import lower
from export.graph.recurrence import Pass
from runtime.errors import SentimentError
from runtime.text.padding import Padding

OPSET = 17
_MIN_INTEGER_DENSE = 8_192  # weights
_PLACEHOLDER = "Recurrence"
# For each Keras class: the ONNX node, and which of Keras's gates stands at each place of ONNX's order.
_CELLS = {"LSTM": ("LSTM", [0, 3, 1, 2]), "GRU": ("GRU", [0, 1, 2]), "SimpleRNN": ("RNN", [0])}
_ACTIVATIONS: dict[str, tuple[Any, ...]] = {  # name, then alpha and beta where it takes them
    "tanh": ("Tanh",),
    "sigmoid": ("Sigmoid",),
    "relu": ("Relu",),
    "linear": ("Affine", 1.0, 0.0),
    "hard_sigmoid": ("HardSigmoid", 1 / 6, 0.5),
    "keras2_hard_sigmoid": ("HardSigmoid", 0.2, 0.5),
}


def translate(model: Any, padding: Padding) -> onnx.ModelProto:
    recurrences = _Recurrences()
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder, "edge-sentiment.tflite")
        path.write_bytes(flatbuffer.serialize(lower(model, padding, recurrences.placeholder)))
        handlers: dict[str, Any] = {f"TFL_{_PLACEHOLDER}": (recurrences.expand, [])}
        result, _ = tf2onnx.convert.from_tflite(str(path), opset=OPSET, custom_op_handlers=handlers)
    result.graph.ClearField("doc_string")
    for tensor in (*result.graph.input, *result.graph.output):
        for dimension, name in zip(tensor.type.tensor_type.shape.dim, ("batch", "length"), strict=True):
            if dimension.dim_param:
                dimension.dim_param = name
    return result


def quantize(model: onnx.ModelProto) -> onnx.ModelProto:
    """Embeddings and large LSTMs in int8. Integer arithmetic would only slow a small LSTM down."""
    shapes = {weights.name: weights.dims for weights in model.graph.initializer}
    weights_at = {"Gather": 0, "LSTM": 1, "MatMul": 1}
    chosen = [
        node.name
        for node in model.graph.node
        if node.op_type in weights_at
        and flatbuffer.worth_quantizing(shapes.get(node.input[weights_at[node.op_type]], [0]))
    ]
    # Integer arithmetic makes a score depend on its batch, which a small dense layer's bytes don't pay for.
    small = {
        node.name
        for node in model.graph.node
        if node.op_type == "MatMul" and np.prod(shapes.get(node.input[1], [0])) < _MIN_INTEGER_DENSE
    }
    chosen = [name for name in chosen if name not in small]
    if not chosen:
        return model
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(model, source)
        # With a bit less range, products cannot saturate on x86 processors that lack VNNI.
        options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
        quantization.quantize_dynamic(
            source,
            target,
            list(weights_at),
            reduce_range=True,
            nodes_to_quantize=chosen,
            extra_options=options,
        )
        result = onnx.load(target)
    result.graph.ClearField("value_info")
    return result


class _Recurrences:
    """Stands a placeholder op in for each recurrence, and expands it when tf2onnx meets it."""

    def __init__(self) -> None:
        self._cells: list[tuple[str, list[np.ndarray], dict[str, Any]]] = []

    def placeholder(self, run: Pass) -> Tensor:
        layer, mask = run.layer, run.mask
        # ONNX masks by length, so the real steps must come first.
        flipped = mask is not None and run.padded_first
        backwards = layer.go_backwards != flipped
        inputs = [graph.constant([len(self._cells)]), run.x[::-1] if flipped else run.x]
        self._cells.append(_cell(layer, backwards))
        # Given a length of 0, ONNX Runtime 1.21's RNN returns garbage as its last state.
        lengths = mask and graph.sum_steps(mask)
        node = Node(_PLACEHOLDER, [*inputs, graph.op("MAXIMUM", lengths, 1.0)] if lengths else inputs)
        shapes = [(*x.shape[:-1], layer.units) for x in run.x.examples]
        every, last = node.produce(*([np.zeros(s[skip:], np.float32) for s in shapes] for skip in (0, 1)))
        if lengths:
            present = graph.op("MINIMUM", lengths, 1.0)
            every, last = every * present, last * present
        if not layer.return_sequences:
            return last
        every = every[::-1] if flipped else every
        return every + (1.0 - mask) * last if mask and not backwards else every

    def expand(self, onnx_graph: Any, node: Any, name: str, args: Any) -> None:
        type_, weights, attributes = self._cells[node.inputs[0].get_tensor_value()[0]]
        _, x, *lengths = node.input
        outputs = list(node.output)
        shapes = [onnx_graph.get_shape(output) for output in outputs]
        steps, *_, features = onnx_graph.get_shape(x)
        onnx_graph.remove_node(node.name)

        def add(type_: str, *inputs: Any, **settings: Any) -> list[str]:
            names = [
                value
                if isinstance(value, str)
                else onnx_graph.make_const(tf2onnx.utils.make_name("weights"), np.asarray(value)).output[0]
                for value in inputs
            ]
            return onnx_graph.make_node(type_, names, **settings).output

        if lengths:
            lengths = add("Cast", *add("Reshape", *lengths, [-1]), attr={"to": onnx.TensorProto.INT32})
        rows = add("Reshape", x, [steps, -1, features])  # the node takes one batch axis only
        results = add(type_, *rows, *weights, *lengths, attr=attributes, output_count=2)
        for start, result, output, shape in zip((0, 1), results, outputs, shapes, strict=True):
            leading = add("Slice", *add("Shape", x), [start], [-1])
            target = add("Concat", *leading, shape[-1:], attr={"axis": 0})
            add("Reshape", result, *target, outputs=[output], shapes=[shape], dtypes=[onnx.TensorProto.FLOAT])


def _cell(layer: Any, backwards: bool) -> tuple[str, list[np.ndarray], dict[str, Any]]:
    """The node's type, its inputs W, R and B, and its attributes."""
    type_, order = _CELLS[type(layer).__name__]
    kernel, recurrent, *bias = layer.get_weights()
    biases = np.zeros((2, kernel.shape[1]), np.float32)  # of the input and of the state
    if bias:
        biases[: bias[0].ndim] = bias[0]
    columns = np.arange(kernel.shape[1]).reshape(-1, layer.units)[order].ravel()
    weights = [kernel[:, columns].T[None], recurrent[:, columns].T[None], biases[:, columns].reshape(1, -1)]

    functions = [layer.activation] * (2 if type_ == "LSTM" else 1)
    if type_ != "RNN":
        functions.insert(0, layer.recurrent_activation)
    for name in map(name_of, functions):
        if name not in _ACTIVATIONS:
            raise SentimentError(f"ONNX has no recurrent layer with the activation {name}: export to TFLite")
    activations = [_ACTIVATIONS[name_of(function)] for function in functions]
    attributes = {
        "hidden_size": layer.units,
        "direction": "reverse" if backwards else "forward",
        "activations": [name for name, *_ in activations],
    }
    if parameters := [values for _, *values in activations if values]:
        attributes["activation_alpha"], attributes["activation_beta"] = map(
            list, zip(*parameters, strict=True)
        )
    if type_ == "GRU":
        attributes["linear_before_reset"] = int(layer.reset_after)
    return type_, weights, attributes
