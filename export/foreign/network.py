"""A saved model, built again from ids to scores in the installed Keras.

Keras's loader never sees the file. It fails on much of Keras 2, changes the meaning of some of the rest, and
runs what a file names. Here a file only chooses among known layers and gives them plain settings.
"""

import inspect
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import keras
import numpy as np

from export.checkpoint import safety
from export.foreign.saved import MODELS, Layer, Saved
from export.graph import lowering, name_of, require_activation
from export.graph.lowering import PASSIVE_LAYERS, plain, unsupported
from export.layers import keras2_hard_sigmoid
from export.options import MAX_LENGTH
from runtime.errors import SentimentError

_SETTINGS = (
    *("input_dim", "output_dim", "mask_zero", "units", "use_bias", "merge_mode", "reset_after"),
    *("return_sequences", "go_backwards", "zero_output_for_mask"),
    *(
        "filters",
        "kernel_size",
        "pool_size",
        "strides",
        "padding",
        "dilation_rate",
    ),
    *("keepdims", "axis", "epsilon", "center", "scale", "negative_slope"),
)
# Every release saves these. A file without one is damaged, and a default would change the scores.
_ALWAYS_SAVED = {
    *("activation", "recurrent_activation", "mask_zero", "go_backwards", "merge_mode"),
    *("pool_size", "strides", "padding", "dilation_rate", "epsilon"),
}
_MAX_NUMBERS = 2**26  # that one layer computes for one text
_SKIPPED = (*PASSIVE_LAYERS, "TextVectorization")


def refuse_unsupported(saved: Saved) -> None:
    """Name a layer that cannot be exported before asking anything else of the user."""
    if saved.model.kind not in MODELS:
        raise SentimentError(
            f"the model is of the class {saved.model.kind}, whose code is not in the file: "
            "only Sequential and Functional models can be exported"
        )
    for layer in saved.model.leaves():
        if layer.kind not in _SKIPPED and not layer.operation:
            lowering.require_supported(layer.kind, layer.settings)
            if not hasattr(keras.layers, layer.kind):  # one of ours, outside a checkpoint
                raise unsupported(layer.kind)


def rebuild(saved: Saved, length: int) -> tuple[Any, str | None]:
    """The model, ending in probabilities, and the activation that it took to get there, if any."""
    ids = keras.Input((length,), dtype="int32")
    scores = _Builder(saved).call(saved.model, ids)
    added = _choose_activation(scores, saved.loss)
    return keras.Model(ids, keras.layers.Activation(added)(scores) if added else scores), added


def _choose_activation(scores: Any, loss: Any) -> str | None:
    last = scores._keras_history.operation
    ending = name_of(getattr(last, "activation", last)).lower()  # a Softmax layer has no `activation`
    lowering.require_one_row(scores.shape)
    if ending == "softmax" and scores.shape[1] == 1:
        raise SentimentError(
            "the model ends in a softmax over one unit, which is always 1: it needs a sigmoid"
        )
    if ending in ("sigmoid", "softmax"):
        return None
    if ending != "linear":
        raise SentimentError(f"the model ends in {ending}: it must end in a sigmoid, a softmax or logits")
    if isinstance(loss, list):
        (loss,) = loss
    settings = loss.get("config") if isinstance(loss, dict) else None
    if loss and not (isinstance(settings, dict) and settings.get("from_logits")):
        name = settings.get("name") if isinstance(settings, dict) else settings or loss
        raise SentimentError(
            f"the model ends in no activation, and its loss ({name}) lacks from_logits=True, so its "
            "outputs may be no logits: if they are, add a sigmoid or softmax Activation and save it again"
        )
    binary = scores.shape[1] == 1 or (loss and "Binary" in loss["class_name"])
    return "sigmoid" if binary else "softmax"


class _Reference(NamedTuple):
    """A tensor, by what made it."""

    layer: str
    call: int


def _find_references(value: Any) -> list[_Reference]:
    if isinstance(value, dict):
        return _find_references(value.get("keras_history") or list(value.values()))
    match value:
        case [str(layer), int(call), _, *_]:
            return [_Reference(layer, call)]
        case list():
            return [reference for item in value for reference in _find_references(item)]
    return []


def _split_call(call: Any) -> tuple[list[_Reference], Mapping[str, Any]]:
    """A call's input tensors and its keyword arguments."""
    match call:
        case {"args": arguments, "kwargs": keywords}:  # Keras 3
            return _find_references(arguments), keywords
        case [[_, _, _, keywords], *_]:  # Keras 2 lists them with each input
            return _find_references(call), keywords
    return _find_references(call), {}


