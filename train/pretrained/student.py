"""The model that ships, and its training. It uses only Keras's own `fit`, so any backend will do.

A second loss pulls its pooled features towards a sentence encoder's vectors. That costs the labels nothing,
and makes it a far better start for users' own data. The layer for it is not saved.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from export.layers import Neighbours
from train.models.bilstm import layers_of
from train.pretrained.grammar import LABELS
from train.pretrained.lessons import Lessons, Rows

WINDOW = 4
_WIDTHS = np.array([8, 16, 24, 36, 64, 128, 256, 640])  # few, as a backend may compile for each
_BATCH_IDS = 48_000
_HIDDEN_SHARE = 0.02  # of the ids are made unknown, which is how `explain` hides a word


@dataclass(frozen=True)
class Settings:
    embedding: int = 32
    units: int = 16
    context: int = 0  # the width of a second layer over neighbouring windows
    dropout: float = 0.05
    learning_rate: float = 0.01
    epochs: int = 8
    meaning_weight: float = 1.0


def build_student(id_count: int, settings: Settings) -> Any:
    *reading, pooling, dropout = layers_of(
        id_count, WINDOW, settings.embedding, settings.units, settings.dropout
    )
    context = [Neighbours(), layers.Dense(settings.context, "tanh")] if settings.context else []
    ids, head = keras.Input((None,), dtype="int32", name="ids"), layers.Dense(len(LABELS), "softmax")
    return keras.Sequential([ids, *reading, *context, pooling, dropout, head])


def teach(
    lessons: Lessons,
    versions: Sequence[Rows],
    meanings: np.ndarray,
    word_vectors: np.ndarray,
    settings: Settings,
) -> Any:
    """`versions` are the lessons with different noise. `meanings` has vectors for the first lessons."""
    keras.utils.set_random_seed(0)
    student = build_student(len(word_vectors), settings)
    (embeddings,) = (weights for weights in student.weights if weights.name == "embeddings")
    start = word_vectors[:, : settings.embedding].astype(np.float32)
    embeddings.assign(0.3 * start / start.std())

    features = ids = keras.Input((None,), dtype="int32")
    for layer in student.layers[:-1]:
        features = layer(features)
    trainer = keras.Model(ids, (student.layers[-1](features), layers.Dense(meanings.shape[1])(features)))
    batches = _Batches(lessons, versions, meanings, settings.epochs)
    warm_up = len(batches) // 50
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, len(batches) - warm_up, warmup_target=settings.learning_rate, warmup_steps=warm_up
    )
    optimizer = keras.optimizers.AdamW(rate, weight_decay=0.005, beta_2=0.99)
    trainer.compile(optimizer, (_label_loss, _meaning_loss), (1.0, settings.meaning_weight))
    trainer.fit(batches, shuffle=False, verbose=2)
    return student


def _label_loss(targets: Any, scores: Any) -> Any:
    return -ops.sum(targets * ops.log(scores + 1e-7), axis=1)


def _meaning_loss(targets: Any, vectors: Any) -> Any:
    return -ops.sum(targets * ops.normalize(vectors), axis=1)


class _Batches(keras.utils.PyDataset):
    """Every epoch's batches in a row. A target's length or sum is its text's weight."""

    def __init__(self, lessons: Lessons, versions: Sequence[Rows], meanings: np.ndarray, epochs: int) -> None:
        super().__init__(workers=3)
        self._lessons, self._versions, self._meanings = lessons, versions, meanings
        self._starts = [np.cumsum(rows.lengths, dtype=np.int64) - rows.lengths for rows in versions]
        rng = np.random.default_rng(0)
        self._plan: list[tuple[int, int, np.ndarray]] = []  # a version, a width and the lessons' places
        for epoch in range(epochs):
            version, batches = epoch % len(versions), []
            kinds = np.searchsorted(_WIDTHS[:-1], versions[version].lengths)
            for kind, width in enumerate(_WIDTHS.tolist()):
                places, size = rng.permutation(np.flatnonzero(kinds == kind)), _BATCH_IDS // width
                batches += [
                    (version, width, places[end - size : end]) for end in range(size, len(places), size)
                ]
            self._plan += [batches[i] for i in rng.permutation(len(batches))]
        # Keras learns from the first two batches which sizes vary.
        self._plan.insert(1, next(batch for batch in self._plan if batch[1] != self._plan[0][1]))

    def __len__(self) -> int:
        return len(self._plan)

    def __getitem__(self, number: int) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
        version, width, places = self._plan[number]
        rows, steps = self._versions[version], np.arange(width)
        lengths = rows.lengths[places, None]
        first = self._starts[version][places, None] + np.maximum(lengths - width, 0)  # a verdict comes last
        ids = rows.ids.take(first + steps, mode="clip").astype(np.int32)
        ids[np.random.default_rng(number).random(ids.shape, np.float32) < _HIDDEN_SHARE] = 1
        ids[steps >= lengths] = 0

        # Keras takes a batch's mean, and a text must weigh the same in a batch of any size.
        weights = self._lessons.weights[places, None] * (len(places) / 2_000)
        meanings = self._meanings.take(places, axis=0, mode="clip") * (places < len(self._meanings))[:, None]
        return ids, (weights * self._lessons.targets[places], weights * meanings)
