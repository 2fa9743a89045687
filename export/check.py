"""Hold an exported file, run through `runtime`, against the Keras model that it came from."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from export.probes import make_up_texts
from runtime import Classifier, SentimentError
from runtime.labelled import Examples

if TYPE_CHECKING:
    from export.checkpoint import Checkpoint

# The most that a score may move: (any one score, the mean over all texts).
TOLERANCES = {"none": (1e-4, 1e-4), "float16": (0.01, 0.0005), "int8": (0.1, 0.01)}
# Labels may flip where Keras itself is torn. Where its best score leads by this much, almost none may.
CLEAR_LEAD, MAX_CLEAR_FLIPS = 0.1, 0.005
MIN_KAPPA = 0.15  # the share of the way from chance to 100% that an imported model must get
_FEW_TEXTS = 20  # on fewer, even a good model cannot show that it is not lucky


@dataclass(frozen=True, kw_only=True)
class Exported:
    path: Path
    size: int  # bytes
    texts: int  # that the figures rest on: the labelled ones, or else made-up ones
    agreement: float  # the share of labels that equal Keras's
    largest_difference: float  # from Keras's scores
    keras_accuracy: float | None  # None without labelled texts
    file_accuracy: float | None
    # For MediaPipe, and with labelled texts: the ordinary file's share of equal labels, and its accuracy.
    ordinary_agreement: float | None = None
    ordinary_accuracy: float | None = None
    summary: str = ""  # how the user's files were understood


def check_file(
    checkpoint: Checkpoint, path: Path, quantize: str, sample: Examples | None, *, exact: bool = True
) -> Exported:
    """Raise `SentimentError` unless the file is faithful, on the sample and on texts of every awkward length.

    A file whose tokenizer is not `exact` is only measured on the sample.
    """
    classifier = Classifier(path)
    texts, made_up = sample.texts if sample else [], make_up_texts(checkpoint.manifest)
    predictions = [*classifier.predict_batch(texts), *map(classifier.predict, made_up)]
    actual = np.array([list(prediction.scores.values()) for prediction in predictions])
    expected = checkpoint.scores([*texts, *made_up])
    first = 0 if exact else len(texts)
    _require_faithful(actual[first:], expected[first:], quantize)
    classifier.self_test()

    count = len(texts) or len(made_up)
    labels = np.array(classifier.labels)
    file_labels, keras_labels = labels[actual[:count].argmax(axis=1)], labels[expected[:count].argmax(axis=1)]
    return Exported(
        path=path,
        size=path.stat().st_size,
        texts=count,
        agreement=share_equal(file_labels, keras_labels),
        largest_difference=float(np.abs(actual - expected).max()),
        keras_accuracy=share_equal(keras_labels, sample.labels) if sample else None,
        file_accuracy=share_equal(file_labels, sample.labels) if sample else None,
    )


def share_equal(labels: Any, others: Any) -> float:
    return float(np.mean(np.array(labels) == np.array(others)))


def _require_faithful(actual: np.ndarray, expected: np.ndarray, quantize: str) -> None:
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


def require_above_chance(checkpoint: Checkpoint, sample: Examples, summary: str) -> None:
    """A wrong vocabulary exports faithfully, so only labels can show it. This is Cohen's test of kappa."""
    labels = list(checkpoint.manifest.labels)
    truth = np.array([labels.index(label) for label in sample.labels])
    answers = checkpoint.scores(sample.texts).argmax(axis=1)
    true_shares, answer_shares = (
        np.bincount(each, minlength=len(labels)) / len(sample) for each in (truth, answers)
    )
    accuracy, chance = share_equal(answers, truth), float(true_shares @ answer_shares)
    variance = chance + chance**2 - (true_shares * answer_shares) @ (true_shares + answer_shares)
    if true_shares.max() == 1:  # with one class, chance would be the accuracy itself
        chance = 1 / len(labels)
    luck = 1.64 * np.sqrt(abs(variance) / len(sample)) if len(sample) >= _FEW_TEXTS else 0
    if accuracy - chance < max(MIN_KAPPA * (1 - chance), luck):
        raise SentimentError(
            f"the model gets {accuracy:.1%} of the {len(sample):,} texts of --check right, and guessing "
            f"would get {chance:.1%}, so no file was written. The likely causes:\n"
            "  --labels is not in the order of the model's outputs\n"
            "  --vocab is from another run, or --tokenizer or --num-words is not training's\n"
            "  --padding, --truncating or --max-length is not training's\n"
            "  the texts are too few, unlike training's, or not cleaned as training's were\n"
            f"The files were read so:\n{summary}"
        )
