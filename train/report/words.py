"""Which words tell the classes apart, and where the model has put them."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile

import numpy as np

from export.checkpoint import Checkpoint
from runtime.labelled import Examples
from runtime.text.splitter import utf8
from runtime.text.tokenizer import ID_BYTES
from train.data.split import MIN_TEXTS_TO_RANK
from train.text.vocabulary import count_words, rank_words

# Bounds that keep the report's time the same for any amount of data.
SAMPLE_TEXTS = 40_000
SAMPLE_BYTES = 8_000_000
RANKED_WORDS = 5_000

# Each word is credited with so many more texts, spread over the classes by their size. It keeps a name
# that a few texts of one class have from outranking "awful".
SMOOTHING = 10


@dataclass(frozen=True)
class Polarity:
    words: Sequence[str]  # the commonest first
    shares: np.ndarray  # [words]: the share of the texts that have it
    ratios: np.ndarray  # [classes, words]: the log of its share in a class over its share in the others
    texts: int

    def telling(self, class_: int, count: int) -> list[int]:
        ratios = self.ratios[class_]
        return [place for place in np.argsort(-ratios, kind="stable")[:count].tolist() if ratios[place] > 0]


@dataclass(frozen=True)
class WordMap:
    places: Sequence[int]  # in `Polarity.words`
    points: np.ndarray  # [places, 2]
    axes: tuple[str, str]


def polarity(checkpoint: Checkpoint, data: Examples) -> Polarity:
    """Counts words, not ids, so that it means the same for a model that hashes them."""
    tokenizer = checkpoint.manifest.tokenizer()
    samples = _samples(data, checkpoint.manifest.labels)
    counts = [count_words(texts, tokenizer) for texts in samples]
    total: Counter[str] = Counter()
    for each in counts:
        total.update(each)
    words = rank_words(total, 2 if len(data) >= MIN_TEXTS_TO_RANK else 1)[:RANKED_WORDS]

    sizes = np.array([[len(texts)] for texts in samples])
    places = {word: place for place, word in enumerate(words)}
    inside = np.zeros((len(counts), len(words)))
    for row, each in zip(inside, counts, strict=True):
        for word in each.keys() & places.keys():
            row[places[word]] = each[word]
    everywhere, texts = inside.sum(axis=0), int(sizes.sum())
    floor = SMOOTHING / texts
    ratios = np.log((inside / sizes + floor) / ((everywhere - inside) / (texts - sizes) + floor))
    return Polarity(words, everywhere / texts, ratios, texts)


def _samples(data: Examples, labels: Sequence[str]) -> list[list[str]]:
    """Texts of each class, so that a rare class is seen whole even among a million rows."""
    classes = defaultdict(list)
    for text, label in zip(data.texts, data.labels, strict=True):
        classes[label].append(text)
    samples, sample = [], random.Random(0).sample
    for label in labels:
        texts = sample(classes[label], min(len(classes[label]), SAMPLE_TEXTS // len(labels) + 1))
        sizes = accumulate(len(utf8(text)) for text in texts)
        fitting = len(list(takewhile(lambda size: size < SAMPLE_BYTES / len(labels), sizes)))
        samples.append(texts[: fitting + 1])
    return samples


def word_map(checkpoint: Checkpoint, words: Polarity, places: Sequence[int]) -> WordMap | None:
    """The first two principal components of these words' vectors, as far as the model has vectors."""
    tokenizer = checkpoint.manifest.tokenizer()
    start = len(tokenizer.look_up([])[0])
    chosen: dict[int, int] = {}  # an id to its first word, as spellings and hashed words share ids
    for place in places:
        packed, known, _ = tokenizer.look_up([utf8(words.words[place])])
        if known and len(packed) == start + ID_BYTES:
            chosen.setdefault(int.from_bytes(packed[start:], "little"), place)
    tables = [weight.numpy() for weight in checkpoint.model.weights if weight.name == "embeddings"]
    if not tables or len(chosen) < 2:
        return None

    # Side by side, not averaged: each member of an ensemble has axes of its own.
    vectors = np.hstack([table[list(chosen)] for table in tables]).astype(np.float64)
    places = list(chosen.values())
    if vectors.shape[1] == 1:
        points = np.column_stack([vectors, np.log10(words.shares[places])])
        return WordMap(places, points, ("the word's one weight", "log₁₀ of its share of the texts"))
    directions, lengths, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    first, second = lengths[:2] ** 2 / (np.sum(lengths**2) or 1)
    axes = f"first component, {first:.0%} of the variance", f"second component, {second:.0%}"
    return WordMap(places, directions[:, :2] * lengths[:2], axes)
