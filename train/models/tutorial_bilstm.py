"""The classic recipe of the tutorials, and our baseline."""

from typing import Any

import keras
from keras import layers

from runtime.text.padding import Padding
from train.recipe import Corpus, Recipe, ids_input, output_layer


def build(recipe: Recipe, corpus: Corpus) -> Any:
    return keras.Sequential(
        [
            ids_input(recipe),
            layers.Embedding(corpus.id_count, recipe.embedding),
            layers.Bidirectional(layers.LSTM(recipe.units)),
            layers.Dropout(recipe.dropout),
            layers.Dense(64, "relu"),
            layers.Dropout(recipe.dropout),
            output_layer(corpus),
        ]
    )


RECIPE = Recipe(
    name="tutorial-bilstm",
    build=build,
    padding=Padding(length=200),
    words=10_000,
    embedding=128,
    units=64,
    dropout=0.5,
    learning_rate=0.001,
    cosine_decay=False,
    batch=128,
    epochs=10,
    balance=False,
    validation_share=0.2,
    max_validation=None,
)
