"""Turn a Keras text classifier into one file for devices. TensorFlow loads only when it is needed."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from export.onnx import to_onnx
    from export.tflite import to_tflite
    from export.web import to_web

__all__ = ["to_onnx", "to_tflite", "to_web"]


def __getattr__(name: str) -> Any:
    """Their modules are commands too, which `python -m` must not find imported already."""
    if name not in __all__:
        raise AttributeError(f"module 'export' has no attribute {name!r}")
    return getattr(import_module(f"export.{name.removeprefix('to_')}"), name)
