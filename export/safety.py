"""Load a `.keras` file without running code from it."""

import json
import warnings
import zipfile
from pathlib import Path
from typing import Any

import keras

from export.lowering import SUPPORTED_LAYERS, unsupported
from runtime.errors import SentimentError

_SETTINGS = ("keras.initializers", "keras.regularizers", "keras.constraints")
_PLAIN = ("DTypePolicy", "__keras_tensor__", "__tuple__", "__slice__", "NotEqual", "GetItem")


def refuse_code(config: Any) -> None:
    """Keras imports whatever a config names, so allow only what export can use anyway."""
    if isinstance(config, dict):
        name, module = config.get("class_name"), config.get("module") or "keras"
        if name == "function":
            if config["config"] != "edge_sentiment>keras2_hard_sigmoid":
                raise unsupported(f"with the function {config['config']}")
        elif name and not (name in SUPPORTED_LAYERS or name in _PLAIN or module in _SETTINGS):
            raise unsupported(name)
        elif module.split(".")[0] != "keras" and module != "export.layers":
            raise unsupported(f"{module}.{name}")
        config = [value for key, value in config.items() if key != "compile_config"]
    if isinstance(config, list):
        for value in config:
            refuse_code(value)


def load_keras(path: Path) -> Any:
    try:
        with zipfile.ZipFile(path) as archive:
            refuse_code(json.loads(archive.read("config.json")))
        with warnings.catch_warnings(action="ignore"):
            return keras.saving.load_model(path, compile=False, safe_mode=True)
    except SentimentError:
        raise
    except Exception as error:  # Keras, h5py and zipfile share no base class
        raise SentimentError(f"Keras cannot load {path} ({error}): copy or save it again") from error
