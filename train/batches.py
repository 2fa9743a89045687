"""One epoch's batches."""

import numpy as np

from runtime.tokenizer import ID_BYTES
from train.recipe import Corpus

MAX_BATCH_IDS = 100_000  # very long texts come in smaller batches, to bound memory


def plan(corpus: Corpus, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The rows of each batch. Where length varies, texts of like length go together to save padding."""
    padding = corpus.manifest.padding
    widths = np.array([padding.width(len(row) // ID_BYTES) for row in corpus.rows])
    order = np.argsort(-widths * rng.uniform(0.9, 1.1, len(widths)))
    batches, start = [], 0
    while start < len(order):
        end = start + np.clip(MAX_BATCH_IDS // widths[order[start]], 1, size)
        batches.append(order[start:end])
        start = end
    return [batches[i] for i in rng.permutation(len(batches))]


def padded(corpus: Corpus, rows: np.ndarray, word_dropout: float, rng: np.random.Generator) -> np.ndarray:
    """The batch's ids, with some of its words made unknown."""
    manifest = corpus.manifest
    ids = manifest.padding.stack([corpus.rows[row] for row in rows])
    if not word_dropout or manifest.rules.unknown_id is None:
        return ids
    dropped = (rng.random(ids.shape, np.float32) < word_dropout) & (ids != manifest.padding.id)
    return np.where(dropped, np.int32(manifest.rules.unknown_id), ids)
