"""What the transformers give the student. Their answers are kept in a folder, so that a build resumes."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from tqdm import tqdm

from runtime.tables.atomic import replacing
from runtime.text.tokenizer import CONTINUES
from train.pretrained import teachers
from train.pretrained.corpora import Corpora, Scored

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_MEANING_WIDTH = 64
_KEPT_TEXTS = 30_000  # in one file of answers

Answer = Callable[[Sequence[str]], np.ndarray]


@dataclass
class Materials:
    corpora: Corpora
    folder: Path

    def label(self, texts: Sequence[str]) -> Scored:
        return Scored(texts, self._keep("labels", texts, lambda chunk: self._labeller(chunk)))

    def find_meanings(self, texts: Sequence[str]) -> np.ndarray:
        """The main components of each text's sentence vector, at length 1."""
        vectors = _project(self._keep("meanings", texts, lambda chunk: self._encoder(chunk)))
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def find_word_vectors(self, vocabulary: Sequence[str]) -> np.ndarray:
        """The same for each id's first spelling. Pieces inside a word start at zero."""
        words = [entry.partition(" ")[0] for entry in vocabulary]
        words[words.index("muslim")] = "someone"  # the id of all names and groups
        whole = [id_ for id_, word in enumerate(words) if word and not word.startswith(CONTINUES)]
        vectors = np.zeros((len(words), _MEANING_WIDTH), np.float32)
        vectors[whole] = self.find_meanings([words[id_] for id_ in whole])
        return vectors

    @cached_property
    def _labeller(self) -> Answer:
        tuned = self.folder / "teacher"
        if not tuned.exists():
            teachers.fine_tune(ENCODER, self.corpora, partial := tuned.with_suffix(".partial"))
            partial.rename(tuned)
        return teachers.load_labeller(tuned)

    @cached_property
    def _encoder(self) -> Answer:
        return teachers.load_encoder(ENCODER)

    def _keep(self, kind: str, texts: Sequence[str], answer: Answer) -> np.ndarray:
        """`answer(texts)`, in files that are named after their texts."""
        answers = []
        for start in tqdm(range(0, len(texts), _KEPT_TEXTS), f"Finding {kind}", disable=None, leave=False):
            chunk = texts[start : start + _KEPT_TEXTS]
            digest = hashlib.sha256(json.dumps(chunk).encode()).hexdigest()[:16]
            path = self.folder / f"{kind}-{digest}.npy"
            if not path.exists():
                with replacing(path) as temporary:
                    np.save(temporary, answer(chunk))
            answers.append(np.load(path))
        return np.concatenate(answers, dtype=np.float32)


def _project(vectors: np.ndarray) -> np.ndarray:
    """Onto their principal components, the largest first."""
    centred = vectors - vectors.mean(axis=0)
    _, axes = np.linalg.eigh(centred.T @ centred)
    return centred @ axes[:, ::-1][:, :_MEANING_WIDTH]
