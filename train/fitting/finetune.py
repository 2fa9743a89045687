"""Start from an earlier model, with room for new words and other labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import keras
import numpy as np
from scipy import optimize

from export.checkpoint import Checkpoint
from runtime.errors import SentimentError
from runtime.modelfile.manifest import Manifest
from runtime.text.splitter import utf8
from runtime.text.tokenizer import Encoded
from train import models
from train.fitting.calibrate import cross_entropy, read_head, write_head
from train.fitting.loop import Network, weigh
from train.recipe import Corpus, Recipe
from train.text.vocabulary import count_whole_words

# Small steps, so that what the new texts don't mention is kept.
_LEARNING_RATE_SHARE = 0.3
# A domain's words must move far in a few steps, while the layers that read them stay.
_BILSTM: dict[str, Any] = {
    "epochs": 3,
    "min_steps": 0,
    "vector_rate": 10.0,
    "dropout": 0.3,
    "word_dropout": 0.05,
    "rare_word_dropout": 0.0,
}
_PEOPLE, _MIN_PEOPLE = 4, 100  # the id that all people share in the pretrained model, if it has so many
_HEAD_PRIOR = 1.0  # holds the last layer to its start
_HEAD_TEXTS = 10_000
_MAX_REFUSED = 0.05  # of the new texts, by the earlier model's guard against other languages


def recipe_for(earlier: Checkpoint) -> Recipe:
    """The earlier model's own recipe, set to start from its layers and weights."""
    manifest, origin = earlier.manifest, earlier.manifest.origin
    if origin is None or origin.model not in models.NAMES:
        raise SentimentError("--init needs a checkpoint that `python -m train` wrote")
    recipe = models.recipe_named(origin.model)
    if recipe.counted or not isinstance(earlier.model.layers[-1], keras.layers.Dense):
        kind = f"{recipe.name}, which is computed from counts" if recipe.counted else "an ensemble"
        raise SentimentError(f"--init cannot fine-tune {kind}: train anew on the old and the new --data")

    config = keras.saving.serialize_keras_object(earlier.model)

    def first(setting: str, *class_names: str) -> Any:
        return next((layer[setting] for name in class_names for layer in _find_layers(name, config)), 0)

    width = first("output_dim", "Embedding")
    hidden = first("units", "LSTM", "SimpleRNN", "Dense") if recipe.embedding else width
    recipe = replace(
        recipe,
        build=_rebuild,
        earlier=earlier,
        rules=manifest.rules,
        padding=manifest.padding,
        words=max(origin.max_words, len(manifest.vocabulary)),
        piece_share=0.0,
        max_share=1.0,  # pruning would renumber the earlier words
        polarity_cutoff=0.0,
        embedding=recipe.embedding and width,
        units=recipe.units and hidden,
        dropout=first("rate", "Dropout"),
        learning_rate=recipe.learning_rate * _LEARNING_RATE_SHARE,
    )
    return replace(recipe, **_BILSTM) if recipe.name == "bilstm" else recipe


