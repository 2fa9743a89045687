"""Start a model's embedding from word vectors."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from runtime.errors import SentimentError
from runtime.text.tokenizer import Tokenizer
from train.options import WORD2VEC
from train.recipe import Recipe
from train.text.vector_files import Vectors, read_vectors
from train.text.vocabulary import count_words, is_shareable

SPREAD = 0.4  # the standard deviation that vectors are scaled to, whatever made them


def find_vectors(
    vocabulary: Sequence[str], room: int, recipe: Recipe, texts: Sequence[str], seed: int
) -> dict[str, np.ndarray]:
    """Vectors for the entries of the vocabulary, as far as there are any, and for up to `room` more words.

    Those are the file's first words, which are its commonest: their vectors tell the model about words that
    no training text has.
    """
    assert recipe.embeddings
    tokenizer = Tokenizer(recipe.rules)
    if recipe.embeddings == WORD2VEC:
        source, room = _learn(texts, tokenizer, recipe.embedding or 100, seed), 0
    else:
        source = read_vectors(recipe.embeddings)
    found, extra = _choose(source, tokenizer, set(" ".join(vocabulary).split()), room)
    vectors = {}
    for entry in [*vocabulary, *extra]:
        if spellings := [word for word in entry.split() if word in found]:
            vectors[entry] = found[spellings[0]]
    if len(found.keys() & count_words(texts[:1000], tokenizer)) < 2:
        raise SentimentError(
            f"{recipe.embeddings} has vectors for fewer than two words of the texts: "
            "give vectors of their language, or leave out --embeddings"
        )
    table = _narrow(np.array(list(vectors.values())), recipe.embedding)
    return dict(zip(vectors, table * SPREAD / (table.std() or 1), strict=True))


def start_from(
    model: Any, vocabulary: Sequence[str], vectors: Mapping[str, np.ndarray], frozen: bool
) -> None:
    (weights,) = (weights for weights in model.weights if weights.name == "embeddings")
    start = weights.numpy()
    for id_, entry in enumerate(vocabulary):
        start[id_] = vectors.get(entry, 0)
    weights.assign(start)
    weights.trainable = not frozen
    if prior := weights.regularizer:  # it would pull the vectors to zero
        weights.regularizer = lambda values: prior(values - start)


def _choose(
    source: Vectors, tokenizer: Tokenizer, wanted: set[str], room: int
) -> tuple[dict[str, np.ndarray], list[str]]:
    """Vectors by the tokenizer's spelling, and which of the words are beyond the `wanted` ones."""
    found: dict[str, np.ndarray] = {}
    extra: list[str] = []
    dropped = set(tokenizer.rules.stop_words)
    for spelling, vector in source:
        if len(words := tokenizer.words(spelling)) != 1 or (word := words[0].decode()) in dropped:
            continue
        if word in wanted:
            if word == spelling or word not in found:  # `Good` stands in for `good` only if it must
                found[word] = vector
        elif len(extra) < room and word == spelling and word not in found and is_shareable(word):
            found[word] = vector
            extra.append(word)
    return found, extra


def _narrow(vectors: np.ndarray, width: int) -> np.ndarray:
    """Centred, and cut to their first principal components unless `width` is 0."""
    vectors = vectors - vectors.mean(axis=0)
    if width > vectors.shape[1]:
        raise SentimentError(f"--embedding-size {width} is more than the vectors' {vectors.shape[1]} numbers")
    if width in (0, vectors.shape[1]):
        return vectors
    return vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -width:]


def _learn(texts: Sequence[str], tokenizer: Tokenizer, width: int, seed: int) -> Vectors:
    from gensim.models import Word2Vec  # of the `word2vec` extra

    spellings: dict[bytes, str] = {}  # one string a word, not one a use
    sentences = [
        [spellings.setdefault(word, word.decode()) for word in tokenizer.words(text)] for text in texts
    ]
    # One worker, as more would make the result depend on their timing.
    model = Word2Vec(vector_size=width, min_count=2, sg=1, workers=1, seed=seed)
    model.build_vocab(sentences)
    if len(model.wv):
        model.train(sentences, total_examples=len(sentences), epochs=model.epochs)
    return zip(model.wv.index_to_key, model.wv.vectors, strict=True)
