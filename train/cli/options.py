"""The command-line options that change a model's recipe."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runtime.errors import SentimentError
from train.text.english import stop_words

if TYPE_CHECKING:
    from train.recipe import Recipe


BACK_TRANSLATION = "back-translation"


def between(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= (value := kind(text)) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}, not {text}")
        return value

    number.__name__ = kind.__name__  # argparse names it in messages
    return number


def _number(kind: type, low: float, high: float, help_: str) -> dict[str, Any]:
    return {"type": between(kind, low, high), "metavar": "N" if kind is int else "X", "help": help_}


def _language(name: str) -> str:
    import snowballstemmer

    if name not in (names := ["none", *sorted(snowballstemmer.algorithms())]):
        raise argparse.ArgumentTypeError(f"{name!r} is none of {', '.join(names)}")
    return "" if name == "none" else name


def _augmentation(text: str) -> object:
    if text != BACK_TRANSLATION and not text.isdecimal():
        raise argparse.ArgumentTypeError(f"must be a number of copies or {BACK_TRANSLATION}, not {text}")
    return text if text == BACK_TRANSLATION else between(int, 1, 20)(text)


_SIDES = ("pre", "post")
_GROUPS: dict[str, dict[str, dict[str, Any]]] = {
    "preprocessing, stored in the model": {
        "stop_words": {"action": argparse.BooleanOptionalAction, "help": "drop English's, but no negation"},
        "stem": {
            "nargs": "?",
            "const": "english",
            "type": _language,
            "metavar": "LANGUAGE",
            "help": "give the spellings of one Snowball stem one id (english; `none` turns it off)",
        },
        "words": _number(int, 10, 1_000_000, "the most ids in the vocabulary"),
        "min_count": _number(int, 1, 1_000_000, "a word in fewer texts gets no id"),
        "polarity_cutoff": _number(float, 0, 10, "drop words whose log ratio between classes is nearer 0"),
        "hash_buckets": _number(int, 2, 1_000_000, "ids for the words outside the vocabulary"),
        "length": _number(int, 1, 10_000, "pad or cut every text to so many ids"),
        "pad": {"choices": _SIDES, "help": "pad before or after the text"},
        "cut": {"choices": _SIDES, "help": "cut a long text's start or end off"},
    },
    "size and fitting": {
        "embedding_size": _number(int, 1, 1024, "numbers in a word's vector"),
        "units": _number(int, 1, 1024, "of the hidden or recurrent layer"),
        "dropout": _number(float, 0, 0.9, "the share that training drops"),
        "learning_rate": _number(float, 1e-6, 1, "Adam's, at the start"),
        "epochs": _number(int, 1, 10_000, "the most passes over the texts"),
    },
    "techniques": {
        "embeddings": {
            "type": Path,
            "metavar": "FILE",
            "help": "GloVe or word2vec vectors to start from, or `word2vec` to learn them from the texts",
        },
        "freeze_embeddings": {"action": "store_true", "default": None, "help": "keep them as they are"},
        "augment": {
            "nargs": "?",
            "const": 2,
            "type": _augmentation,
            "metavar": "N",
            "help": f"add N altered copies of each text (2), or with `{BACK_TRANSLATION}` a paraphrase",
        },
        "ensemble": _number(int, 1, 20, "train so many members, and average them"),
    },
}
_WITH_INIT = ("min_count", "learning_rate", "epochs", "augment", "ensemble")


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for title, options in _GROUPS.items():
        group = parser.add_argument_group(f"{title} (default: the model's own)")
        for name, settings in options.items():
            group.add_argument(flag(name), **settings)


def given(arguments: argparse.Namespace, *, init: bool = False) -> dict[str, Any]:
    """The options that the user set, checked as far as can be without loading the model."""
    values = {name: getattr(arguments, name) for options in _GROUPS.values() for name in options}
    values = {name: value for name, value in values.items() if value is not None}
    if init and (fixed := [flag(name) for name in values if name not in _WITH_INIT]):
        raise SentimentError(f"--init keeps the earlier model's words and layers: leave out {fixed[0]}")
    source = values.get("embeddings")
    if "freeze_embeddings" in values and not source:
        raise SentimentError("--freeze-embeddings needs --embeddings")
    if source and str(source) != "word2vec" and not source.is_file():
        raise SentimentError(f"there is no file {source}: --embeddings takes a file of vectors or `word2vec`")
    return values


def applied(recipe: Recipe, values: Mapping[str, Any]) -> Recipe:
    """The recipe with the options set. One that the model cannot use is an error."""
    _refuse_unusable(recipe, values)
    rest = dict(values)
    padding = replace(
        recipe.padding, **{key: rest.pop(key) for key in ("length", "pad", "cut") if key in rest}
    )
    rules = replace(recipe.rules, hash_buckets=rest.pop("hash_buckets", recipe.rules.hash_buckets))
    if "stop_words" in rest:
        rules = replace(rules, stop_words=stop_words() if rest.pop("stop_words") else ())
    rest["embedding"] = rest.pop("embedding_size", 0 if "embeddings" in rest else recipe.embedding)
    if "epochs" in rest:
        rest["min_steps"] = 0
    return replace(recipe, rules=rules, padding=padding, **rest)


def _refuse_unusable(recipe: Recipe, values: Mapping[str, Any]) -> None:
    def need(condition: object, lack: str, *names: str) -> None:
        if not condition and (name := next(filter(values.get, names), None)):
            raise SentimentError(f"{flag(name)} does not apply: {recipe.name} {lack}")

    if values.get("augment") == BACK_TRANSLATION:
        raise SentimentError(f"only `python -m train` takes --augment {BACK_TRANSLATION}")
    fitting = ("dropout", "learning_rate", "epochs", "augment", "ensemble")
    need(recipe.epochs, "is computed from counts, in one pass", *fitting)
    need(recipe.embedding, "has no word vectors", "embedding_size", "embeddings")
    need(recipe.units, "has no hidden layer", "units")
    with_words = ("stem", "min_count", "polarity_cutoff", "embeddings")
    need(values.get("words", recipe.words) > 1, "has no vocabulary unless you give --words", *with_words)
    length, window = values.get("length", recipe.padding.length), recipe.padding.multiple
    need(length, "reads whole texts unless you give --length", "pad", "cut")
    need((length or 0) % window == 0, f"needs a multiple of {window}, its window", "length")
    need(window == 1 or values.get("pad") != "pre", "starts its windows at the first word", "pad")