def extend(earlier: Manifest, words: Sequence[str], size: int) -> Manifest:
    """With ids for `words`, the commonest first. To stay within `size`, the rarest other entries go."""
    old, places = list(earlier.vocabulary), _place_spellings(earlier.vocabulary)
    names, whole = _find_names(old), count_whole_words(old)
    new = [word for word in words if word not in places or word in names][: size // 2]
    if earlier.rules.hash_buckets:  # a hashed word has learned where it is
        new = []
    used = {places[word] for word in words if word in places}

    def rarity(id_: int) -> float:
        if len(old[id_]) <= 1 or id_ in used:  # reserved ids, marks, letters and emoji stay longest
            return id_ / len(old) - 2
        if id_ < whole:
            return id_ / whole
        return (id_ - whole) / (len(old) - whole) if len(old) > size else -1  # pieces go only to save bytes

    kept = sorted(sorted(range(len(old)), key=rarity)[: size - len(new)])
    if freed := names.intersection(new):
        old[_PEOPLE] = " ".join(word for word in old[_PEOPLE].split() if word not in freed)
    entries = [*(old[id_] for id_ in kept if id_ < whole), *new, *(old[id_] for id_ in kept if id_ >= whole)]

    language = earlier.language
    if language:
        weights = dict(zip(old, language.weights, strict=False))
        usual = int(np.median([weight for weight in language.weights[:whole] if weight > 0] or [1]))
        # Reserved entries have no spelling, and keep their places.
        moved = [
            weights.get(entry, usual) if entry else language.weights[id_] for id_, entry in enumerate(entries)
        ]
        language = replace(language, weights=[*moved, *language.weights[len(old) :]])
    return replace(earlier, vocabulary=entries, language=language, probes=(), profile=None)


def _find_names(vocabulary: Sequence[str]) -> set[str]:
    """The names that share the pretrained model's id for people, and may be a domain's products or firms.

    They end that entry, in alphabetical order. The groups of people before them never get ids of their own.
    """
    spellings = " ".join(vocabulary[_PEOPLE : _PEOPLE + 1]).split()
    start = max(
        (place for place in range(1, len(spellings)) if spellings[place - 1] > spellings[place]), default=0
    )
    return set(spellings[start + 1 :]) if len(spellings) >= _MIN_PEOPLE else set()


def readable_share(manifest: Manifest, encoded: Sequence[Encoded]) -> float:
    """Of the texts that have any word, the share that would get a label."""
    verdicts = [
        manifest.readable(packed, known, unknown) for packed, known, unknown in encoded if known + unknown
    ]
    return float(np.mean(verdicts)) if verdicts else 0.0


def guard_suits(manifest: Manifest, encoded: Sequence[Encoded]) -> bool:
    """Whether the earlier model's guard against other languages lets the new texts through."""
    stray = 1 / (len(encoded) + 1)  # one odd text among few is no reason to give the guard up
    return readable_share(manifest, encoded) >= 1 - _MAX_REFUSED - stray


def fit_head(network: Network, corpus: Corpus, recipe: Recipe) -> None:
    """Logistic regression for the last layer, so that its first errors don't undo what the rest knows."""
    stride = len(corpus.rows) // _HEAD_TEXTS + 1
    features = network.features(corpus.rows[::stride]).astype(np.float64)
    targets = weigh(corpus.classes, balance=recipe.balance)[::stride]
    features = np.column_stack([features, np.ones(len(features))])
    start = np.vstack(read_head(network.model))

    def cost(change: np.ndarray) -> tuple[float, np.ndarray]:
        loss, slopes = cross_entropy(features @ (start + change.reshape(start.shape)), targets)
        return loss + _HEAD_PRIOR * change @ change / 2, (features.T @ slopes).ravel() + _HEAD_PRIOR * change

    result = optimize.minimize(
        cost, np.zeros(start.size), jac=True, method="L-BFGS-B", options={"maxiter": 100}
    )
    head = start + result.x.reshape(start.shape)
    write_head(network.model, head[:-1], head[-1])


def _rebuild(recipe: Recipe, corpus: Corpus) -> Any:
    """The earlier model, for the corpus's ids and labels."""
    assert recipe.earlier
    earlier, labels = recipe.earlier, corpus.manifest.labels
    config = keras.saving.serialize_keras_object(earlier.model)
    for embedding in _find_layers("Embedding", config):
        # The prior would wipe out every word that the new texts lack.
        embedding.update(input_dim=corpus.id_count, embeddings_regularizer=None)
    for dropout in _find_layers("Dropout", config):
        dropout.update(rate=recipe.dropout)
    config["config"]["layers"][-1]["config"].update(units=len(labels), activation="softmax")
    model = keras.saving.deserialize_keras_object(config)
    for before, after in zip(earlier.model.weights[:-2], model.weights[:-2], strict=True):
        is_table = before.name == "embeddings"
        after.assign(_move_vectors(before.numpy(), earlier.manifest, corpus.manifest) if is_table else before)

    # A label that keeps its name keeps its weights.
    trained, head = np.vstack(read_head(earlier.model)), np.zeros_like(np.vstack(read_head(model)))
    columns = {label.casefold(): column for column, label in enumerate(earlier.manifest.labels)}
    for column, label in enumerate(labels):
        if label.casefold() in columns:
            head[:, column] = trained[:, columns[label.casefold()]]
    write_head(model, head[:-1], head[-1])
    return model


def _move_vectors(table: np.ndarray, old: Manifest, new: Manifest) -> np.ndarray:
    """A new word starts from the mean of the ids that it was read as."""
    places = _place_spellings(old.vocabulary)
    tokenizer = replace(old, rules=replace(old.rules, start_id=None)).tokenizer()
    moved = np.zeros((len(new.vocabulary), table.shape[1]), np.float32)
    for id_, entry in enumerate(new.vocabulary):
        word = entry.partition(" ")[0]
        if not word or word in places:
            moved[id_] = table[places.get(word, id_)]
        elif packed := tokenizer.look_up([utf8(word)])[0]:
            moved[id_] = table[np.frombuffer(packed, "<i4")].mean(axis=0)
    return np.vstack([moved, table[len(old.vocabulary) :]])  # and the hashed ids


def _place_spellings(vocabulary: Sequence[str]) -> dict[str, int]:
    return {word: id_ for id_, entry in enumerate(vocabulary) for word in entry.split()}


def _find_layers(class_name: str, config: Any) -> Iterator[dict[str, Any]]:
    if isinstance(config, dict):
        if config.get("class_name") == class_name:
            yield config["config"]
        config = list(config.values())
    if isinstance(config, list):
        for value in config:
            yield from _find_layers(class_name, value)
