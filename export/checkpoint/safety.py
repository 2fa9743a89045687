"""Open Keras's files so that they run no code, name no other file and take no more memory than they hold."""

import errno
import json
import math
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import keras

from export.checkpoint import hdf5
from export.graph.lowering import RECURRENT_LAYERS, SUPPORTED_LAYERS, unsupported
from runtime.errors import SentimentError
from runtime.modelfile import check_members

CONFIG, WEIGHTS = "config.json", "model.weights.h5"
MAX_BYTES = 2 * 2**30  # weights with Adam's state are three times the largest file that the runtime loads
_MAX_EXPANSION = 100  # Keras compresses nothing, and weights hardly shrink
_MAX_JSON_BYTES = 128 * 2**20

_SETTINGS = {
    f"keras.{name}": getattr(keras, name) for name in ("initializers", "regularizers", "constraints")
}
_PLAIN = ("DTypePolicy", "__keras_tensor__", "__tuple__", "__slice__", "NotEqual", "GetItem")
_SIZES = ("input_dim", "output_dim", "units", "filters", "kernel_size", "lora_rank")


@contextmanager
def loading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a file into one message, and silence Keras's advice to its author."""
    if path.stat().st_size > MAX_BYTES:
        raise SentimentError(f"{path} is over {MAX_BYTES >> 30} GB, which no device would take")
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (SentimentError, MemoryError):
        raise
    except Exception as error:  # Keras, h5py and zipfile share no base class
        if getattr(error, "errno", None) in (errno.EACCES, errno.ENOSPC):  # the file is not at fault
            raise
        kind = "" if type(error) is ValueError else f"{type(error).__name__}: "
        cause = " ".join(f"{kind}{error}".split())[:300]
        raise SentimentError(f"{path} cannot be loaded ({cause}): copy or save it again") from error


def unzip(path: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        members, allowed = archive.infolist(), min(MAX_BYTES, _MAX_EXPANSION * path.stat().st_size)
        weights = [member for member in members if member.filename == WEIGHTS]
        try:
            check_members(archive, weights, allowed)
            check_members(
                archive, [each for each in members if each.filename != WEIGHTS], min(allowed, _MAX_JSON_BYTES)
            )
        except SentimentError as error:
            raise ValueError(error) from None  # for `loading`, which names the file
        return {member.filename: archive.read(member) for member in members}


def refuse_oversized(name: str, settings: Mapping[str, Any], features: int, stored: int) -> None:
    """Keras makes a layer's weights before it reads them, so hold their size to the `stored` numbers."""
    sizes = keras.tree.flatten([settings.get(key) for key in _SIZES])
    width = max(features, settings["units"]) if name in RECURRENT_LAYERS else features
    if any(sizes) and math.prod(map(int, filter(None, [*sizes, width]))) > stored:
        raise ValueError(f"its layer {name} declares more weights than the file holds")


def refuse_code(config: Any, stored: int) -> None:
    """Keras imports and calls whatever a config names, so allow only what export can use anyway."""
    if isinstance(config, dict):
        name, module = config.get("class_name", ""), config.get("module") or "keras"
        if name == "function":
            if config["config"] != "edge_sentiment>keras2_hard_sigmoid":
                raise unsupported(f"with the function {config['config']}")
        elif module.split(".")[0] != "keras" and module != "export.layers":
            raise unsupported(f"{module}.{name}")
        elif name in SUPPORTED_LAYERS:
            shape = (config.get("build_config") or {}).get("input_shape") or [1]
            features = shape[-1] if name != "Embedding" and isinstance(shape[-1], int) else 1
            refuse_oversized(name, config["config"], features, stored)
        elif "class_name" in config:
            is_setting = isinstance(getattr(_SETTINGS.get(module), name, None), type)  # such as a regularizer
            if not is_setting and name not in _PLAIN:
                raise unsupported(name)
        config = list(config.values())
    if isinstance(config, list):
        for value in config:
            refuse_code(value, stored)


def load_keras(path: Path) -> Any:
    """The model in a checkpoint, by Keras's own loader."""
    with loading(path):
        members = unzip(path)
        _, arrays = hdf5.parse(members[WEIGHTS])
        stored = sum(array.size for array in arrays.values())
        # With compile=False Keras skips the outermost model's optimizer and loss, but not a nested model's.
        refuse_code(json.loads(members[CONFIG]) | {"compile_config": None}, stored)
        return keras.saving.load_model(path, compile=False, safe_mode=True)
