"""Word presence into a small hidden layer. Its input is mostly zeros, so the layer is a sum of rows."""

from dataclasses import replace
from typing import Any

import keras
from keras import layers

from export.layers import SumPooling
from runtime.text.padding import Padding
from train.recipe import Corpus, Recipe, ids_input, output_layer
from train.text.rules import standard_rules


def build(recipe: Recipe, corpus: Corpus) -> Any:
    return keras.Sequential(
        [
            ids_input(recipe),
            layers.Embedding(corpus.id_count, recipe.units, keras.initializers.Zeros(), mask_zero=True),
            layers.Dropout(recipe.dropout, noise_shape=(None, None, 1)),  # whole words
            SumPooling(),
            layers.Activation("tanh"),
            output_layer(corpus),
        ]
    )


RECIPE = Recipe(
    name="bag-of-words",
    build=build,
    padding=Padding(),
    rules=replace(standard_rules(), distinct=True, unknown_id=None),
    max_share=0.5,
    polarity_cutoff=0.05,
    units=8,
    dropout=0.3,
    learning_rate=0.001,
    epochs=3,
    min_steps=300,
)
