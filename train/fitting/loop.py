"""The training loop."""

import math
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

from export.checkpoint import every_class
from runtime.backends import batching
from train.fitting import batches
from train.fitting.calibrate import read_head
from train.recipe import Corpus, Recipe

_MAX_PAUSES = 20  # a run of more epochs is not measured after each
_ADAM = {"beta1": 0.9, "beta2": 0.999, "epsilon": 1e-7}


@dataclass(frozen=True)
class Pause:
    epoch: int
    loss: float
    share: float  # of the whole run


class Network:
    """A model with its traced functions. Tracing takes longer than a small fit, so all folds share them."""

    def __init__(self, model: Any, recipe: Recipe) -> None:
        self.model, self._recipe = model, recipe
        self._ids = tf.TensorSpec([None, recipe.padding.length], tf.int32)
        self._start = model.get_weights()

    def restart(self) -> None:
        self.model.set_weights(self._start)

    def features(self, rows: Sequence[bytes]) -> np.ndarray:
        """What the last layer sees of each text."""
        padding = self._recipe.padding
        features = np.empty((len(rows), self.model.layers[-1].kernel.shape[0]), np.float32)
        for places in batching.groups(padding, rows, scale=4):
            features[places] = self._body(tf.constant(padding.stack([rows[i] for i in places])))
        return features

    def logits(self, rows: Sequence[bytes]) -> np.ndarray:
        kernel, bias = read_head(self.model)
        return (self.features(rows) @ kernel + bias).astype(np.float64)

    def fit(
        self, corpus: Corpus, targets: np.ndarray, seed: int, title: str, deadline: float
    ) -> Generator[Pause, None, None]:
        """Train towards [rows, classes] `targets`, and pause between epochs so that the caller can measure.

        Raises `TimeoutError` when `time.monotonic()` passes the deadline.
        """
        recipe, rng = self._recipe, np.random.default_rng(seed)
        steps = len(batches.plan(corpus, recipe, rng))
        epochs = max(recipe.epochs, math.ceil(recipe.min_steps / steps))
        # A model sets its prior for the labelled texts alone, which come first.
        prior_share = tf.constant(targets[: len(corpus.classes)].sum() / targets.sum(), tf.float32)
        targets = (targets * steps / targets.sum()).astype(
            np.float32
        )  # the same weight in a batch of any size
        chances = batches.hiding_chances(corpus, recipe)
        for moment in self._moments:
            moment.assign(tf.zeros_like(moment))

        done, losses = 0, []
        with tqdm(total=steps * epochs, desc=title, unit="batch", leave=False, disable=None) as progress:
            for epoch in range(1, epochs + 1):
                for rows in batches.plan(corpus, recipe, rng):
                    angle = math.pi * min(done / (steps * epochs), 1) * recipe.cosine_decay
                    rate, done = recipe.learning_rate * (1 + math.cos(angle)) / 2, done + 1
                    ids = batches.pad(corpus, rows, chances, rng)
                    losses.append(
                        float(self._step(ids, targets[rows], np.array([rate, done], np.float32), prior_share))
                    )
                    progress.update()
                    if time.monotonic() > deadline:
                        raise TimeoutError
                if (epochs - epoch) % math.ceil(epochs / _MAX_PAUSES) == 0:
                    yield Pause(epoch, float(np.mean(losses)), epoch / epochs)
                    losses = []

    @cached_property
    def _body(self) -> Any:
        body = keras.Model(self.model.inputs[0], self.model.layers[-1].input)
        return tf.function(body, autograph=False).get_concrete_function(self._ids)

    @cached_property
    def _moments(self) -> list[Any]:
        """Adam's means for each of the weights, and then its mean squares."""
        return [tf.Variable(tf.zeros(weights.shape)) for weights in 2 * self.model.trainable_weights]

    @cached_property
    def _step(self) -> Callable[..., Any]:
        """One traced update for batches of every shape. XLA would compile each shape, and be slower."""
        model, trainable = self.model, self.model.trainable_weights
        means, squares = self._moments[: len(trainable)], self._moments[len(trainable) :]

        def step(ids: Any, targets: Any, schedule: Any, prior_share: Any) -> Any:
            with tf.GradientTape() as tape:
                scores = every_class(model(ids, training=True))
                loss = -tf.reduce_sum(targets * tf.math.log(scores + 1e-7))
                objective = loss + prior_share * sum(model.losses)
            gradients, (rate, count) = tape.gradient(objective, trainable), tf.unstack(schedule)
            # TensorFlow's fused Adam is quicker than Keras's, both to trace and to run.
            for weights, mean, square, gradient in zip(trainable, means, squares, gradients, strict=True):
                tf.raw_ops.ResourceApplyAdam(
                    var=weights.value.handle,
                    m=mean.handle,
                    v=square.handle,
                    beta1_power=_ADAM["beta1"] ** count,
                    beta2_power=_ADAM["beta2"] ** count,
                    lr=rate * (self._recipe.vector_rate if weights.name == "embeddings" else 1),
                    grad=tf.convert_to_tensor(gradient),
                    **_ADAM,
                )
            return loss

        signature = self._ids, tf.TensorSpec([None, None]), tf.TensorSpec([2]), tf.TensorSpec([])
        return tf.function(step, autograph=False).get_concrete_function(*signature)


def weigh(classes: np.ndarray, *, balance: bool) -> np.ndarray:
    """[texts, classes] targets: each text's weight in its class's column. The mean weight is 1."""
    counts = np.bincount(classes)
    weights = 1 / counts if balance else np.ones(len(counts))
    return np.diag(weights / np.average(weights, weights=counts)).astype(np.float32)[classes]
