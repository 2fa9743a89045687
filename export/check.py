"""Hold an exported file, run through `runtime`, against the Keras model that it came from."""

from __future__ import annotations

import random
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from runtime import Classifier, SentimentError
from runtime.labelled import Examples
from runtime.modelfile.manifest import Manifest

if TYPE_CHECKING:
    from export.checkpoint import Checkpoint

# The most that a score may move: (any one score, the mean over all texts).
TOLERANCES = {"none": (1e-4, 1e-4), "float16": (0.05, 0.002), "int8": (0.5, 0.015)}
# Labels may flip where Keras itself is torn. Where its best score leads by this much, almost none may.
CLEAR_LEAD, MAX_CLEAR_FLIPS = 0.1, 0.005


@dataclass(frozen=True)
class Exported:
    path: Path
    size: int  # bytes
    texts: int
    agreement: float  # the share of equal labels
    largest_difference: float
    keras_accuracy: float | None  # None without labelled texts
    file_accuracy: float | None
    summary: str = ""  # how the user's files were understood


def check_file(checkpoint: Checkpoint, path: Path, quantize: str, sample: Examples | None) -> Exported:
    """Raise `SentimentError` unless the file is faithful, on `texts` and on texts of every awkward length."""
    classifier = Classifier(path)
    texts, labels = (sample.texts, sample.labels) if sample else ((), ())
    made_up = _texts_of_many_lengths(checkpoint.manifest)
    predictions = [*classifier.predict_batch(texts), *map(classifier.predict, made_up)]
    actual = np.array([list(prediction.scores.values()) for prediction in predictions])
    expected = checkpoint.scores([*texts, *made_up])

    differences = np.abs(actual - expected).max(axis=1)
    equal = actual.argmax(axis=1) == expected.argmax(axis=1)
    second, best = np.sort(expected)[:, -2:].T
    clear_flips = np.mean(~equal & (best - second > CLEAR_LEAD))
    largest, mean = TOLERANCES[quantize]
    if not (differences.max() <= largest and differences.mean() <= mean and clear_flips <= MAX_CLEAR_FLIPS):
        way_out = "report this as a fault" if quantize == "none" else "try --quantize none"
        raise SentimentError(
            f"the exported model is not faithful, so no file was written: {equal.mean():.1%} of its labels "
            f"equal Keras's, and scores differ by up to {differences.max():.2g} "
            f"(mean {differences.mean():.2g}); {way_out}"
        )
    classifier.self_test()

    def accuracy(scores: np.ndarray) -> float | None:
        chosen = np.array(classifier.labels)[scores[: len(labels)].argmax(axis=1)]
        return float(np.mean(chosen == np.array(labels))) if labels else None

    count = len(texts) or len(made_up)
    agreement = float(equal[:count].mean())
    return Exported(
        path,
        path.stat().st_size,
        count,
        agreement,
        float(differences.max()),
        accuracy(expected),
        accuracy(actual),
    )


def _texts_of_many_lengths(manifest: Manifest) -> list[str]:
    """Common words at random, in lengths around the first window edges and around a fixed length."""
    words = [word for entry in manifest.vocabulary[:2000] for word in entry.split()[:1]] or list("abcdefgh")
    edge = manifest.padding.length or 16 * manifest.padding.multiple
    lengths = [*range(1, 2 * manifest.padding.multiple + 10), max(edge - 1, 1), edge, edge + 1]
    choices = random.Random(0).choices
    return [" ".join(choices(words, k=length)) for length in lengths]
