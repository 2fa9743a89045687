"""Hashed words at a fixed length: embedding, Flatten, sigmoid. It needs no vocabulary."""

from dataclasses import replace
from typing import Any

import keras
from keras import layers

from runtime.text.padding import Padding
from train.recipe import Corpus, Recipe, ids_input, output_layer
from train.text.rules import standard_rules


def build(recipe: Recipe, corpus: Corpus) -> Any:
    # Every place starts with the same weights, so what a word teaches in one place holds in the others.
    head = output_layer(corpus)
    model = keras.Sequential(
        [
            ids_input(recipe),
            layers.Embedding(corpus.id_count, recipe.embedding),
            layers.Dropout(recipe.dropout),
            layers.Flatten(),
            head,
        ]
    )
    head.kernel.assign(keras.ops.tile(head.kernel[: recipe.embedding], (recipe.padding.length, 1)))
    return model


RECIPE = Recipe(
    name="flatten",
    build=build,
    padding=Padding(length=400, pad="pre", cut="pre"),
    rules=replace(standard_rules(), hash_buckets=30_000, unknown_id=None),
    words=1,  # the padding id
    embedding=8,
    dropout=0.3,
    learning_rate=0.002,
    epochs=3,
    min_steps=300,
)
