"""NBSVM (Wang and Manning, 2012): a linear model on n-grams that are scaled by their naive Bayes ratios."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from runtime.labelled import Examples
from runtime.text.tokenizer import ID_BYTES, Tokenizer
from train.text import vocabulary
from train.text.rules import standard_rules

_LONGEST_GRAM = 3
_MIN_TEXTS = 2
_SMOOTHING = 2
_HASH_BITS = 25
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_CHUNK_TEXTS = 5_000


class Nbsvm:
    """Gives [texts, classes] logits."""

    def __init__(self, data: Examples) -> None:
        counts = vocabulary.count_words(data.texts, Tokenizer(standard_rules()))
        self._tokenizer = Tokenizer(standard_rules(), [*vocabulary.RESERVED, *counts])
        present = sparse.vstack(list(map(self._present, _chunks(data.texts))), "csr")
        grams, texts = np.unique(present.indices, return_counts=True)
        self._grams = grams[texts >= min(texts.max(), _MIN_TEXTS)]
        features, (labels, classes) = present[:, self._grams], np.unique(data.labels, return_inverse=True)
        # Of two classes, one's line is the other's too.
        self._lines = [_Line(features, classes == i) for i in range(len(labels) == 2, len(labels))]

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        parts = (self._present(chunk)[:, self._grams] for chunk in _chunks(texts))
        logits = np.vstack([np.stack([line(part) for line in self._lines], axis=1) for part in parts])
        return np.hstack([-logits, logits]) / 2 if len(self._lines) == 1 else logits

    def _present(self, texts: Sequence[str]) -> Any:
        """A 1 for each hashed n-gram that a text has."""
        rows = [self._tokenizer.encode(text)[0] for text in texts]
        ids = np.frombuffer(b"".join(rows), "<i4").astype(np.uint64)
        owners = np.repeat(np.arange(len(rows)), [len(row) // ID_BYTES for row in rows])
        hashes, cells = np.zeros_like(ids), []
        for extra in range(_LONGEST_GRAM):
            hashes = (hashes[: len(ids[extra:])] + ids[extra:]) * _MIXER
            hashes ^= hashes >> np.uint64(29)
            within = owners[: len(hashes)] == owners[extra:]
            grams = (hashes * _MIXER >> np.uint64(64 - _HASH_BITS)).astype(np.int64)
            cells.append((owners[extra:] << _HASH_BITS | grams)[within])
        row, column = np.divmod(np.sort(np.concatenate(cells)), 2**_HASH_BITS)
        present = sparse.csr_matrix((np.ones(len(row), bool), (row, column)), (len(rows), 2**_HASH_BITS))
        return present.astype(np.float32)


def _chunks(texts: Sequence[str]) -> list[Sequence[str]]:
    return [texts[start : start + _CHUNK_TEXTS] for start in range(0, len(texts), _CHUNK_TEXTS)]


class _Line:
    """Tells one class from the rest."""

    def __init__(self, features: Any, members: np.ndarray) -> None:
        inside, outside = (_SMOOTHING + features.T @ side.astype(np.float32) for side in (members, ~members))
        self._ratios = sparse.diags(np.log(inside / inside.sum() * outside.sum() / outside))
        self._model = LogisticRegression(
            C=100,
            solver="liblinear",
            dual=True,
            tol=0.1,
            intercept_scaling=0.1,
            class_weight="balanced",
            random_state=0,
        ).fit(normalize(features @ self._ratios), members)

    def __call__(self, features: Any) -> np.ndarray:
        return self._model.decision_function(normalize(features @ self._ratios))
