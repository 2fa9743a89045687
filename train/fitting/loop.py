"""The training loop."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

from export.checkpoint import Checkpoint, every_class
from train.fitting import batches
from train.fitting.calibrate import best_temperature, log_loss
from train.recipe import Corpus, Lessons, Recipe


@dataclass(frozen=True)
class Epoch:
    loss: float
    validation_loss: float | None = None
    validation_accuracy: float | None = None


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during training, with the best weights so far."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint


def fit(
    checkpoint: Checkpoint,
    recipe: Recipe,
    training: Corpus,
    validation: Corpus,
    lessons: Lessons | None,
    seed: int,
    deadline: float,
) -> list[Epoch]:
    """Fit the checkpoint's model, and leave it with the weights of its best epoch.

    Raises `TimeoutError` when `time.monotonic()` passes the deadline.
    """
    model, rng = checkpoint.model, np.random.default_rng(seed)
    targets = np.diag(class_weights(training.classes, balance=recipe.balance))[training.classes]
    labelled = targets.sum()
    if lessons:
        tokenizer = checkpoint.manifest.tokenizer()
        training = replace(
            training, rows=[*training.rows, *(tokenizer.encode(text)[0] for text in lessons.texts)]
        )
        targets = np.vstack([targets, lessons.targets], dtype=np.float32)
    steps = len(batches.plan(training, recipe, rng))
    prior_share = labelled / targets.sum()  # a model sets its prior for the labelled texts alone
    targets *= steps / targets.sum()  # a text weighs the same in a batch of any size
    epochs = max(recipe.epochs, -(-recipe.min_steps // steps))
    # Patience is a share of the run, however many epochs a small data set needs.
    patience = recipe.patience * epochs // recipe.epochs
    step = _step_function(model, recipe, steps * epochs, prior_share)
    chances = batches.hiding_chances(training, recipe)

    history: list[Epoch] = []
    best_loss, best_epoch, best_weights = np.inf, 0, None
    try:
        with tqdm(total=steps * epochs, desc="Training", unit="batch", disable=None) as progress:
            for epoch in range(epochs):
                losses = []
                for rows in batches.plan(training, recipe, rng):
                    ids = batches.padded(training, rows, chances, rng)
                    losses.append(float(step(ids, targets[rows])))
                    progress.update()
                    if time.monotonic() > deadline:
                        raise TimeoutError
                history.append(result := _measure(checkpoint, recipe, validation, float(np.mean(losses))))
                if result.validation_loss is None:
                    continue
                progress.set_postfix_str(f"epoch {epoch + 1}, validation {result.validation_accuracy:.1%}")
                if result.validation_loss < best_loss:
                    best_loss, best_epoch, best_weights = result.validation_loss, epoch, model.get_weights()
                elif epoch - best_epoch >= patience:
                    break
    except KeyboardInterrupt:
        raise Interrupted(checkpoint) from None
    finally:
        if best_weights:
            model.set_weights(best_weights)
    return history


def class_weights(classes: np.ndarray, *, balance: bool) -> np.ndarray:
    counts = np.bincount(classes)
    weights = 1 / counts if balance else np.ones(len(counts))
    return (weights / np.average(weights, weights=counts)).astype(np.float32)


def _step_function(
    model: Any, recipe: Recipe, steps: int, prior_share: float
) -> Callable[[np.ndarray, np.ndarray], Any]:
    """One traced update for batches of every shape. XLA would compile each shape, and be slower."""
    rate = recipe.learning_rate
    optimizer = keras.optimizers.Adam(
        keras.optimizers.schedules.CosineDecay(rate, steps) if recipe.cosine_decay else rate
    )
    weights = model.trainable_weights
    optimizer.build(weights)

    def step(ids: Any, targets: Any) -> Any:
        with tf.GradientTape() as tape:
            scores = every_class(model(ids, training=True))
            loss = -tf.reduce_sum(targets * tf.math.log(scores + 1e-7))
            objective = loss + float(prior_share) * sum(model.losses)
        optimizer.apply(tape.gradient(objective, weights))
        return loss

    signature = (
        tf.TensorSpec([None, recipe.padding.length], tf.int32),
        tf.TensorSpec([None, None], tf.float32),
    )
    return tf.function(step, autograph=False).get_concrete_function(*signature)


def _measure(checkpoint: Checkpoint, recipe: Recipe, validation: Corpus, loss: float) -> Epoch:
    if not validation.rows:
        return Epoch(loss)
    scores = checkpoint.scores_of_rows(validation.rows)
    classes = validation.classes
    # An epoch is not the worse for overconfidence that calibration will take away.
    temperature = best_temperature(scores, classes) if recipe.calibrate else 1.0
    return Epoch(loss, log_loss(scores, classes, temperature), float(np.mean(scores.argmax(1) == classes)))
