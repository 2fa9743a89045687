"""One epoch's batches."""

import numpy as np

from runtime.text.tokenizer import ID_BYTES
from train.recipe import Corpus, Recipe


def plan(corpus: Corpus, recipe: Recipe, rng: np.random.Generator) -> list[np.ndarray]:
    """The rows of each batch. Where length varies, texts of like length go together to save padding."""
    padding = corpus.manifest.padding
    widths = np.array([padding.width(len(row) // ID_BYTES) for row in corpus.rows])
    order = np.argsort(-widths * rng.uniform(0.9, 1.1, len(widths)))
    batches, start = [], 0
    while start < len(order):
        end = start + np.clip(recipe.batch_ids // widths[order[start]], 1, recipe.batch)
        batches.append(order[start:end])
        start = end
    return [batches[i] for i in rng.permutation(len(batches))]


def hiding_chances(corpus: Corpus, recipe: Recipe) -> np.ndarray:
    """For each id, the probability that training replaces it with the unknown id.

    Rare words are hidden most, above all those that repeat within a text. Such words are names and topics:
    they give the labels of the training texts away, and say nothing about new ones.
    """
    uses, texts = np.zeros((2, corpus.id_count))
    for start in range(0, len(corpus.rows), 1000):
        rows = corpus.rows[start : start + 1000]
        ids = np.frombuffer(b"".join(rows), "<i4")
        owners = np.repeat(np.arange(len(rows)), [len(row) // ID_BYTES for row in rows])
        uses += np.bincount(ids, minlength=corpus.id_count)
        texts += np.bincount(
            np.unique(owners * corpus.id_count + ids) % corpus.id_count, minlength=corpus.id_count
        )
    texts = np.maximum(texts, 1)
    doubt = recipe.rare_word_dropout * uses.sum() * np.clip(uses / texts, 1, 3) ** 5
    chances = 1 - (1 - recipe.word_dropout) * texts / (texts + doubt)
    chances[corpus.manifest.padding.id] = 0
    return chances


def pad(corpus: Corpus, rows: np.ndarray, chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The batch's ids, with some of its words hidden."""
    ids = corpus.manifest.padding.stack([corpus.rows[row] for row in rows])
    unknown = corpus.manifest.rules.unknown_id
    return ids if unknown is None else np.where(rng.random(ids.shape) < chances[ids], np.int32(unknown), ids)
