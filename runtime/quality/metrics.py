"""How well predictions match the truth."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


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
        **{name: float(_share(values.sum(), occurring)) for name, values in scores.items()},
        "count": len(cells),
        "abstained": int(counts[:, size].sum()),
        "classes": {
            label: {**{name: float(values[i]) for name, values in scores.items()}, "support": int(support[i])}
            for i, label in enumerate(labels)
        },
        "confusion": confusion.tolist(),
    }


def _share(part: ArrayLike, whole: ArrayLike) -> np.ndarray:
    """A share of nothing is 0."""
    return np.divide(part, np.maximum(whole, 1))
