"""A simple recurrent layer that reads the end of a text in one direction."""

from typing import Any

import keras
from keras import layers

from runtime.padding import Padding
from train.recipe import Corpus, Recipe, ids_input, output_layer


def build(recipe: Recipe, corpus: Corpus) -> Any:
    return keras.Sequential(
        [
            ids_input(recipe),
            layers.Embedding(corpus.id_count, recipe.embedding, mask_zero=recipe.padding.pad == "post"),
            layers.Dropout(recipe.dropout),
            layers.SimpleRNN(recipe.units),
            output_layer(corpus),
        ]
    )


RECIPE = Recipe(
    name="rnn",
    build=build,
    padding=Padding(length=200, pad="pre", cut="pre"),
    embedding=16,
    units=16,
    dropout=0.2,
    learning_rate=0.003,
    batch=128,
    epochs=5,
    min_steps=200,
    word_dropout=0.05,
    rare_word_dropout=8e-6,
)
