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


def layers_of(
    id_count: int, window: int, embedding: int, units: int, dropout: float, prior: Any = None
) -> list[Any]:
    """From ids to a text's pooled features. `prior` is a Keras regularizer for the word vectors."""
    encoder = [
        keras.Input((window,), dtype="int32"),
        layers.Embedding(id_count, embedding, embeddings_regularizer=prior),
        layers.Dropout(dropout),
        layers.Bidirectional(layers.LSTM(units, unroll=True)),
    ]
    joined = layers.Dense(2 * units, "tanh")
    joined.build((None, None, 6 * units))
    # It starts by passing its own window on. From random weights, a small data set takes long to get going.
    joined.kernel.assign(np.eye(6 * units, 2 * units, -2 * units))
    windows = Windowed(keras.Sequential(encoder), window)
    return [windows, Neighbours(), joined, AttentionPooling(), layers.Dropout(dropout)]


def build(recipe: Recipe, corpus: Corpus) -> Any:
    prior = keras.regularizers.L2(PRIOR / len(corpus.rows))
    window = recipe.padding.multiple
    body = layers_of(corpus.id_count, window, recipe.embedding, recipe.units, recipe.dropout, prior)
    return keras.Sequential([ids_input(recipe), *body, output_layer(corpus)])


RECIPE = Recipe(
    name="bilstm",
    build=build,
    padding=Padding(multiple=4),
    piece_share=0.07,
    embedding=24,
    units=16,
    dropout=0.4,
    learning_rate=0.01,
    epochs=5,
    min_steps=100,
    tutored=True,
    word_dropout=0.15,
    rare_word_dropout=8e-6,
)
