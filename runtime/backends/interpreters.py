"""A pool of TFLite interpreters, for LiteRT and for its forerunner tflite-runtime."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runtime import modelfile
from runtime.errors import SentimentError

# Resizing an interpreter costs as much as a short text, so each shape of one short text keeps its own.
MAX_KEPT_WIDTH = 1024


class _Slot:
    """An interpreter and the input shape that it is ready for."""

    def __init__(self, interpreter: Any) -> None:
        self.interpreter = interpreter
        self.input = interpreter.get_input_details()[0]["index"]
        self.output = interpreter.get_output_details()[0]["index"]
        self.shape: tuple[int, ...] = ()

    def run(self, ids: NDArray[np.int32]) -> NDArray[np.float32]:
        interpreter = self.interpreter
        if ids.shape != self.shape:
            interpreter.resize_tensor_input(self.input, ids.shape)
            interpreter.allocate_tensors()
            self.shape = ids.shape
        interpreter.set_tensor(self.input, ids)
        interpreter.invoke()
        return interpreter.get_tensor(self.output)


class Interpreters:
    """A caller takes an idle interpreter and puts it back. There is no lock for a fork to inherit."""

    def __init__(self, interpreter_class: type, content: bytes, path: Path) -> None:
        self.members = modelfile.zip_members(content, path)
        self._class, self._content = interpreter_class, content
        self._idle: defaultdict[int, list[_Slot]] = defaultdict(list)
        try:
            self._new().interpreter.allocate_tensors()
        except (ValueError, RuntimeError) as error:
            raise SentimentError(f"the interpreter cannot load {path} ({error}): export it again") from error

    def run(self, ids: NDArray[np.int32]) -> NDArray[np.float32]:
        batch, width = ids.shape
        idle = self._idle[width if batch == 1 and width <= MAX_KEPT_WIDTH else 0]
        try:
            slot = idle.pop()
        except IndexError:
            slot = self._new()
        scores = slot.run(ids)
        idle.append(slot)
        return scores

    def _new(self) -> _Slot:
        return _Slot(self._class(model_content=self._content, num_threads=1))
