"""The model that ships, and its training.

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
_WIDTHS = np.array([4, 8, 12, 16, 20, 24, 32, 40, 52, 64, 96, 128, 160, 200, 280, 400, 640])
_BATCH_IDS = 12_000
_HIDDEN_SHARE = 0.03  # of the ids are made unknown, which is how `explain` hides a word


@dataclass(frozen=True)
class Settings:
    embedding: int = 32
    units: int = 16
    context: int = 48  # the width of a second layer over neighbouring windows
    dropout: float = 0.1
    learning_rate: float = 0.008
    meaning_weight: float = 3.0


@dataclass(frozen=True)
class Meanings:
    vectors: np.ndarray  # the first is all zeros
    rows: np.ndarray  # each lesson's place in `vectors`


def build_student(word_vectors: np.ndarray, settings: Settings) -> Any:
    keras.utils.set_random_seed(0)
    body = layers_of(len(word_vectors), WINDOW, settings.embedding, settings.units, settings.dropout)
    *reading, pooling, _ = body
    context = [Neighbours(), layers.Dense(settings.context, "tanh")] if settings.context else []
    ids, head = keras.Input((None,), dtype="int32", name="ids"), layers.Dense(len(LABELS), "softmax")
    student = keras.Sequential([ids, *reading, *context, pooling, head])
    (embeddings,) = (weights for weights in student.weights if weights.name == "embeddings")
    start = word_vectors[:, : settings.embedding]
    embeddings.assign(0.3 * start / start.std())
    return student


def teach(
    student: Any,
    lessons: Lessons,
    versions: Sequence[Rows],
    meanings: Meanings,
    settings: Settings,
    epochs: int,
) -> None:
    """`versions` are the lessons with different noise, which the epochs take in turn."""
    features = ids = keras.Input((None,), dtype="int32")
    for layer in student.layers[:-1]:
        features = layer(features)
    trainer = keras.Model(
        ids, (student.layers[-1](features), layers.Dense(meanings.vectors.shape[1])(features))
    )
    batches = _Batches(lessons, versions, meanings, epochs)
    warm_up = len(batches) // 50
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, len(batches) - warm_up, warmup_target=settings.learning_rate, warmup_steps=warm_up
    )
    optimizer = keras.optimizers.AdamW(rate, weight_decay=0.005, beta_2=0.995)
    trainer.compile(
        optimizer, (_label_loss, _meaning_loss), (1.0, settings.meaning_weight), jit_compile=False
    )
    trainer.fit(batches, shuffle=False)


def _label_loss(targets: Any, scores: Any) -> Any:
    return -ops.sum(targets * ops.log(scores + 1e-7), axis=1)


def _meaning_loss(targets: Any, vectors: Any) -> Any:
    return -ops.sum(targets * ops.normalize(vectors), axis=1)


@dataclass(frozen=True)
class _Batch:
    version: int
    width: int
    places: np.ndarray


class _Batches(keras.utils.PyDataset):
    """Every epoch's batches in a row. A target's length or sum is its text's weight."""

    def __init__(self, lessons: Lessons, versions: Sequence[Rows], meanings: Meanings, epochs: int) -> None:
        super().__init__()
        self._lessons, self._versions, self._meanings = lessons, versions, meanings
        self._starts = [np.cumsum(rows.lengths, dtype=np.int64) - rows.lengths for rows in versions]
        rng = np.random.default_rng(epochs)
        self._plan: list[_Batch] = []
        for epoch in range(epochs):
            version, batches = epoch % len(versions), []
            kinds = np.searchsorted(_WIDTHS[:-1], versions[version].lengths)
            for kind, width in enumerate(_WIDTHS.tolist()):
                places = rng.permutation(np.flatnonzero((kinds == kind) & (lessons.weights > 0)))
                size = min(_BATCH_IDS // width, 1_000)
                batches += [_Batch(version, width, places[i : i + size]) for i in range(0, len(places), size)]
            self._plan += [batches[i] for i in rng.permutation(len(batches))]
        # Keras learns from the first two batches which sizes vary.
        self._plan[:0] = [
            min(batches, key=lambda batch: batch.width),
            max(batches, key=lambda batch: batch.width),
        ]

    def __len__(self) -> int:
        return len(self._plan)

    def __getitem__(self, number: int) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
        batch = self._plan[number]
        rows, places, steps = self._versions[batch.version], batch.places, np.arange(batch.width)
        lengths = rows.lengths[places, None]
        cut = np.maximum(lengths - batch.width, 0)  # off the start, as a verdict comes last
        ids = rows.ids.take(self._starts[batch.version][places, None] + cut + steps, mode="clip")
        ids[np.random.default_rng(number).random(ids.shape, np.float32) < _HIDDEN_SHARE] = 1
        ids[steps >= lengths] = 0

        # Keras takes a batch's mean, and a text must weigh the same in a batch of any size.
        weights = self._lessons.weights[places, None] * (len(places) / 500)
        meanings = self._meanings.vectors[self._meanings.rows[places]]
        return ids, (weights * self._lessons.targets[places], weights * meanings)
