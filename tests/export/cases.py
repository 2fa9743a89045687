"""Small models with random weights, which together hold every supported layer."""

import keras
import numpy as np
from keras import layers

from export.checkpoint import Checkpoint
from export.layers import AttentionPooling, Neighbours, SumPooling, Windowed, keras2_hard_sigmoid
from runtime.modelfile.manifest import Manifest
from runtime.text.padding import Padding
from runtime.text.rules import Rules

WORDS = list("abcdefghij")
SHORT, LONG = Padding(length=6), Padding(length=36)  # unrolled, and in a loop
SHORT_PRE, LONG_PRE = Padding(length=6, pad="pre", cut="pre"), Padding(length=37, pad="pre")


def embedding(masked=True):
    return layers.Embedding(12, 5, mask_zero=masked, embeddings_initializer="random_normal")


def both(layer, **settings):
    return layers.Bidirectional(layer, **settings)


def passing(layer):
    """As before Keras 3.16, where a recurrent layer passed its mask on."""
    layer.supports_masking = True
    return layer


def branches():
    ids = keras.Input((None,), dtype="int32")
    x = embedding(False)(ids)
    a, b = (layers.GlobalMaxPooling1D()(layers.Conv1D(4, size, activation="relu")(x)) for size in (2, 3))
    merged = [layers.Average()([a, b]), layers.Multiply()([a, b]), layers.Add()([a, b])]
    return keras.Model(ids, layers.Concatenate()(merged))


def windows():
    encoder = keras.Sequential([keras.Input((6,), dtype="int32"), embedding(False), both(layers.LSTM(3))])
    return [Windowed(encoder, 4), Neighbours(), AttentionPooling()]


CASES = {
    "windows": (Padding(multiple=4), windows),
    "sum": (Padding(), lambda: [embedding(), SumPooling()]),
    "mean": (Padding(), lambda: [embedding(), layers.GlobalAveragePooling1D(), layers.Dense(4, "elu")]),
    "bilstm": (LONG, lambda: [embedding(False), both(layers.LSTM(3))]),
    "masked bilstm": (LONG, lambda: [embedding(), both(layers.LSTM(3), merge_mode="sum")]),
    "stacked": (LONG_PRE, lambda: [embedding(), both(layers.GRU(3, return_sequences=True)), layers.LSTM(3)]),
    "stacked, mask passed on": (
        LONG_PRE,
        lambda: [embedding(), passing(both(layers.GRU(3, return_sequences=True))), both(layers.LSTM(3))],
    ),
    "carried outputs": (
        LONG,
        lambda: [embedding(), layers.SimpleRNN(3, return_sequences=True), layers.Flatten()],
    ),
    "backwards": (
        SHORT_PRE,
        lambda: [embedding(), layers.GRU(3, return_sequences=True, go_backwards=True), layers.Flatten()],
    ),
    "keras 2 cells": (
        SHORT,
        lambda: [
            embedding(),
            layers.GRU(3, reset_after=False, recurrent_activation=keras2_hard_sigmoid, return_sequences=True),
            both(layers.LSTM(3, "relu", use_bias=False, return_sequences=True)),
            layers.TimeDistributed(layers.Dense(3)),
            layers.GlobalAveragePooling1D(),
        ],
    ),
    "keras 2 cells, mask passed on": (
        SHORT,
        lambda: [
            embedding(),
            passing(layers.GRU(3, reset_after=False, return_sequences=True, go_backwards=True)),
            passing(layers.LSTM(3, recurrent_activation=keras2_hard_sigmoid, return_sequences=True)),
            passing(layers.TimeDistributed(layers.Dense(3))),
            layers.GlobalAveragePooling1D(),
        ],
    ),
    "convolutions": (
        LONG_PRE,
        lambda: [
            embedding(False),
            layers.Conv1D(4, 4, strides=2, padding="same"),
            layers.MaxPooling1D(2, padding="same"),
            layers.Conv1D(4, 2, dilation_rate=2, padding="causal", activation="selu"),
            layers.AveragePooling1D(3, padding="same"),
            layers.BatchNormalization(),
            layers.LeakyReLU(),
            layers.MaxPooling1D(2),
            layers.SpatialDropout1D(0.5),
            layers.GlobalAveragePooling1D(),
        ],
    ),
    "branches": (SHORT, lambda: [branches()]),
}


def checkpoint_of(padding, body, classes=3):
    keras.utils.set_random_seed(0)
    head = layers.Dense(classes, "softmax") if classes > 2 else layers.Dense(1, "sigmoid")
    model = keras.Sequential([keras.Input((padding.length,), dtype="int32"), *body, head])
    rng = np.random.default_rng(0)
    for weights in model.weights:  # fresh biases and statistics are all 0 or 1, which would hide faults
        noise = rng.normal(0, 0.6, weights.shape)
        weights.assign(np.abs(noise) + 0.5 if "variance" in weights.name else noise)
    labels = ["x", "y", "z"][:classes]
    return Checkpoint(
        model, Manifest(labels=labels, rules=Rules(), vocabulary=["", "", *WORDS], padding=padding)
    )
