"""What defines a kind of model: its tokenizing, its layers and how it is fitted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import keras
import numpy as np

from runtime.labelled import Examples
from runtime.modelfile.manifest import Manifest
from runtime.text.padding import Padding
from runtime.text.rules import Rules
from runtime.text.tokenizer import Tokenizer
from train.text.rules import standard_rules


@dataclass(frozen=True)
class Corpus:
    """A split as a model sees it."""

    manifest: Manifest
    id_count: int
    rows: Sequence[bytes]  # packed ids, unpadded
    classes: np.ndarray  # each row's place in `manifest.labels`

    @classmethod
    def encode(cls, split: Examples, manifest: Manifest, tokenizer: Tokenizer) -> "Corpus":
        places = {label: place for place, label in enumerate(manifest.labels)}
        rows = [tokenizer.encode(text)[0] for text in split.texts]
        return cls(
            manifest, tokenizer.id_count, rows, np.array([places[label] for label in split.labels], int)
        )


@dataclass(frozen=True)
class Lessons:
    """Texts with a teacher's probabilities for the sorted labels. A row's sum is that text's weight."""

    texts: Sequence[str]
    targets: np.ndarray
    originals: Sequence[str] = ()  # those that are no variant or copy of another: their words may get ids

    def __add__(self, other: "Lessons") -> "Lessons":
        targets = np.vstack([self.targets, other.targets])
        return Lessons([*self.texts, *other.texts], targets, [*self.originals, *other.originals])


@dataclass(frozen=True, kw_only=True)
class Recipe:
    name: str
    build: Callable[["Recipe", Corpus], Any]  # a Keras model from ids to probabilities, ending in a Dense

    padding: Padding
    rules: Rules = field(default_factory=standard_rules)
    words: int = 20_000  # the most ids in the vocabulary
    stem: str = ""  # a Snowball language, whose spellings of one stem share an id
    min_count: int = 0  # a word in fewer texts gets no id; 0 suits it to the data
    max_share: float = 1.0  # a word in more of the texts is dropped, unless it clearly leans to one class
    polarity_cutoff: float = 0.0  # a word whose log ratio between classes is nearer 0 is dropped

    # A model that has no such part leaves these at 0.
    embedding: int = 0
    units: int = 0
    dropout: float = 0.0

    embeddings: Path | None = None  # word vectors to start from: a file, or `word2vec`
    freeze_embeddings: bool = False
    augment: int = 0  # altered copies of each training text
    ensemble: int = 1

    learning_rate: float = 0.0
    cosine_decay: bool = True
    batch: int = 64
    batch_ids: int = 100_000  # long texts come in smaller batches, to bound memory
    epochs: int = 0  # the most that a large data set gets; 0 if `build` computes the weights itself
    min_steps: int = 0  # a small data set gets more epochs, until it has had so many batches
    patience: int = 3
    word_dropout: float = 0.0  # the share of ids that are made unknown in training
    rare_word_dropout: float = 0.0  # a word that is this share of all the words is hidden half the time
    balance: bool = True  # weigh rare classes up
    calibrate: bool = True
    validation_share: float = 0.1
    max_validation: int | None = 2_000


def ids_input(recipe: Recipe) -> Any:
    return keras.Input((recipe.padding.length,), dtype="int32", name="ids")


def output_layer(corpus: Corpus) -> Any:
    classes = len(corpus.manifest.labels)
    return keras.layers.Dense(1, "sigmoid") if classes == 2 else keras.layers.Dense(classes, "softmax")
