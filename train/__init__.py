"""Fit a Keras text classifier to labelled texts. TensorFlow loads only when it is needed."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from export.sources import ARTIFACTS
from export.startup import start_tensorflow
from runtime.errors import SentimentError
from runtime.labelled import Examples, as_examples
from runtime.text.tokenizer import as_column, as_text
from train.data.outputs import CHECKPOINT, check_folder
from train.data.split import Splits
from train.options import check_options

__all__ = ["Run", "fit"]

Columns = tuple[Iterable[Any], Iterable[Any]]  # texts and their labels


@dataclass(frozen=True)
class Run:
    path: Path  # of the checkpoint
    metrics: dict[str, Any] = field(repr=False)  # what metrics.json holds


def fit(
    texts: Iterable[Any],
    labels: Iterable[Any],
    *,
    out: str | os.PathLike[str] = ARTIFACTS,
    validation: Columns | None = None,
    test: Columns | None = None,
    unlabelled: Iterable[Any] | None = None,
    **options: Any,
) -> Run:
    """Train on two lists, arrays or Series, and write the run into the folder `out`.

    `validation` and `test` are pairs of texts and labels. The other keywords are the options of
    `python -m train`, as in `model="lstm"` or `max_size="300kB"`.
    """
    checked = check_options(options)
    data = as_examples(texts, labels)

    def read(name: str, pair: Columns | None) -> Examples | None:
        if pair is None:
            return None
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise SentimentError(f"{name} must be a pair: give {name}=(texts, labels)")
        return as_examples(*pair, known_labels=sorted(set(data.labels)))

    more = None if unlabelled is None else list(map(as_text, as_column(unlabelled, "unlabelled")))
    return fit_splits(Splits(data, read("validation", validation), read("test", test), more), out, checked)


def fit_splits(splits: Splits, out: str | os.PathLike[str], options: Mapping[str, Any]) -> Run:
    """`fit`, for texts that have been read and options that have been checked."""
    folder = Path(out)
    check_folder(folder)
    start_tensorflow()
    from train.run import conduct

    return Run(folder / CHECKPOINT, conduct(splits, folder, options))
