"""A pool of TFLite interpreters, for LiteRT and for its forerunner tflite-runtime."""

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
        self._of_width: dict[int, list[_Slot]] = {}  # each width's own interpreter, while it is idle
        self._resizing: list[_Slot] = []  # the idle ones for any shape
        try:
            self._new().allocate_tensors()
        except (ValueError, RuntimeError) as error:
            raise SentimentError(f"the interpreter cannot load {path} ({error}): export it again") from error

    def prepare(self, ids: NDArray[np.int32]) -> Callable[[], NDArray[np.float32]]:
        idle = self._choose_pool(*ids.shape)
        try:
            slot = idle.pop()
        except IndexError:
            slot = _Slot(self._new())
        slot.set(ids)
        return partial(slot.run, idle)

    def _choose_pool(self, batch: int, width: int) -> list[_Slot]:
        if batch > 1 or width > MAX_KEPT_WIDTH:
            return self._resizing
        if width not in self._of_width:
            return self._of_width.setdefault(width, [])
        # While a width's own interpreter is busy, use a resizing one, so that threads do not multiply them.
        return self._of_width[width] or self._resizing


def load_litert(content: bytes, path: Path) -> Interpreters:
    from ai_edge_litert.interpreter import Interpreter

    return Interpreters(Interpreter, content, path)


def load_tflite_runtime(content: bytes, path: Path) -> Interpreters:
    """Its release 2.14 is the last TFLite interpreter that was built for 32-bit ARM."""
    if not np.__version__.startswith("1."):  # it would import, and fail only when it is used
        raise ImportError(f"it needs 'numpy<2', not NumPy {np.__version__}")
    from tflite_runtime.interpreter import Interpreter

    return Interpreters(Interpreter, content, path)
