"""What defines a kind of model: its tokenizing, its layers and how it is fitted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import keras
import numpy as np

from runtime.labelled import Examples
from runtime.modelfile.manifest import Manifest
from runtime.text.padding import Padding
from runtime.text.rules import Rules
from runtime.text.tokenizer import Tokenizer
from train.data.split import classes_of
from train.text.rules import standard_rules

if TYPE_CHECKING:
    from export.checkpoint import Checkpoint


@dataclass(frozen=True)
class Corpus:
    """A split as a model sees it."""

    manifest: Manifest
    id_count: int
    rows: Sequence[bytes]  # packed ids, unpadded
    classes: np.ndarray  # each row's place in `manifest.labels`

    @classmethod
    def encode(cls, split: Examples, manifest: Manifest, tokenizer: Tokenizer) -> "Corpus":
        rows = [tokenizer.encode(text)[0] for text in split.texts]
        return cls(manifest, tokenizer.id_count, rows, classes_of(split, manifest.labels))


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
    earlier: "Checkpoint | None" = None  # the model that is fine-tuned

    padding: Padding
    rules: Rules = field(default_factory=standard_rules)
    words: int = 20_000  # the most ids in the vocabulary
    piece_share: float = 0.0  # of the ids, for the pieces in which other words are read
    stem: str = ""  # a Snowball language, whose spellings of one stem share an id
    min_count: int = 0  # a word in fewer texts gets no id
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
    vector_rate: float = 1.0  # word vectors learn so many times as fast
    cosine_decay: bool = True
    batch: int = 64
    batch_ids: int = 100_000  # long texts come in smaller batches, to bound memory
    epochs: int = 0  # the most that a large data set gets; 0 if `build` computes the weights itself
    min_steps: int = 0  # a small data set gets more epochs, until it has had so many batches
    patience: int = 3
    word_dropout: float = 0.0  # the share of ids that are made unknown in training
    rare_word_dropout: float = 0.0  # a word that is this share of all the words is hidden half the time
    balance: bool = True  # weigh rare classes up
    tutored: bool = False  # on small data, it also learns phrases that TF-IDF has labelled
    calibrate: bool = True
    validation_share: float = 0.1
    max_validation: int | None = 2_000

    @property
    def counted(self) -> bool:
        """Whether `build` computes the weights from counts, so that nothing is left to fit."""
        return not self.epochs

    @property
    def prunes(self) -> bool:
        return self.polarity_cutoff > 0 or self.max_share < 1

    @property
    def settings(self) -> dict[str, Any]:
        """The plain values, for people to read."""
        return {name: value for name, value in vars(self).items() if isinstance(value, str | int | float)}


def ids_input(recipe: Recipe) -> Any:
    return keras.Input((recipe.padding.length,), dtype="int32", name="ids")


def output_layer(corpus: Corpus) -> Any:
    classes = len(corpus.manifest.labels)
    return keras.layers.Dense(1, "sigmoid") if classes == 2 else keras.layers.Dense(classes, "softmax")


def average(members: Sequence[Any], recipe: Recipe) -> Any:
    """An ensemble as one model."""
    if len(members) == 1:
        return members[0]
    for number, member in enumerate(members):
        member.name = f"member_{number}"  # copies of one earlier model share its name
    ids = ids_input(recipe)
    return keras.Model(ids, keras.layers.Average()([member(ids) for member in members]))
