"""The default: a BiLSTM over short windows, pooled over the whole text.

All the windows run as one batch, so a text of any length costs a few matrix-matrix steps instead of one
matrix-vector step a token. A dense layer then reads each window with its two neighbours, so that a negation
or a "but" reaches across a window's edge.
"""

from typing import Any

import keras
import numpy as np
from keras import layers

from export.layers import AttentionPooling, Neighbours, Windowed
from runtime.text.padding import Padding
from train.recipe import Corpus, Recipe, ids_input, output_layer

# A prior on the word vectors. Without it, Adam moves a rare name as far as it moves "awful".
PRIOR = 1.0


def build(recipe: Recipe, corpus: Corpus) -> Any:
    size = recipe.padding.multiple
    prior = keras.regularizers.L2(PRIOR / len(corpus.rows))
    encoder = [
        keras.Input((size,), dtype="int32"),
        layers.Embedding(corpus.id_count, recipe.embedding, embeddings_regularizer=prior),
        layers.Dropout(recipe.dropout),
        layers.Bidirectional(layers.LSTM(recipe.units, unroll=True)),
    ]
    joined = layers.Dense(2 * recipe.units, "tanh")
    model = keras.Sequential(
        [
            ids_input(recipe),
            Windowed(keras.Sequential(encoder), size),
            Neighbours(),
            joined,
            AttentionPooling(),
            layers.Dropout(recipe.dropout),
            output_layer(corpus),
        ]
    )
    # It starts by passing its own window on. From random weights, a small data set takes long to get going.
    joined.kernel.assign(np.eye(3 * joined.units, joined.units, -joined.units))
    return model


RECIPE = Recipe(
    name="bilstm",
    build=build,
    padding=Padding(multiple=4),
    embedding=24,
    units=16,
    dropout=0.4,
    learning_rate=0.01,
    epochs=5,
    min_steps=1000,
    word_dropout=0.15,
    rare_word_dropout=8e-6,
)
