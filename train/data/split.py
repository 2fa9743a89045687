"""The division of labelled texts into those that a model learns from and those that it is measured on."""

import hashlib
import json
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from runtime.errors import SentimentError
from runtime.labelled import Examples
from runtime.text.tokenizer import Tokenizer
from train.text.rules import standard_rules

FOLDS = 5
MAX_CROSS_VALIDATED = 5_000  # texts; a tenth of more is enough to measure on, and can be spared
MIN_TEXTS_TO_RANK = 50  # with fewer, chance decides which of two models scores higher


@dataclass(frozen=True)
class Splits:
    data: Examples
    validation: Examples | None = None
    test: Examples | None = None
    unlabelled: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if len(labels := sorted(set(self.data.labels))) < 2:
            raise SentimentError(f"training needs two classes or more, and the data has only {labels}")


@dataclass(frozen=True)
class Fold:
    """Places in the data."""

    training: list[int]
    held: list[int]


@cache
def standard_tokenizer() -> Tokenizer:
    return Tokenizer(standard_rules())


def wording(text: str) -> bytes:
    """Equal for texts that repeat each other, whatever their case, spacing and punctuation."""
    return b" ".join(standard_tokenizer().words(text))


def classes_of(examples: Examples, labels: Sequence[str]) -> np.ndarray:
    places = {label: place for place, label in enumerate(labels)}
    return np.array([places[label] for label in examples.labels], int)


def set_aside(
    data: Examples, validation: Examples | None, seed: int, share: float = 0.1, most: int | None = 2_000
) -> tuple[Examples, Examples | None]:
    """The training and the validation texts. Small data keeps all its texts, to be cross-validated."""
    if validation is not None or len(data) <= MAX_CROSS_VALIDATED:
        return data, validation
    return hold_out(data, share, most, seed)


def hold_out(data: Examples, share: float, most: int | None, seed: int) -> tuple[Examples, Examples]:
    """A stratified pair of training and held-out texts."""
    share = min(share, (most or len(data)) / len(data))
    fold = _cut(data, _draw_lots(data, seed), 0, share)
    return data.subset(fold.training), data.subset(fold.held)


def deal(data: Examples, seed: int, count: int = FOLDS) -> list[Fold]:
    """Stratified folds, which hold out each text once. Only a class's last text is never held out."""
    lots = _draw_lots(data, seed)
    folds = [_cut(data, lots, number / count, (number + 1) / count) for number in range(count)]
    return [fold for fold in folds if fold.held]


def _draw_lots(data: Examples, seed: int) -> np.ndarray:
    """For each text a number from 0 up to 1, evenly spread in each class. Repeats of a text share theirs."""
    repeats, sizes = defaultdict(list), Counter(data.labels)
    for place, text in enumerate(data.texts):
        repeats[wording(text)].append(place)
    classes = defaultdict(list)
    for places in repeats.values():
        rarest = min((data.labels[place] for place in places), key=sizes.__getitem__)
        classes[rarest].append(places)
    lots, shuffle = np.empty(len(data)), random.Random(seed).shuffle
    for groups in classes.values():
        shuffle(groups)
        for rank, places in enumerate(groups):
            lots[places] = rank / len(groups)
    return lots


def _cut(data: Examples, lots: np.ndarray, low: float, high: float) -> Fold:
    """Hold out the texts whose lots lie in a range, but leave every class a text to learn from."""
    held = (low <= lots) & (lots < high)
    learned = {data.labels[place] for place in np.flatnonzero(~held).tolist()}
    for place in np.flatnonzero(held).tolist():
        if data.labels[place] not in learned:
            words, alike = wording(data.texts[place]), np.flatnonzero(lots == lots[place]).tolist()
            held[[other for other in alike if wording(data.texts[other]) == words]] = False
            learned.add(data.labels[place])
    return Fold(np.flatnonzero(~held).tolist(), np.flatnonzero(held).tolist())


def fingerprint(splits: Sequence[Examples | None], *settings: object) -> str:
    """Equal only for the same texts, labels and settings."""
    digest = hashlib.sha256(repr(settings).encode())
    for split in splits:
        for example in zip(split.texts, split.labels, strict=True) if split else ():
            digest.update(json.dumps(example).encode())
        digest.update(b"\n")
    return digest.hexdigest()
