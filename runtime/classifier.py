"""Text in, label out."""

import os
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from runtime import backends, modelfile
from runtime.backends import batching
from runtime.errors import SentimentError
from runtime.explain import WordEffect, word_effects
from runtime.modelfile.manifest import Manifest
from runtime.text.tokenizer import ID_BYTES

PRETRAINED = Path(__file__).with_name("pretrained.int8.tflite")
PROBE_TOLERANCE = 0.02  # integer kernels round differently from one processor to the next


@dataclass(frozen=True, slots=True)
class Prediction:
    label: str | None  # None if the text is unreadable, or `confidence` is below `min_confidence`
    confidence: float  # the best label's probability; 0 for an unreadable text
    scores: dict[str, float]  # label to probability
    coverage: float  # the share of the text's words that the model knows


class Classifier:
    """An exported model, by default the pretrained one. It can be shared by threads, forked and pickled.

    `backend` is litert, tflite-runtime, onnxruntime or numpy; by default the fastest that is installed.
    `threads` is how many threads `predict_batch` may use.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        backend: str | None = None,
        threads: int = 1,
        min_confidence: float = 0.0,
    ) -> None:
        if threads < 1:
            raise SentimentError(f"threads must be 1 or more, not {threads}")
        if not 0 <= min_confidence <= 1:
            raise SentimentError(f"min_confidence must be between 0 and 1, not {min_confidence}")
        path = PRETRAINED if path is None else Path(path)
        self.__setstate__((modelfile.read(path), path, backend, threads, min_confidence))

    def __getstate__(self) -> tuple[Any, ...]:
        return self._state  # with the file's bytes, since another machine may not have the file

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._state = state
        content, path, backend, self._threads, self._min_confidence = state
        self.backend, self._graph = backends.load(content, path, backend)
        self.manifest = Manifest.from_members(self._graph.members, path)
        self.labels = tuple(self.manifest.labels)
        self.tokenizer = self.manifest.tokenizer()

    def predict(self, text: str) -> Prediction:
        packed, known, unknown = self.tokenizer.encode(text)
        padding = self.manifest.padding
        ids = padding.stack((packed,), batching.single_width(padding, len(packed) // ID_BYTES))
        return self._prediction(self._graph.prepare(ids)().tolist()[0], known, unknown)

    def predict_batch(self, texts: Iterable[str]) -> list[Prediction]:
        """The same answers as `predict`, in order, in less time."""
        if isinstance(texts, str):
            raise TypeError("predict_batch takes many texts: use predict for one")
        texts = list(texts)
        predictions: list[Any] = [None] * len(texts)
        # Resizing lets go of the GIL. Without turns, a thread would wait there while another one tokenizes.
        turn = threading.Lock()

        def predict_group(places: list[int]) -> None:
            with turn:
                rows, known, unknown = zip(*[self.tokenizer.encode(texts[i]) for i in places], strict=True)
                run = self._graph.prepare(self.manifest.padding.stack(rows))
            answers = map(self._prediction, run().tolist(), known, unknown)
            for i, answer in zip(places, answers, strict=True):
                predictions[i] = answer

        groups = batching.groups(self.manifest.padding, texts)
        if self._threads == 1:
            list(map(predict_group, groups))
        else:
            from concurrent.futures import ThreadPoolExecutor  # slow to import, and seldom needed

            with ThreadPoolExecutor(self._threads) as pool:
                list(pool.map(predict_group, groups))
        return predictions

    def explain(self, text: str) -> list[WordEffect]:
        """How far each word moved the predicted label's probability, the largest move first."""
        label = self.predict(text).label
        if label is None:
            return []
        column = self.labels.index(label)
        words = self.tokenizer.words(text)
        return word_effects(words, self.tokenizer, self.manifest.padding, self._scores, column)

    def self_test(self) -> None:
        """Raise `SentimentError` unless this device reproduces the ids and scores stored at export."""
        for probe in self.manifest.probes:
            ids, scores = self.tokenizer.ids(probe.text).tolist(), [*self.predict(probe.text).scores.values()]
            if ids != list(probe.ids) or not np.allclose(scores, probe.scores, rtol=0, atol=PROBE_TOLERANCE):
                raise SentimentError(
                    f"self-test failed on {self.backend}: {probe.text!a} gave ids {ids} and scores {scores}, "
                    f"not {probe.ids} and {probe.scores}: try another backend"
                )

    def _scores(self, rows: Sequence[bytes]) -> np.ndarray:
        return self._graph.prepare(self.manifest.padding.stack(rows))()

    def _prediction(self, scores: list[float], known: int, unknown: int) -> Prediction:
        confidence = max(scores)
        label: str | None = self.labels[scores.index(confidence)]
        if not self.manifest.readable(known, unknown):
            label, confidence = None, 0.0
        elif confidence < self._min_confidence:
            label = None
        coverage = known / (known + unknown) if known else 0.0
        return Prediction(label, confidence, dict(zip(self.labels, scores)), coverage)  # noqa: B905
