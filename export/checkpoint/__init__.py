"""A checkpoint: an ordinary `.keras` ZIP that also holds the manifest."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from export import layers  # noqa: F401  (registers them with Keras)
from export.checkpoint.safety import load_keras, loading
from runtime import modelfile
from runtime.backends import batching
from runtime.classifier import Prediction, decide
from runtime.modelfile.manifest import Manifest
from runtime.tables.atomic import replacing


@dataclass(frozen=True)
class Checkpoint:
    """A Keras model from padded ids to probabilities (one column will do for two), and its manifest."""

    model: Any
    manifest: Manifest

    def save(self, path: Path) -> None:
        with replacing(path) as temporary:
            self.model.save(temporary)
            temporary.write_bytes(modelfile.with_members(temporary.read_bytes(), self.manifest.members()))

    @classmethod
    def load(cls, path: Path) -> Self:
        with loading(path):
            content = path.read_bytes()
            modelfile.check_seal(content, path, "checkpoint", "train")
            manifest = Manifest.from_members(modelfile.zip_members(content, path), path)
        return cls(load_keras(path), manifest)

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        """Keras's own [texts, classes] probabilities: the reference that every export is held to."""
        tokenizer = self.manifest.tokenizer()
        return self.scores_of_rows([tokenizer.encode(text)[0] for text in texts])

    def predict(self, texts: Sequence[str]) -> list[Prediction]:
        """What a `Classifier` would answer, from Keras's scores."""
        manifest = self.manifest
        encoded = list(map(manifest.tokenizer().encode, texts))
        scores = self.scores_of_rows([packed for packed, _, _ in encoded]).tolist()
        return [decide(manifest, manifest.labels, *each) for each in zip(encoded, scores, strict=True)]

    def scores_of_rows(self, rows: Sequence[bytes]) -> np.ndarray:
        padding = self.manifest.padding
        scores = np.empty((len(rows), len(self.manifest.labels)), np.float32)
        for places in batching.groups(padding, rows, scale=4):
            scores[places] = self._forward(padding.stack([rows[i] for i in places]))
        return scores

    @cached_property
    def _forward(self) -> Any:
        @tf.function(
            input_signature=[tf.TensorSpec([None, self.manifest.padding.length], tf.int32)], autograph=False
        )
        def forward(ids: Any) -> Any:
            return every_class(self.model(ids, training=False))

        return forward


def every_class(scores: Any) -> Any:
    """A sigmoid's one column as two."""
    return keras.ops.concatenate([1 - scores, scores], axis=1) if scores.shape[-1] == 1 else scores
