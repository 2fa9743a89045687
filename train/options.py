"""The options of training. One table serves the command line and `train.fit`'s keywords."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from export.sources import checkpoint_named
from runtime.errors import SentimentError, require
from runtime.tables.options import parse_labels
from train import models
from train.text.english import stop_words

if TYPE_CHECKING:
    from train.recipe import Recipe

BACK_TRANSLATION = "back-translation"
WORD2VEC = Path("word2vec")


@dataclass(frozen=True)
class Option:
    read: Callable[[Any], Any]  # takes what was typed, or a Python value; a ValueError says what it must be
    help: str
    syntax: Mapping[str, Any]  # for argparse


def number(kind: type, low: float, high: float, help_: str = "") -> Option:
    def read(value: object) -> float:
        try:
            if low <= (result := kind(str(value))) <= high:
                return result
        except ValueError:
            pass
        raise ValueError(f"a {'whole ' * (kind is int)}number from {low} to {high}")

    return Option(read, help_, {"metavar": "N" if kind is int else "X"})


def _choice(names: Sequence[str], help_: str = "") -> Option:
    def read(value: str) -> str:
        if value not in names:
            raise ValueError(f"one of {', '.join(names)}")
        return value

    return Option(read, help_, {"choices": names})


def _read_switch(value: object) -> bool:
    if value not in (True, False):
        raise ValueError("True or False")
    return bool(value)


def _read_size(value: object) -> int:
    if isinstance(value, int):
        return value
    if not (match := re.fullmatch(r"([0-9]*\.?[0-9]+) ?([km])(i?)b?", str(value).strip().lower())):
        raise ValueError("a size like 300kB or 0.5MB")
    amount, prefix, binary = match.groups()
    return int(float(amount) * (1024 if binary else 1000) ** (1 if prefix == "k" else 2))


def _read_language(value: object) -> str:
    require("train", "snowballstemmer")
    from snowballstemmer import algorithms

    name = {True: "english", False: "none"}[value] if isinstance(value, bool) else value
    return _choice(["none", *sorted(algorithms())]).read(name).removeprefix("none")


def _read_vectors(value: Any) -> Path:
    path = Path(value)
    if path == WORD2VEC:
        require("word2vec", "gensim")
    elif not path.is_file():
        raise ValueError("a file of vectors that exists, or `word2vec`")
    return path


def _read_augmentation(value: object) -> object:
    if isinstance(value, bool):
        return 2 * value
    try:
        return value if value == BACK_TRANSLATION else number(int, 1, 20).read(value)
    except ValueError as error:
        raise ValueError(f"{error}, or {BACK_TRANSLATION}") from None


def _read_renaming(value: object) -> dict[str, str]:
    if isinstance(value, Mapping):
        value = ",".join(f"{old}={new}" for old, new in value.items())
    return parse_labels(str(value), "--teacher-labels")


def _read_pair(value: Any) -> list[str]:
    if isinstance(value, str) or len(value) != 2:
        raise ValueError("two values, there and back")
    return list(map(str, value))


_SIDES, _PAIR = ("pre", "post"), {"nargs": 2, "metavar": ("THERE", "BACK")}
_RUN = {
    "model": _choice(
        models.NAMES, "train it from scratch (default: fine-tune `pretrained` where that helps)"
    ),
    "init": Option(
        lambda name: checkpoint_named(Path(name)),
        "a checkpoint to fine-tune, or `pretrained`",
        {"metavar": "MODEL"},
    ),
    "max_size": Option(_read_size, "of the int8 TFLite file, such as 300kB", {"metavar": "SIZE"}),
    "seed": number(int, 0, 2**32 - 1, "the same seed gives the same model (default: 0)"),
}
_SHAPE = {
    "stop_words": Option(
        _read_switch, "drop English's, but no negation", {"action": argparse.BooleanOptionalAction}
    ),
    "stem": Option(
        _read_language,
        "give the spellings of one Snowball stem one id (english; `none` turns it off)",
        {"nargs": "?", "const": True, "metavar": "LANGUAGE"},
    ),
    "words": number(int, 10, 1_000_000, "the most ids in the vocabulary"),
    "polarity_cutoff": number(float, 0, 10, "drop words whose log ratio between classes is nearer 0"),
    "hash_buckets": number(int, 2, 1_000_000, "ids for the words outside the vocabulary"),
    "length": number(int, 1, 10_000, "pad or cut every text to so many ids"),
    "pad": _choice(_SIDES, "pad before or after the text"),
    "cut": _choice(_SIDES, "cut a long text's start or end off"),
    "embedding_size": number(int, 1, 1024, "numbers in a word's vector"),
    "units": number(int, 1, 1024, "of the hidden or recurrent layer"),
    "embeddings": Option(
        _read_vectors,
        "GloVe or word2vec vectors to start from, or `word2vec` to learn them from the texts",
        {"metavar": "FILE"},
    ),
    "freeze_embeddings": Option(
        _read_switch, "keep them as they are", {"action": "store_const", "const": True}
    ),
}
_FITTING = {
    "min_count": number(int, 1, 1_000_000, "a word in fewer texts gets no id; privacy always asks for 3"),
    "dropout": number(float, 0, 0.9, "the share that training drops"),
    "learning_rate": number(float, 1e-6, 1, "Adam's, at the start"),
    "epochs": number(int, 1, 10_000, "the most passes over the texts"),
    "augment": Option(
        _read_augmentation,
        f"add N altered copies of each text (2), or with `{BACK_TRANSLATION}` a paraphrase",
        {"nargs": "?", "const": True, "metavar": "N"},
    ),
    "ensemble": number(int, 1, 20, "train so many members, and average them"),
}
_TEACHERS = {
    "teacher": Option(str, "a Hugging Face text classifier or plain encoder", {"metavar": "NAME_OR_FOLDER"}),
    "teacher_labels": Option(
        _read_renaming, "where the labels' names differ", {"metavar": "TEACHERS=YOURS,..."}
    ),
    "translators": Option(_read_pair, f"Hugging Face models for {BACK_TRANSLATION}", _PAIR),
    "translation_prompts": Option(_read_pair, "what they need before each sentence", _PAIR),
}
GROUPS = {
    "the run": _RUN,
    "the shape of a model from scratch (default: the model's own)": _SHAPE,
    "fitting (default: the model's own)": _FITTING,
    "teachers": _TEACHERS,
}
OPTIONS = _RUN | _SHAPE | _FITTING | _TEACHERS
FROM_SCRATCH = ("model", *_SHAPE)  # an earlier model cannot follow these
RECIPE_OPTIONS = (*_SHAPE, *_FITTING)
_NEEDS = {
    "freeze_embeddings": "embeddings",
    "teacher_labels": "teacher",
    "translation_prompts": "translators",
}


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def read_option(name: str, option: Option, value: Any) -> Any:
    try:
        return option.read(value)
    except SentimentError:
        raise
    except ValueError as error:
        raise SentimentError(f"{flag(name)} must be {error}, not {str(value)!r}") from None


def check_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are not None, checked as far as can be without loading a model."""
    if unknown := [name for name in given if name not in OPTIONS]:
        raise TypeError(f"there is no option {unknown[0]!r}: give any of {', '.join(OPTIONS)}")
    values = {
        name: read_option(name, OPTIONS[name], value) for name, value in given.items() if value is not None
    }
    if "init" in values and (fixed := [name for name in FROM_SCRATCH if name in values]):
        raise SentimentError(f"--init keeps the earlier model's words and layers: leave out {flag(fixed[0])}")
    for name, needed in _NEEDS.items():
        if values.get(name) and needed not in values:
            raise SentimentError(f"{flag(name)} needs {flag(needed)}")
    if (values.get("augment") == BACK_TRANSLATION) != ("translators" in values):
        raise SentimentError(f"--augment {BACK_TRANSLATION} and train's --translators THERE BACK go together")
    if "translators" in values:
        del values["augment"]
    if "teacher" in values or "translators" in values:
        require("teacher", "torch", "transformers")
    return values


