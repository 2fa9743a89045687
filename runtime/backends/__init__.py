"""The interpreters that can run an exported file, and the choice among them."""

import os
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from runtime import modelfile
from runtime.errors import SentimentError, install_hint

# Since 1.29, ONNX Runtime reports to Microsoft unless this is set before it is imported, by export too.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

Run = Callable[[], NDArray[np.float32]]


class Backend(Protocol):
    """One loaded graph. It is safe to call from many threads at once, and after a fork."""

    members: dict[str, str]

    def prepare(self, ids: NDArray[np.int32]) -> Run:
        """Set up for [batch, length] ids. Call the result once, for the [batch, classes] scores."""


class _Entry(NamedTuple):
    format: str
    package: str  # what must be installed
    extra: str  # what installs it
    loader: str  # `module.name` in this package, which takes the file's content and path


BACKENDS = {  # fastest first
    "litert": _Entry("TFLite", "ai_edge_litert", "litert", "interpreters.load_litert"),
    "tflite-runtime": _Entry(
        "TFLite", "tflite_runtime", "tflite-runtime", "interpreters.load_tflite_runtime"
    ),
    "onnxruntime": _Entry("ONNX", "onnxruntime", "onnx", "onnxruntime.Session"),
    "numpy": _Entry("TFLite", "numpy", "", "numpy.Graph"),
}


def _suitable(content: bytes) -> list[str]:
    format_ = "TFLite" if modelfile.is_tflite(content) else "ONNX"
    return [name for name, entry in BACKENDS.items() if entry.format == format_]


def installed(content: bytes) -> list[str]:
    """The backends here that can run this file, fastest first."""
    return [name for name in _suitable(content) if find_spec(BACKENDS[name].package)]


def load(content: bytes, path: Path, name: str | None) -> tuple[str, Backend]:
    """Open a file on the named backend, or else on the fastest one that works."""
    suitable = _suitable(content)
    if name is None:
        *preferred, name = installed(content) or suitable
        for candidate in preferred:
            try:
                return load(content, path, candidate)
            except _BrokenBackend as error:
                import warnings

                warnings.warn(f"{error}. Using a slower backend.", stacklevel=3)
    if name not in suitable:
        raise SentimentError(f"backend {name!r} cannot run {path}: choose {' or '.join(suitable)}")
    entry = BACKENDS[name]
    if not find_spec(entry.package):
        raise SentimentError(f"{name} needs the '{entry.extra}' extra: {install_hint(entry.extra)}")
    module, loader = entry.loader.split(".")
    try:
        return name, getattr(import_module(f"{__name__}.{module}"), loader)(content, path)
    except ImportError as error:
        raise _BrokenBackend(
            f"{name} is installed but broken ({error}): {install_hint(entry.extra)}"
        ) from error


class _BrokenBackend(SentimentError):
    pass
