"""Write a graph as a TFLite flatbuffer, with its weights quantized.

Quantized weights sit behind DEQUANTIZE and the arithmetic stays float. That form loads in tflite-runtime
2.14 and runs there on XNNPACK, needs no calibration data, and keeps a score independent of its batch.
"""

from collections.abc import Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from export.graph import Node, Subgraph, Tensor
from runtime.backends.ops import OPS, Array

# Small or narrow weights would save little space, and each of their values matters more.
_MIN_QUANTIZED_SIZE = 4096
_MIN_QUANTIZED_WIDTH = 8

# The oldest version of each op that has the features we use; 1 if not listed.
_VERSIONS = {("FULLY_CONNECTED", "float32"): 5, ("GATHER", "int8"): 2}
_VERSIONS |= {("DEQUANTIZE", "int8"): 2, ("DEQUANTIZE", "float16"): 3}


def serialize(graph: Subgraph, quantize: str = "none", metadata: bytes = b"") -> bytes:
    model = _Model(quantize)
    main = model.subgraphs[model.add(graph)]
    main.tensors[main.inputs[0]].name, main.tensors[main.outputs[0]].name = "ids", "scores"
    entries = [schema.MetadataT(name="TFLITE_METADATA", buffer=model.buffer(metadata))] if metadata else None
    root = schema.ModelT(
        version=3,
        description="edge-sentiment",
        subgraphs=model.subgraphs,
        operatorCodes=[_operator_code(*key) for key in model.codes],
        buffers=[_AlignedBuffer(data) for data in model.buffers],
        metadata=entries,
    )
    builder = flatbuffers.Builder()
    builder.Finish(root.Pack(builder), b"TFL3")
    return bytes(builder.Output())


