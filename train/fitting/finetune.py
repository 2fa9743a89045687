"""Start from an earlier model, with room for new words and other labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import keras
import numpy as np

from export.checkpoint import Checkpoint
from runtime.errors import SentimentError
from train import models
from train.recipe import Corpus, Recipe

# Small steps, so that what the new texts don't mention is kept.
_LEARNING_RATE_SHARE = 0.3


def recipe_for(earlier: Checkpoint) -> Recipe:
    """The earlier model's own recipe, set to start from its layers and weights."""
    settings = earlier.manifest.details["recipe"]
    recipe = models.recipe_named(settings["name"])
    if not recipe.epochs or settings.get("ensemble", 1) > 1:
        kind = "an ensemble" if recipe.epochs else f"{recipe.name}, which is computed from counts"
        raise SentimentError(f"--init cannot fine-tune {kind}: train anew on the old and the new --data")
    return replace(
        recipe,
        build=lambda _, corpus: _resized(earlier, corpus),
        rules=earlier.manifest.rules,
        padding=earlier.manifest.padding,
        words=settings["words"],
        max_share=1.0,  # pruning would renumber the earlier words
        polarity_cutoff=0.0,
        learning_rate=recipe.learning_rate * _LEARNING_RATE_SHARE,
    )


def extended(vocabulary: Sequence[str], counts: Counter[str], new: Sequence[str], size: int) -> list[str]:
    """Add the `new` words. In a full vocabulary they take the ids of the rarest words that `counts` lacks."""
    known = {word for entry in vocabulary for word in entry.split()}
    unused = (
        i
        for i in reversed(range(len(vocabulary)))
        if vocabulary[i] and not any(map(counts.get, vocabulary[i].split()))
    )
    result = list(vocabulary)
    for word in (word for word in new if word and word not in known):
        if len(result) < size:
            result.append(word)
        elif (place := next(unused, None)) is not None:
            result[place] = word
    return result


def _resized(earlier: Checkpoint, corpus: Corpus) -> Any:
    old, new = earlier.manifest, corpus.manifest
    config = keras.saving.serialize_keras_object(earlier.model)
    for embedding in _configs_of("Embedding", config):
        # The prior would wipe out every word that the new texts lack.
        embedding.update(input_dim=corpus.id_count, embeddings_regularizer=None)
    head = earlier.model.layers[-1]
    if not isinstance(head, keras.layers.Dense):
        raise SentimentError(f"--init needs a model that ends in a Dense layer, not in {type(head).__name__}")
    if new.labels != old.labels:
        config["config"]["layers"][-1]["config"].update(units=len(new.labels), activation="softmax")
    model = keras.saving.deserialize_keras_object(config)

    places = {entry: id_ for id_, entry in enumerate(old.vocabulary) if entry}
    sources = [
        places.get(entry, old.rules.unknown_id or 0) if entry else id_
        for id_, entry in enumerate(new.vocabulary)
    ]
    sources += range(len(old.vocabulary), len(old.vocabulary) + old.rules.hash_buckets)
    for before, after in zip(earlier.model.weights, model.weights, strict=True):
        if before.name == "embeddings":
            after.assign(before.numpy()[sources])
        elif new.labels != old.labels and any(before is weights for weights in head.weights):
            after.assign(_head_for(new.labels, old.labels, before.numpy(), after.numpy()))
        else:
            after.assign(before)
    return model


def _head_for(
    labels: Sequence[str], earlier: Sequence[str], trained: np.ndarray, fresh: np.ndarray
) -> np.ndarray:
    """A label that keeps its name keeps its weights."""
    if trained.shape[-1] == 1:  # a sigmoid of z is the softmax of (-z / 2, z / 2)
        trained = np.concatenate([-trained, trained], axis=-1) / 2
    columns = {label.casefold(): column for column, label in enumerate(earlier)}
    for column, label in enumerate(labels):
        if label.casefold() in columns:
            fresh[..., column] = trained[..., columns[label.casefold()]]
    return fresh


def _configs_of(class_name: str, config: Any) -> Iterator[dict[str, Any]]:
    if isinstance(config, dict):
        if config.get("class_name") == class_name:
            yield config["config"]
        config = list(config.values())
    if isinstance(config, list):
        for value in config:
            yield from _configs_of(class_name, value)