def apply_options(recipe: Recipe, options: Mapping[str, Any]) -> Recipe:
    """The recipe with the checked options set. One that the model cannot use is an error."""
    changes = {name: value for name, value in options.items() if name in RECIPE_OPTIONS}
    _refuse_unusable(recipe, changes)
    sides = {name: changes.pop(name) for name in ("length", "pad", "cut") if name in changes}
    rules = replace(recipe.rules, hash_buckets=changes.pop("hash_buckets", recipe.rules.hash_buckets))
    if "stop_words" in changes:
        rules = replace(rules, stop_words=stop_words() if changes.pop("stop_words") else ())
    changes["embedding"] = changes.pop("embedding_size", 0 if "embeddings" in changes else recipe.embedding)
    if "epochs" in changes:
        changes["min_steps"] = 0
    return replace(recipe, rules=rules, padding=replace(recipe.padding, **sides), **changes)


def _refuse_unusable(recipe: Recipe, values: Mapping[str, Any]) -> None:
    def need(condition: object, lack: str, *names: str) -> None:
        if not condition and (name := next(filter(values.get, names), None)):
            raise SentimentError(f"{flag(name)} does not apply: {recipe.name} {lack}")

    fitting = ("dropout", "learning_rate", "epochs", "augment", "ensemble")
    need(not recipe.counted, "is computed from counts, in one pass", *fitting)
    need(recipe.embedding, "has no word vectors", "embedding_size", "embeddings")
    need(recipe.units, "has no hidden layer", "units")
    with_words = ("stem", "min_count", "polarity_cutoff", "embeddings")
    need(values.get("words", recipe.words) > 1, "has no vocabulary unless you give --words", *with_words)
    length, window = values.get("length", recipe.padding.length), recipe.padding.multiple
    need(length, "reads whole texts unless you give --length", "pad", "cut")
    need((length or 0) % window == 0, f"needs a multiple of {window}, its window", "length")
    need(window == 1 or values.get("pad") != "pre", "starts its windows at the first word", "pad")
