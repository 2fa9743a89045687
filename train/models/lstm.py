"""An LSTM that reads the end of a text in one direction."""

from typing import Any

import keras
import numpy as np
from keras import layers

from runtime.text.padding import Padding
from train.recipe import Corpus, Recipe, ids_input, output_layer


def build(recipe: Recipe, corpus: Corpus) -> Any:
    lstm = layers.LSTM(recipe.units)
    model = keras.Sequential(
        [
            ids_input(recipe),
            layers.Embedding(corpus.id_count, recipe.embedding, mask_zero=recipe.padding.pad == "post"),
            layers.Dropout(recipe.dropout),
            lstm,
            output_layer(corpus),
        ]
    )
    # Each cell starts with a memory of its own span, from 2 words to the whole text. Keras's start forgets
    # within a few words. The gates are input, forget, candidate and output.
    forget = np.log(np.geomspace(2, model.input_shape[1], recipe.units))
    lstm.cell.bias.assign(np.concatenate([np.zeros_like(forget), forget, np.zeros(2 * recipe.units)]))
    return model


RECIPE = Recipe(
    name="lstm",
    build=build,
    padding=Padding(length=400, pad="pre", cut="pre"),
    embedding=16,
    units=16,
    dropout=0.2,
    learning_rate=0.01,
    batch=128,
    epochs=4,
    min_steps=200,
    word_dropout=0.05,
    rare_word_dropout=8e-6,
)