class _AlignedBuffer:
    """The schema asks for 16-byte alignment, which its generated Python code does not give."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    def Pack(self, builder: flatbuffers.Builder) -> int:
        builder.Prep(16, len(self.data))
        return schema.BufferT(data=np.frombuffer(self.data, np.uint8) if self.data else None).Pack(builder)


def _operator_code(name: str, version: int) -> schema.OperatorCodeT:
    code = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
    custom = name if code == schema.BuiltinOperator.CUSTOM else None  # only on the way to ONNX
    return schema.OperatorCodeT(
        deprecatedBuiltinCode=code, builtinCode=code, version=version, customCode=custom
    )


class _Model:
    """What the subgraphs share."""

    def __init__(self, quantize: str) -> None:
        self.quantize = quantize
        self.subgraphs: list[Any] = []
        self.codes: dict[tuple[str, int], int] = {}
        self.buffers = {b"": 0}

    def buffer(self, data: bytes) -> int:
        return self.buffers.setdefault(data, len(self.buffers))

    def add(self, graph: Subgraph) -> int:
        index, writer = len(self.subgraphs), _SubgraphWriter(self)
        self.subgraphs.append(None)
        self.subgraphs[index] = writer.write(graph)
        return index


class _SubgraphWriter:
    def __init__(self, model: _Model) -> None:
        self._model = model
        self._tensors: list[Any] = []
        self._dtypes: list[str] = []
        self._operators: list[Any] = []
        self._indices: dict[Tensor, int] = {}
        self._constants: dict[tuple[Any, ...], int] = {}
        self._dequantized: dict[int, int] = {}
        self._int8_rows: dict[Tensor, int] = {}

    def write(self, graph: Subgraph) -> schema.SubGraphT:
        inputs = [self._index(tensor) for tensor in graph.inputs]
        for node in graph.nodes():
            self._node(node)
        outputs = [self._index(tensor) for tensor in graph.outputs]
        return schema.SubGraphT(
            tensors=self._tensors, operators=self._operators, inputs=inputs, outputs=outputs
        )

    def _node(self, node: Node) -> None:
        first = node.inputs[0]
        if node.name == "GATHER" and self._model.quantize == "int8" and self._is_quantized(first):
            # Dequantize only the rows that the text uses, so that the table stays small in memory too.
            table, scale = _int8(first.examples[0])
            rows = self._tensor(node.outputs[0], "int8", scale=scale)
            self._operator("GATHER", [self._constant(table, scale), self._index(node.inputs[1])], [rows])
            self._int8_rows[node.outputs[0]] = rows
            return
        outputs = [self._index(tensor) for tensor in node.outputs]
        options = node.options
        if node.subgraphs:
            condition, body = map(self._model.add, node.subgraphs)
            options = {"condSubgraphIndex": condition, "bodySubgraphIndex": body}
        self._operator(node.name, [self._index(tensor) for tensor in node.inputs], outputs, **options)

    def _operator(self, name: str, inputs: Sequence[int], outputs: Sequence[int], **options: Any) -> None:
        codes = self._model.codes
        code = codes.setdefault((name, _VERSIONS.get((name, self._dtypes[inputs[0]]), 1)), len(codes))
        operator = schema.OperatorT(opcodeIndex=code, inputs=inputs, outputs=outputs)
        if table := OPS[name].options if name in OPS else {"WHILE": "While"}.get(name):
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{table}Options")
            operator.builtinOptions = getattr(schema, f"{table}OptionsT")(**options)
        self._operators.append(operator)

    def _is_quantized(self, tensor: Tensor) -> bool:
        if not tensor.quantizable or self._model.quantize == "none":
            return False
        return worth_quantizing(tensor.shape)

    def _index(self, tensor: Tensor) -> int:
        if tensor in self._int8_rows:
            # Anew for each reader, so that a long text's vectors wait for the next one as int8.
            floats = self._tensor(tensor, "float32")
            self._operator("DEQUANTIZE", [self._int8_rows[tensor]], [floats])
            return floats
        if tensor not in self._indices:
            if self._is_quantized(tensor):
                self._indices[tensor] = self._quantized_weights(tensor)
            elif tensor.constant:
                self._indices[tensor] = self._constant(tensor.examples[0])
            else:
                self._indices[tensor] = self._tensor(tensor, tensor.examples[0].dtype.name)
        return self._indices[tensor]

    def _quantized_weights(self, tensor: Tensor) -> int:
        weights = tensor.examples[0]
        if self._model.quantize == "int8":
            stored = self._constant(*_int8(weights))
        else:
            stored = self._constant(weights.astype(np.float16))
        if stored not in self._dequantized:
            self._dequantized[stored] = self._tensor(tensor, "float32")
            self._operator("DEQUANTIZE", [stored], [self._dequantized[stored]])
        return self._dequantized[stored]

    def _constant(self, array: Array, scale: float | None = None) -> int:
        buffer = self._model.buffer(array.tobytes())
        key = buffer, array.shape, array.dtype, scale
        if key not in self._constants:
            self._constants[key] = self._tensor(Tensor((array, array)), array.dtype.name, buffer, scale)
        return self._constants[key]

    def _tensor(self, like: Tensor, dtype: str, buffer: int = 0, scale: float | None = None) -> int:
        index = len(self._tensors)
        self._dtypes.append(dtype)
        self._tensors.append(
            schema.TensorT(
                name=f"t{index}",
                shape=list(like.examples[0].shape),
                shapeSignature=like.shape if -1 in like.shape else None,
                type=getattr(schema.TensorType, dtype.upper()),
                buffer=buffer,
                quantization=scale and schema.QuantizationParametersT(scale=[scale], zeroPoint=[0]),
            )
        )
        return index


def worth_quantizing(shape: Sequence[int]) -> bool:
    return np.prod(shape).item() >= _MIN_QUANTIZED_SIZE and min(shape[-2:]) >= _MIN_QUANTIZED_WIDTH


def _int8(weights: Array) -> tuple[Array, float]:
    scale = float(np.abs(weights).max()) / 127 or 1.0
    return np.round(weights / scale).astype(np.int8), scale
