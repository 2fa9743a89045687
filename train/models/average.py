"""The mean of the word vectors into a dense network."""

from dataclasses import replace
from typing import Any

import keras
from keras import layers

from runtime.text.padding import Padding
from train.recipe import Corpus, Recipe, ids_input, output_layer
from train.text.rules import standard_rules


def build(recipe: Recipe, corpus: Corpus) -> Any:
    return keras.Sequential(
        [
            ids_input(recipe),
            layers.Embedding(corpus.id_count, recipe.embedding, mask_zero=True),
            layers.GlobalAveragePooling1D(),
            layers.Dense(recipe.units, "relu"),
            layers.Dropout(recipe.dropout),
            output_layer(corpus),
        ]
    )


RECIPE = Recipe(
    name="average",
    build=build,
    padding=Padding(),
    rules=replace(standard_rules(), start_id=1),  # Keras's mean of no words is NaN
    embedding=16,
    units=16,
    dropout=0.2,
    learning_rate=0.005,
    epochs=3,
    min_steps=300,
)
