"""Ids counted by class, and the model that such counts make: one weight a word, summed over a text."""

from typing import Any

import keras
import numpy as np
from keras import layers

from export.layers import SumPooling
from train.recipe import Corpus, Recipe, ids_input, output_layer


def class_counts(corpus: Corpus) -> np.ndarray:
    """[ids, classes]: how often each id occurs in the texts of each class."""
    counts = np.zeros((corpus.id_count, len(corpus.manifest.labels)))
    for row, class_ in zip(corpus.rows, corpus.classes, strict=True):
        np.add.at(counts[:, class_], np.frombuffer(row, "<i4"), 1.0)
    return counts


def linear_model(recipe: Recipe, corpus: Corpus, weights: np.ndarray, bias: np.ndarray) -> Any:
    """The softmax of `bias` plus the rows of [ids, classes] `weights` that a text's ids pick."""
    # Only differences between classes matter, and float32 sums small numbers more exactly.
    table = np.vstack([weights, bias])
    table = np.diff(table) if table.shape[1] == 2 else table - table.mean(axis=1, keepdims=True)
    width = table.shape[1]
    embedding = layers.Embedding(corpus.id_count, width, mask_zero=True)
    model = keras.Sequential([ids_input(recipe), embedding, SumPooling(), output_layer(corpus)])
    model.set_weights([table[:-1], np.eye(width), table[-1]])
    return model
