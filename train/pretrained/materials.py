"""The steps from public data to the pretrained model. Slow ones keep their results, so a build resumes."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from runtime.tables.atomic import replacing
from runtime.text.tokenizer import CONTINUES
from train.pretrained import teachers
from train.pretrained.corpora import Corpora, sample
from train.pretrained.lessons import Lessons, Rows, encode_roughly, gather_lessons
from train.pretrained.pool import Part, make_pool
from train.pretrained.vocabulary import make_vocabulary

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_MEANING_WIDTH = 64
_VERSIONS = 4  # of the lessons' noise
_KEPT_TEXTS = 200_000  # in one file of answers


@dataclass
class Materials:
    """All that the student learns from."""

    corpora: Corpora
    folder: Path
    teacher: str
    encoder: str = ENCODER

    @cached_property
    def pool(self) -> list[Part]:
        return make_pool(self.corpora)

    @cached_property
    def vocabulary(self) -> list[str]:
        return make_vocabulary(self.corpora, self.pool)

    @cached_property
    def lessons(self) -> Lessons:
        return gather_lessons(self.corpora, self.pool, self.label)

    def versions(self) -> list[Rows]:
        return [encode_roughly(self.lessons, self.vocabulary, seed) for seed in range(_VERSIONS)]

    def label(self, part: Part) -> np.ndarray:
        """The teacher's logits."""
        return self._keep(f"labels of {part.name}", part.texts, lambda texts: self._labeller(texts))

    def meanings(self) -> np.ndarray:
        """For each real text of the pool, the main components of its sentence vector, at length 1."""
        texts = [text for part in self.pool if part.real for text in part.texts]
        everyday = [
            text for part in self.pool if part.name in ("social", "places", "plain") for text in part.texts
        ]
        project = _fit_projection(self._encoder(sample(everyday, 50_000)))
        return self._keep("meanings", texts, lambda texts: _normalize(project(self._encoder(texts))))

    def word_vectors(self) -> np.ndarray:
        """The same components for each id's first spelling. Pieces inside a word start at zero."""
        words = [entry.partition(" ")[0] for entry in self.vocabulary]
        words[words.index("muslim")] = "someone"  # the id of all names and groups
        vectors = self._encoder(words)
        whole = np.array([bool(word) and not word.startswith(CONTINUES) for word in words])
        return _fit_projection(vectors[whole])(vectors) * whole[:, None]

    @cached_property
    def _labeller(self) -> Callable[[Sequence[str]], np.ndarray]:
        tuned = self.folder / "teacher"
        if not tuned.exists():
            teachers.fine_tune(self.teacher, self.corpora, partial := tuned.with_suffix(".partial"))
            partial.rename(tuned)
        return teachers.load_labeller(tuned)

    @cached_property
    def _encoder(self) -> Callable[[Sequence[str]], np.ndarray]:
        return teachers.load_encoder(self.encoder)

    def _keep(
        self, name: str, texts: Sequence[str], answer: Callable[[Sequence[str]], np.ndarray]
    ) -> np.ndarray:
        """`answer(texts)`, in files that are named after their texts."""
        answers = []
        for start in tqdm(range(0, len(texts), _KEPT_TEXTS), name.capitalize(), unit="file", disable=None):
            chunk = texts[start : start + _KEPT_TEXTS]
            digest = hashlib.sha256(json.dumps(chunk).encode()).hexdigest()[:16]
            path = self.folder / f"{name.split()[0]}-{digest}.npy"
            if not path.exists():
                with replacing(path) as temporary:
                    np.save(temporary, answer(chunk).astype(np.float16))
            answers.append(np.load(path))
        return np.concatenate(answers)


def _fit_projection(vectors: np.ndarray) -> Callable[[np.ndarray], Any]:
    """Onto the principal components of these vectors, the largest first."""
    mean = vectors.mean(axis=0, dtype=np.float32)
    _, axes = np.linalg.eigh((vectors - mean).T @ (vectors - mean))
    return lambda others: (others - mean) @ axes[:, ::-1][:, :_MEANING_WIDTH]


def _normalize(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
