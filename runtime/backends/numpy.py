"""Runs our TFLite files with NumPy alone, for devices that have no interpreter."""

import inspect
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import tflite
from numpy.typing import NDArray

from runtime import modelfile
from runtime.backends.ops import OPS, Array
from runtime.errors import SentimentError

_DTYPES = {getattr(tflite.TensorType, name.upper()): name for name in ("float32", "float16", "int32", "int8")}


class _Program:
    """One subgraph, as a list of NumPy calls over numbered values."""

    def __init__(self, model: Any, index: int) -> None:
        graph = model.Subgraphs(index)
        self._inputs, self._outputs = graph.InputsAsNumpy().tolist(), graph.OutputsAsNumpy().tolist()
        self._constants = [_constant(model, graph.Tensors(i)) for i in range(graph.TensorsLength())]
        steps = []
        for operator in map(graph.Operators, range(graph.OperatorsLength())):
            inputs, outputs = operator.InputsAsNumpy().tolist(), operator.OutputsAsNumpy().tolist()
            function = _function(model, graph, operator)
            if len(inputs) == 1 and self._constants[inputs[0]] is not None:  # weights to dequantize, once
                self._constants[outputs[0]] = function(self._constants[inputs[0]])
            else:
                steps.append((function, inputs, outputs))
        # Each step also frees the values that it is the last to read, or a long text would hold them all.
        last_use = {i: place for place, (_, inputs, _) in enumerate(steps) for i in inputs}
        self._steps = []
        for place, (function, inputs, outputs) in enumerate(steps):
            spent = [i for i in inputs if last_use[i] == place and i not in self._outputs]
            # `itemgetter` gives a sequence for several places, or for a slice.
            read = itemgetter(*inputs) if len(inputs) > 1 else itemgetter(slice(inputs[0], inputs[0] + 1))
            self._steps.append((function, read, outputs, spent))

    def __call__(self, *arguments: Array) -> list[Array]:
        values: list[Any] = self._constants.copy()
        for i, argument in zip(self._inputs, arguments, strict=False):  # a MediaPipe file has unread inputs
            values[i] = argument
        for function, read, outputs, spent in self._steps:
            result = function(*read(values))
            if type(result) is list:
                for i in reversed(outputs):
                    values[i] = result.pop()
            else:
                values[outputs[0]] = result
            for i in spent:
                values[i] = None
        return [values[i] for i in self._outputs]


def _constant(model: Any, tensor: Any) -> Array | None:
    buffer = model.Buffers(tensor.Buffer())
    if not buffer.DataLength():
        return None
    shape = [tensor.Shape(axis) for axis in range(tensor.ShapeLength())]
    return buffer.DataAsNumpy().view(_DTYPES[tensor.Type()]).reshape(shape)


def _function(model: Any, graph: Any, operator: Any) -> Callable[..., Any]:
    name = tflite.opcode2name(model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())
    if name == "WHILE":
        loop = _options(operator, "While")
        return partial(
            _while, _Program(model, loop.CondSubgraphIndex()), _Program(model, loop.BodySubgraphIndex())
        )
    op = OPS[name]
    if name == "DEQUANTIZE" and (quantization := graph.Tensors(operator.Inputs(0)).Quantization()):
        return partial(op.run, scale=quantization.Scale(0))
    if not inspect.isfunction(op.run) or not (fields := inspect.getfullargspec(op.run).kwonlyargs):
        return op.run
    options = _options(operator, op.options)
    return partial(op.run, **{field: getattr(options, field[0].upper() + field[1:])() for field in fields})


def _options(operator: Any, table: str) -> Any:
    options, stored = getattr(tflite, f"{table}Options")(), operator.BuiltinOptions()
    options.Init(stored.Bytes, stored.Pos)
    return options


def _while(condition: _Program, body: _Program, *initial: Array) -> list[Array]:
    state = list(initial)
    while condition(*state)[0]:
        state = body(*state)
    return state


class Graph:
    def __init__(self, content: bytes, path: Path) -> None:
        self.members = modelfile.zip_members(content, path)
        try:
            self._main = _Program(tflite.Model.GetRootAs(content), 0)
        except KeyError as error:
            raise SentimentError(f"{path} uses the op or type {error}: upgrade edge-sentiment") from error
        except Exception as error:  # the schema's reader has no error of its own
            raise SentimentError(f"{path} holds no valid graph ({error}): export it again") from error

    def prepare(self, ids: NDArray[np.int32]) -> Callable[[], NDArray[np.float32]]:
        return lambda: self._main(ids)[0]
