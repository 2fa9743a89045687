"""A pool of TFLite interpreters, for LiteRT and for its forerunner tflite-runtime."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runtime import modelfile
from runtime.backends.batching import MAX_KEPT_WIDTH
from runtime.errors import SentimentError


class _Slot:
    """An interpreter and the input shape that it is ready for."""

    def __init__(self, interpreter: Any) -> None:
        self.interpreter = interpreter
        self._input = interpreter.get_input_details()[0]["index"]
        self._output = interpreter.get_output_details()[0]["index"]
        self._shape: tuple[int, ...] = ()

    def set(self, ids: NDArray[np.int32]) -> None:
        if ids.shape != self._shape:
            self.interpreter.resize_tensor_input(self._input, ids.shape)
            self.interpreter.allocate_tensors()
            self._shape = ids.shape
        self.interpreter.set_tensor(self._input, ids)

    def run(self, idle: list["_Slot"]) -> NDArray[np.float32]:
        self.interpreter.invoke()
        scores = self.interpreter.get_tensor(self._output)
        idle.append(self)
        return scores


class Interpreters:
    """A caller takes an idle interpreter and puts it back. There is no lock for a fork to inherit."""

    def __init__(self, interpreter_class: type, content: bytes, path: Path) -> None:
        self.members = modelfile.zip_members(content, path)
        self._new = partial(interpreter_class, model_content=content, num_threads=1)
        self._idle: defaultdict[int, list[_Slot]] = defaultdict(list)
        try:
            self._new().allocate_tensors()
        except (ValueError, RuntimeError) as error:
            raise SentimentError(f"the interpreter cannot load {path} ({error}): export it again") from error

    def prepare(self, ids: NDArray[np.int32]) -> Callable[[], NDArray[np.float32]]:
        batch, width = ids.shape
        kept = width if batch == 1 and width <= MAX_KEPT_WIDTH else 0
        # While a width's own interpreter is busy, use a resizing one, so that threads do not multiply them.
        idle = self._idle[0 if self._idle.get(kept) == [] else kept]
        try:
            slot = idle.pop()
        except IndexError:
            slot = _Slot(self._new())
        slot.set(ids)
        return partial(slot.run, idle)
