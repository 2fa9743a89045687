"""The contents of a `.keras` or `.h5` file, as plain data, whichever release of Keras wrote it."""

import json
import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from export.checkpoint import hdf5, safety
from export.graph.lowering import RECURRENT_LAYERS
from runtime import modelfile
from runtime.errors import SentimentError
from runtime.modelfile.manifest import MANIFEST

MODELS = ("Sequential", "Functional", "Model")
# Where a layer's arrays lie in a .keras file, in the order of `get_weights`.
_PLACES = ("", "/cell", "/layer", "/forward_layer/cell", "/backward_layer/cell")
_WORD_STARTS = re.compile("(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])")


@dataclass(eq=False)
class Layer:
    """A layer or a nested model."""

    kind: str
    settings: dict[str, Any]
    calls: list[Any]  # inside a Functional model: the arguments of each call
    layers: list["Layer"]
    operation: bool  # Keras 3 lists these among the layers, above all those that compute masks
    weights: list[np.ndarray] = field(default_factory=list)
    words: bytes | None = None  # a TextVectorization's file

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "Layer":
        kind, settings = config["class_name"], config["config"]
        if isinstance(settings, list):  # a Sequential model before Keras 2.2.3
            settings = {"layers": settings}
        layers = list(map(cls.of, settings["layers"])) if kind in MODELS else []
        operation = kind not in MODELS and "trainable" not in settings
        return cls(kind, settings, config.get("inbound_nodes") or [], layers, operation)

    def leaves(self) -> Iterator["Layer"]:
        if self.kind not in MODELS:
            yield self
        for layer in self.layers:
            yield from layer.leaves()


@dataclass(frozen=True)
class Saved:
    release: tuple[int, ...]  # of Keras: (major, minor)
    model: Layer
    loss: Any  # as it was serialized; None if the model was not compiled


def is_foreign(path: Path) -> bool:
    """Whether Keras saved this file by itself. Contents decide: until 2.12, `.keras` files were HDF5."""
    if h5py.is_hdf5(path):
        return True
    if not zipfile.is_zipfile(path):
        return False
    with safety.loading(path), zipfile.ZipFile(path) as archive:
        ours = MANIFEST in archive.namelist() or archive.comment.startswith(modelfile.SEAL)
        return safety.CONFIG in archive.namelist() and not ours


def read(path: Path) -> Saved:
    return _read_hdf5(path) if h5py.is_hdf5(path) else _read_zip(path)


def _parse_release(version: str) -> tuple[int, ...]:
    release = tuple(map(int, version.split(".")[:2]))
    if release[0] not in (2, 3):
        raise SentimentError(f"Keras {version} saved this model, and only Keras 2 and 3 are understood")
    return release


def _read_zip(path: Path) -> Saved:
    def tidy(name: str) -> str:
        """Some releases write Windows's separators, and Keras 2.13 has another word for `layers`."""
        return name.replace("\\", "/").replace("_layer_checkpoint_dependencies", "layers")

    def fill(layer: Layer, place: str) -> None:
        layer.words = members.get(f"assets/{place}/vocabulary.txt")
        for inner in _PLACES:
            found = arrays[f"{place}{inner}/vars"]
            layer.weights += [found[str(i)] for i in range(len(found))]
        seen: Counter[str] = Counter()
        for child in (child for child in layer.layers if not child.operation):
            name = _WORD_STARTS.sub("_", child.kind).lower()  # as in conv1d, conv1d_1, simple_rnn
            numbered = f"{name}_{seen[name]}" if seen[name] else name
            fill(child, f"{place}/layers/{numbered}".lstrip("/"))
            seen[name] += 1

    members = {tidy(name): content for name, content in safety.unzip(path).items()}
    config = json.loads(members[safety.CONFIG])
    model = Layer.of(config)
    arrays: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    _, stored = hdf5.read(members[safety.WEIGHTS])
    for name, array in stored.items():
        folder, _, number = tidy(name).rpartition("/")
        arrays[folder][number] = array
    fill(model, "")
    release = _parse_release(json.loads(members["metadata.json"])["keras_version"])
    return Saved(release, model, (config.get("compile_config") or {}).get("loss"))


def _read_hdf5(path: Path) -> Saved:
    def text(value: str | bytes) -> str:
        return value.decode() if isinstance(value, bytes) else value

    attributes, arrays = hdf5.read(path.read_bytes())
    root = attributes[""]
    if "model_config" not in root:
        raise SentimentError(
            f"{path} holds no model, at most its weights: build the model in Keras, call load_weights, "
            "and then model.save('model.keras')"
        )
    model = Layer.of(json.loads(root["model_config"]))
    for layer in model.layers:
        group = f"model_weights/{layer.settings['name']}"
        names = attributes[group]["weight_names"] if group in attributes else ()
        _share_out([arrays[f"{group}/{text(name)}"] for name in names], layer)
    loss = json.loads(root.get("training_config", "{}")).get("loss")
    return Saved(_parse_release(text(root["keras_version"])), model, loss)


def _share_out(weights: list[np.ndarray], owner: Layer) -> None:
    """HDF5 has one list for a whole nested model: every trainable array, and then the others."""
    if owner.kind not in MODELS:
        owner.weights = weights
        return
    trained: list[Layer] = []  # each layer once for each of its arrays
    frozen: list[Layer] = []
    for layer in owner.leaves():
        for trainable in _list_trainable(layer.kind, layer.settings):
            (trained if trainable else frozen).append(layer)
    for layer, array in zip(trained + frozen, weights, strict=False):
        layer.weights.append(array)


def _list_trainable(kind: str, settings: Mapping[str, Any]) -> list[bool]:
    """For each of a layer's arrays, whether it was trainable."""
    trainable, bias = settings.get("trainable", True), settings.get("use_bias", True)
    if kind in ("Bidirectional", "TimeDistributed"):
        inner = _list_trainable(settings["layer"]["class_name"], settings["layer"]["config"])
        return [trainable and each for each in inner] * (2 if kind == "Bidirectional" else 1)
    if kind == "BatchNormalization":
        return [trainable] * (settings["scale"] + settings["center"]) + [False, False]
    counts = {"Embedding": 1, "Dense": 1 + bias, "Conv1D": 1 + bias} | dict.fromkeys(
        RECURRENT_LAYERS, 2 + bias
    )
    return [trainable] * counts.get(kind, 0)
