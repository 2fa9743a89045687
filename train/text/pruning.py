"""Take the words that tell the classes apart least out of a vocabulary."""

from collections.abc import Container
from dataclasses import replace
from itertools import compress

import numpy as np

from runtime.errors import SentimentError
from runtime.labelled import Examples
from runtime.modelfile.manifest import Manifest
from runtime.text.tokenizer import Tokenizer
from train.models.counting import class_counts
from train.recipe import Corpus, Recipe
from train.text.english import NEGATIONS

_CLEAR_POLARITY = 1.0  # a word that leans so far stays, however frequent it is


def prune(manifest: Manifest, recipe: Recipe, data: Examples, shared: Container[str]) -> Manifest:
    """They become stop words. As unknown words they would make every text look foreign.

    Only `shared` words go, as the list of stop words would otherwise tell what single texts hold.
    """
    if not recipe.prunes:
        return manifest
    vocabulary = manifest.vocabulary
    corpus = Corpus.encode(data, manifest, Tokenizer(replace(manifest.rules, distinct=True), vocabulary))
    texts, sizes = class_counts(corpus)[: len(vocabulary)], np.bincount(corpus.classes)
    # One more text on average, shared out by size, so that a small class doesn't claim every rare word.
    polarity = np.ptp(np.log(texts / sizes + 1 / sizes.mean()), axis=1)
    frequent = texts.sum(axis=1) > recipe.max_share * len(data)
    dropped = (polarity < recipe.polarity_cutoff) | (frequent & (polarity < _CLEAR_POLARITY))
    used = texts.any(axis=1) & np.array([entry not in ("", *NEGATIONS) for entry in vocabulary])
    if dropped[used].all():
        raise SentimentError(
            "no word tells the classes apart well enough: lower --polarity-cutoff or --min-count"
        )
    dropped &= used & [entry.partition(" ")[0] in shared for entry in vocabulary]
    stop_words = [*manifest.rules.stop_words, *" ".join(compress(vocabulary, dropped)).split()]
    rules = replace(manifest.rules, stop_words=stop_words)
    return replace(manifest, rules=rules, vocabulary=list(compress(vocabulary, ~dropped)))
