"""Labelled texts from users' files, with an account of every row."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from runtime.errors import SentimentError
from runtime.tables import rows
from runtime.tables.options import ReadOptions, label_key

__all__ = ["Examples", "ReadOptions", "read_labelled"]


@dataclass(frozen=True)
class Examples:
    texts: list[str]
    labels: list[str]
    summary: str


def read_labelled(
    paths: Sequence[Path],
    options: ReadOptions = ReadOptions(),  # noqa: B008
    *,
    known_labels: Sequence[str] | None = None,
) -> Examples:
    known = {label_key(label): label for label in known_labels or ()}
    texts, labels = [], []
    for path in paths:
        for _, text, label in rows(Path(path), options):
            label = label_key(label)
            if options.labels:
                label = options.labels.get(label, "")
            if text.strip() and label:
                if known and label_key(label) not in known:
                    raise SentimentError(f"{path} has the unknown label {label!r}: rename it with --labels")
                texts.append(text)
                labels.append(known[label_key(label)] if known else label)
    return Examples(texts, labels, f"{len(texts):,} rows: {dict(Counter(labels))}")
