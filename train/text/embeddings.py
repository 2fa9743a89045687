"""Start a model's embedding from word vectors."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from runtime.errors import SentimentError
from runtime.modelfile.manifest import Manifest
from runtime.text.tokenizer import Tokenizer
from train.recipe import Recipe
from train.text.vector_files import Vectors, read_vectors
from train.text.vocabulary import is_shareable

WORD2VEC = Path("word2vec")
SPREAD = 0.4  # the standard deviation that vectors are scaled to, whatever made them


def with_vectors(
    manifest: Manifest, recipe: Recipe, texts: Sequence[str], seed: int
) -> tuple[Manifest, np.ndarray]:
    """One vector for each entry of the vocabulary, zeros where there is none.

    A vocabulary with room takes in the file's first words, which are its commonest: their vectors tell
    the model about words that no training text has.
    """
    assert recipe.embeddings
    tokenizer, own = Tokenizer(manifest.rules), [entry.split() for entry in manifest.vocabulary]
    if recipe.embeddings == WORD2VEC:
        source, room = _learned(texts, tokenizer, recipe.embedding or 100, seed), 0
    else:
        source, room = read_vectors(recipe.embeddings), recipe.words - len(own)
    wanted = {word for spellings in own for word in spellings}
    found, extra = _chosen(source, tokenizer, wanted, room)

    rows = [next((found[word] for word in spellings if word in found), None) for spellings in own]
    rows += [found[word] for word in extra]
    covered = [id_ for id_, row in enumerate(rows) if row is not None]
    if len(covered) - len(extra) < 2:
        raise SentimentError(
            f"{recipe.embeddings} has vectors for fewer than two words of the texts: "
            "give vectors of their language, or leave out --embeddings"
        )
    known = _narrowed(np.array([rows[id_] for id_ in covered]), recipe.embedding)
    table = np.zeros((len(rows), known.shape[1]), np.float32)
    table[covered] = known * SPREAD / (known.std() or 1)
    coverage = {"words": sum(map(bool, own)), "covered": len(covered) - len(extra), "added": len(extra)}
    details = {**manifest.details, "embeddings": coverage}
    return replace(manifest, vocabulary=[*manifest.vocabulary, *extra], details=details), table


def start_from(model: Any, table: np.ndarray, frozen: bool) -> None:
    (weights,) = (weights for weights in model.weights if weights.name == "embeddings")
    start = weights.numpy()
    start[: len(table)] = table
    weights.assign(start)
    weights.trainable = not frozen
    if prior := weights.regularizer:  # it would pull the vectors to zero
        weights.regularizer = lambda values: prior(values - start)


def _chosen(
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


def _narrowed(vectors: np.ndarray, width: int) -> np.ndarray:
    """Centred, and cut to their first principal components unless `width` is 0."""
    vectors = vectors - vectors.mean(axis=0)
    if width > vectors.shape[1]:
        raise SentimentError(f"--embedding-size {width} is more than the vectors' {vectors.shape[1]} numbers")
    if width in (0, vectors.shape[1]):
        return vectors
    return vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -width:]


def _learned(texts: Sequence[str], tokenizer: Tokenizer, width: int, seed: int) -> Vectors:
    from gensim.models import Word2Vec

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