class _Builder:
    """Lays nested models out flat, and leaves out the layers that do nothing after training."""

    def __init__(self, saved: Saved) -> None:
        self._release = saved.release
        # Since Keras 3.16, recurrent layers and their wrappers drop the mask that they are given.
        self._passes_masks = saved.release < (3, 16)
        self._stored = sum(array.size for layer in saved.model.leaves() for array in layer.weights)
        self._built: dict[Layer, Any] = {}

    def call(self, layer: Layer, x: Any) -> Any:
        if layer.kind == "Sequential":
            for inner in layer.layers:
                x = self.call(inner, x)
            return x
        if layer.kind in MODELS:
            return self._call_functional(layer, x)
        if layer.kind in _SKIPPED:
            return x
        if layer.operation:
            raise unsupported(f"keras.ops.{layer.kind}")
        if isinstance(x, list):
            self._refuse_odd_merge(layer.kind, x)
        elif x.dtype == "int32" and layer.kind != "Embedding":
            raise SentimentError(f"the model must begin with an Embedding, not with {layer.kind}")
        if layer in self._built:
            return _call_within_bounds(self._built[layer], x)
        if not all(np.isfinite(array).all() for array in layer.weights):
            raise SentimentError(
                f"the layer {layer.settings['name']} has weights that are NaN or infinite, so training "
                "diverged or the file is damaged: give an earlier or another copy"
            )
        features = 1 if isinstance(x, list) or layer.kind == "Embedding" else x.shape[-1]
        built = self._built[layer] = self._build(layer.kind, layer.settings, features)
        result = _call_within_bounds(built, x)
        built.set_weights(layer.weights)
        return result

    def _call_functional(self, model: Layer, x: Any) -> Any:
        layers = {layer.settings["name"]: layer for layer in model.layers}
        first, last = (_find_references(model.settings[key]) for key in ("input_layers", "output_layers"))
        lowering.require_one_each(first, last)
        tensors = {first[0]: x}

        def compute(reference: _Reference) -> Any:
            if reference not in tensors:
                layer = layers[reference.layer]
                nested = layer.kind in MODELS  # releases count such a model's calls from 0 or from 1
                if nested and len(layer.calls) > 1:
                    raise unsupported(f"{layer.kind}, nested and called more than once,")
                references, keywords = _split_call(layer.calls[0 if nested else reference.call])
                inputs = list(map(compute, references))
                for key, value in keywords.items():
                    usual_mask = key == "mask" and any(map(_is_masked, inputs))
                    if value is True or (_find_references(value) and not usual_mask):
                        raise unsupported(f"{layer.kind}, called with {key},")
                tensors[reference] = self.call(layer, inputs if len(inputs) > 1 else inputs[0])
            return tensors[reference]

        return compute(last[0])

    def _build(self, kind: str, saved: Mapping[str, Any], features: int) -> Any:
        if kind == "TimeDistributed":  # the layers that it may wrap treat each step alike anyway
            layer = self._build(saved["layer"]["class_name"], saved["layer"]["config"], features)
            layer.supports_masking = self._passes_masks
            return layer
        if kind in PASSIVE_LAYERS:
            return keras.layers.Identity()
        layer_class = getattr(keras.layers, kind)
        expected = _ALWAYS_SAVED.intersection(inspect.signature(layer_class).parameters)
        if missing := expected.difference(saved):
            raise ValueError(f"its layer {kind} lacks the setting {min(missing)}")
        settings = {key: plain(saved[key]) for key in _SETTINGS if key in saved}
        safety.refuse_oversized(kind, settings, features, self._stored)
        for key in ("activation", "recurrent_activation"):
            if key in saved:
                settings[key] = self._find_activation(saved[key])
        for key in ("layer", "backward_layer"):
            if saved.get(key):
                settings[key] = self._build(saved[key]["class_name"], saved[key]["config"], features)
        if kind == "GRU":
            settings.setdefault("reset_after", False)
        if kind == "LeakyReLU" and "alpha" in saved:
            settings["negative_slope"] = plain(saved["alpha"])
        if isinstance(settings.get("axis"), list):
            (settings["axis"],) = settings["axis"]
        layer = layer_class(**settings)
        if isinstance(layer, keras.layers.RNN | keras.layers.Bidirectional):
            layer.supports_masking = self._passes_masks
        return layer

    def _find_activation(self, saved: Any) -> Any:
        if isinstance(saved, dict):  # a function such as tf.nn.relu, or a layer
            module, kind = str(saved.get("module")), saved["class_name"]
            stock = kind == "function" and module.startswith(("tensorflow.", "keras", "builtins"))
            saved = saved["config"] if stock else f"{module}.{kind}"
        if saved == "hard_sigmoid" and self._release < (3,):
            return keras2_hard_sigmoid
        return require_activation({"swish": "silu", "softmax_v2": "softmax"}.get(saved, saved))

    def _refuse_odd_merge(self, kind: str, inputs: list[Any]) -> None:
        """Releases of Keras disagree on these, and none says so in its files."""
        masked = list(map(_is_masked, inputs))
        if any(masked) and (kind == "Multiply" or not all(masked)):
            raise unsupported(f"{kind} of masked{'' if all(masked) else ' and unmasked'} sequences")


def _call_within_bounds(layer: Any, x: Any) -> Any:
    """`layer(x)`. Windows and merges have no weights to prove their sizes by."""
    result = layer(x)
    (window,) = getattr(layer, "pool_size", None) or getattr(layer, "kernel_size", [1])
    (dilation,) = getattr(layer, "dilation_rate", [1])
    if window * dilation > MAX_LENGTH or window * math.prod(result.shape[1:]) > _MAX_NUMBERS:
        raise SentimentError(
            f"the layer {type(layer).__name__} is too large for a device, with a window of "
            f"{window * dilation:,} and an output of {result.shape[1:]}: use a smaller model or --max-length"
        )
    return result


def _is_masked(tensor: Any) -> bool:
    return getattr(tensor, "_keras_mask", None) is not None
