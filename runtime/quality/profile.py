"""What a set of texts looks like to a model. Training stores it, and `runtime.drift` compares with it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import sqrt
from typing import Any

from runtime.modelfile.manifest import Manifest


def figures(manifest: Manifest, scored: Iterable[tuple[str, Sequence[float]]]) -> dict[str, Any]:
    """Figures of (text, scores) pairs, ready for JSON, in constant memory. They hold no word of any text.

    Each figure is a mean over texts, so that one long text weighs no more than a short one.
    """
    tokenizer = manifest.tokenizer()
    unknown_share, confidence = _Moments(), _Moments()
    labels: Counter[str | None] = Counter()
    for text, scores in scored:
        _, known, unknown = tokenizer.encode(text)
        unknown_share.add(unknown / max(known + unknown, 1))
        readable = manifest.readable(known, unknown)
        confidence.add(max(scores) if readable else 0.0)
        labels[manifest.labels[scores.index(max(scores))] if readable else None] += 1
    texts = labels.total()
    return {
        "texts": texts,
        "unknown": unknown_share.over(texts),
        "confidence": confidence.over(texts),
        "labels": {label: round(labels[label] / max(texts, 1), 5) for label in manifest.labels},
    }


class _Moments:
    def __init__(self) -> None:
        self._sum = self._squares = 0.0

    def add(self, value: float) -> None:
        self._sum += value
        self._squares += value * value

    def over(self, count: int) -> dict[str, float]:
        mean, square = self._sum / max(count, 1), self._squares / max(count, 1)
        return {"mean": round(mean, 5), "deviation": round(sqrt(max(square - mean * mean, 0)), 5)}
