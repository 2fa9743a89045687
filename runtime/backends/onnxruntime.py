"""ONNX Runtime, for ONNX files."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from runtime.errors import SentimentError


class Session:
    def __init__(self, content: bytes, path: Path) -> None:
        onnxruntime.disable_telemetry_events()  # for Windows, and for a program that imported it first
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every shape that it sees
        options.enable_cpu_mem_arena = False  # it would keep all that the longest text needed
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(
                content, options, ["CPUExecutionProvider"], enable_fallback=False
            )
            self.members: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        except Exception as error:  # its errors share no base class
            raise SentimentError(f"ONNX Runtime cannot load {path} ({error}): export it again") from error

    def prepare(self, ids: NDArray[np.int32]) -> Callable[[], NDArray[np.float32]]:
        return lambda: self._session.run(["scores"], {"ids": ids})[0]
