"""How well predictions match the truth."""

from collections.abc import Mapping, Sequence
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from runtime.classifier import Prediction

MIN_CONFIDENCES = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_Z = 1.96  # standard errors on each side of a 95% interval


def measure(truth: Sequence[str], predicted: Sequence[str | None], labels: Sequence[str]) -> dict[str, Any]:
    """Scores as fractions, ready for JSON. A prediction of None is wrong, and in no column of `confusion`.

    The macro averages cover the labels that occur in `truth` or in `predicted`, as scikit-learn's do.
    """
    size = len(labels)
    places = {label: place for place, label in enumerate([*labels, None])}
    cells = [places[true] * (size + 1) + places[guess] for true, guess in zip(truth, predicted, strict=True)]
    counts = np.bincount(np.array(cells, np.intp), minlength=size * (size + 1)).reshape(size, size + 1)
    confusion = counts[:, :size]
    right, support, chosen = confusion.diagonal(), counts.sum(axis=1), confusion.sum(axis=0)
    scores = {
        "precision": _share(right, chosen),
        "recall": _share(right, support),
        "f1": _share(2 * right, support + chosen),
    }
    occurring = np.count_nonzero(support + chosen)
    return {
        "accuracy": float(_share(right.sum(), len(cells))),
        "interval": interval(int(right.sum()), len(cells)),
        **{name: float(_share(values.sum(), occurring)) for name, values in scores.items()},
        "count": len(cells),
        "abstained": int(counts[:, size].sum()),
        "classes": {
            label: {**{name: float(values[i]) for name, values in scores.items()}, "support": int(support[i])}
            for i, label in enumerate(labels)
        },
        "confusion": confusion.tolist(),
    }


def interval(part: int, whole: int) -> list[float]:
    """Wilson's 95% bounds of the share `part / whole`, which hold for few texts and for shares near 1."""
    if not whole:
        return [0.0, 1.0]
    middle = part + _Z**2 / 2
    spread = _Z * sqrt(part * (whole - part) / whole + _Z**2 / 4)
    low, high = (middle - spread) / (whole + _Z**2), (middle + spread) / (whole + _Z**2)
    return [low if part else 0.0, high if part < whole else 1.0]


def describe(figures: Mapping[str, Any]) -> str:
    """The main figures of `measure`, in one phrase."""
    low, high = figures["interval"]
    return (
        f"accuracy {figures['accuracy']:.2%} (95% interval {low:.1%} to {high:.1%}) "
        f"and macro F1 {figures['f1']:.2%} on {figures['count']:,} texts"
    )


def thresholds(
    truth: Sequence[str],
    predictions: Sequence[Prediction],
    min_confidences: Sequence[float] = MIN_CONFIDENCES,
) -> list[dict[str, Any]]:
    """What each `min_confidence` would do to predictions that were made without one.

    `answered` and `right` are counts. `share_answered` is of all texts, and `share_right` of the answers.
    """
    confidences = np.array([each.confidence if each.label is not None else -1.0 for each in predictions])
    correct = np.array([each.label == true for true, each in zip(truth, predictions, strict=True)], bool)
    rows = []
    for least in min_confidences:
        kept = confidences >= least
        answered, right = int(kept.sum()), int(correct[kept].sum())
        rows.append(
            {
                "min_confidence": least,
                "answered": answered,
                "right": right,
                "share_answered": float(_share(answered, len(truth))),
                "share_right": float(_share(right, answered)),
                "interval": interval(right, answered),
            }
        )
    return rows


def _share(part: ArrayLike, whole: ArrayLike) -> np.ndarray:
    """A share of nothing is 0."""
    return np.divide(part, np.maximum(whole, 1))
