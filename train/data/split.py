"""The division of labelled texts into training and validation."""

import hashlib
import json
import random
from collections import defaultdict
from collections.abc import Sequence

from runtime.labelled import Examples
from runtime.text.tokenizer import Tokenizer

MIN_TEXTS_TO_SPLIT = 50  # with fewer, a validation split measures nothing and training needs every text


def wording(tokenizer: Tokenizer, text: str) -> bytes:
    """Equal for texts that repeat each other, whatever their case, spacing and punctuation."""
    return b" ".join(tokenizer.words(text))


def hold_out(
    data: Examples, tokenizer: Tokenizer, share: float, most: int | None, seed: int
) -> tuple[Examples, Examples]:
    """A stratified (training, validation) pair. Texts of the same words all land on one side."""
    repeats = defaultdict(list)
    for place, text in enumerate(data.texts):
        repeats[wording(tokenizer, text)].append(place)
    if len(repeats) < MIN_TEXTS_TO_SPLIT:
        return data, data.subset([])
    classes = defaultdict(list)
    for places in repeats.values():
        classes[data.labels[places[0]]].append(places)

    share = min(share, (most or len(data)) / len(repeats))
    sample, held = random.Random(seed).sample, set[int]()
    for groups in classes.values():
        count = min(max(round(share * len(groups)), 1), len(groups) - 1)
        held.update(place for group in sample(groups, count) for place in group)
    return data.subset(i for i in range(len(data)) if i not in held), data.subset(sorted(held))


def fingerprint(splits: Sequence[Examples | None], *settings: object) -> str:
    """Equal only for the same texts, labels and settings."""
    digest = hashlib.sha256(repr(settings).encode())
    for split in splits:
        for example in zip(split.texts, split.labels, strict=True) if split else ():
            digest.update(json.dumps(example).encode())
        digest.update(b"\n")
    return digest.hexdigest()
