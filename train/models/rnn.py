"""A simple recurrent layer that reads the end of a text in one direction."""

from typing import Any

import keras
from keras import layers

from runtime.text.padding import Padding
from train.recipe import Corpus, Recipe, ids_input, output_layer


def build(recipe: Recipe, corpus: Corpus) -> Any:
    # From this start the layer is a slowly fading sum. From a random one, it forgets within a few words.
    keeping = keras.initializers.Identity(0.99)
    return keras.Sequential(
        [
            ids_input(recipe),
            layers.Embedding(corpus.id_count, recipe.embedding, mask_zero=recipe.padding.pad == "post"),
            layers.Dropout(recipe.dropout),
            layers.SimpleRNN(recipe.units, recurrent_initializer=keeping),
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
    learning_rate=0.002,
    batch=128,
    epochs=4,
    min_steps=200,
    word_dropout=0.05,
    rare_word_dropout=8e-6,
)
