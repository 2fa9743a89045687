"""Text in, label out."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import call
from pathlib import Path
from typing import Any, Self

import numpy as np

from runtime import backends, modelfile
from runtime.backends import Run, batching
from runtime.errors import SentimentError
from runtime.explain import WordEffect, word_effects
from runtime.modelfile.manifest import Manifest
from runtime.text.tokenizer import ID_BYTES, Encoded, as_column, as_text

PRETRAINED = Path(__file__).with_name("pretrained.int8.tflite")
PROBE_TOLERANCE = 0.02  # integer kernels round differently from one processor to the next
_LEAST_SCORE = 1e-30  # keeps rescaling defined where every chosen label's score has rounded to 0


@dataclass(frozen=True, slots=True)
class Prediction:
    label: str | None  # None if the text is unreadable, or `confidence` is below `min_confidence`
    confidence: float  # the best label's probability; 0 for an unreadable text
    scores: dict[str, float]  # label to probability
    coverage: float  # the share of the text's words that the model knows


@dataclass(frozen=True, slots=True)
class Clause:
    text: str
    start: int  # `text` is the whole text's [start:end]
    end: int
    prediction: Prediction


def decide(
    manifest: Manifest,
    labels: Sequence[str],
    encoded: Encoded,
    scores: list[float],
    min_confidence: float = 0.0,
) -> Prediction:
    """The answer for a text whose `labels` have these scores, wherever they were computed."""
    packed, known, unknown = encoded
    confidence = max(scores)
    label: str | None = labels[scores.index(confidence)]
    if not manifest.readable(packed, known, unknown):
        label, confidence = None, 0.0
    elif confidence < min_confidence:
        label = None
    coverage = known / (known + unknown) if known else 0.0
    return Prediction(label, confidence, dict(zip(labels, scores)), coverage)  # noqa: B905


class Classifier:
    """An exported model, by default the pretrained one. It can be shared by threads, forked and pickled.

    `backend` is litert, tflite-runtime, onnxruntime or numpy; by default the fastest that is installed.
    `threads` is how many threads `predict_batch` may use.
    `only` names some of the model's labels to choose among, and their scores are rescaled to add up to 1.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        backend: str | None = None,
        threads: int = 1,
        min_confidence: float = 0.0,
        only: Iterable[str] | None = None,
    ) -> None:
        if threads < 1:
            raise SentimentError(f"threads must be 1 or more, not {threads}")
        if not 0 <= min_confidence <= 1:
            raise SentimentError(f"min_confidence must be between 0 and 1, not {min_confidence}")
        path = PRETRAINED if path is None else Path(path)
        self.__setstate__(((modelfile.read(path), path, backend, threads, min_confidence), only))

    def __getstate__(self) -> tuple[Any, ...]:
        return self._settings, self.labels  # with the file's bytes, since another machine may lack the file

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._settings, only = state
        content, path, backend, self._threads, self._min_confidence = self._settings
        self.backend, self._graph = backends.load(content, path, backend)
        self.manifest = Manifest.from_members(self._graph.members, path)
        self._graph.members = {}  # the manifest now holds them
        self.tokenizer = self.manifest.tokenizer()
        self._choose(only)

    def restrict(self, only: Iterable[str] | None) -> Self:
        """This classifier with another `only`. The two share the loaded model, so it is cheap."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._choose(only)
        return twin

    def predict(self, text: str) -> Prediction:
        encoded = packed, _, _ = self.tokenizer.encode(text)
        padding = self.manifest.padding
        ids = padding.stack((packed,), batching.single_width(padding, len(packed) // ID_BYTES))
        (scores,) = self._rescale(self._graph.prepare(ids)()).tolist()
        return decide(self.manifest, self.labels, encoded, scores, self._min_confidence)

    def predict_batch(self, texts: Iterable[str]) -> list[Prediction]:
        """The same answers as `predict`, in order, in less time."""
        if isinstance(texts, str):
            raise TypeError("predict_batch takes many texts: use predict for one")
        texts = list(map(as_text, as_column(texts, "texts")))
        predictions: list[Any] = [None] * len(texts)
        turn = _Turn()

        def predict_part(places: list[int]) -> None:
            with turn.lock:
                encoded = self.tokenizer.encode_batch([texts[place] for place in places])
                scores = self._score_rows([packed for packed, _, _ in encoded], turn.pass_during).tolist()
                manifest, labels, min_confidence = self.manifest, self.labels, self._min_confidence
                for place, its_ids, its_scores in zip(places, encoded, scores, strict=True):
                    predictions[place] = decide(manifest, labels, its_ids, its_scores, min_confidence)

        # Threads overlap best where each run of the graph follows its own share of the tokenizing.
        scale = batching.TOKENIZED_GROUPS if self._threads == 1 else 1
        parts = list(batching.groups(self.manifest.padding, texts, scale))
        if self._threads == 1 or len(parts) <= 1:
            list(map(predict_part, parts))
        else:
            from concurrent.futures import ThreadPoolExecutor  # slow to import, and seldom needed

            with ThreadPoolExecutor(self._threads) as pool:
                list(pool.map(predict_part, parts))
        return predictions

    def explain(self, text: str) -> list[WordEffect]:
        """How far each word moved the predicted label's probability, the largest move first.

        Of a text with more than 24 different words, it tests the 24 that are likeliest to matter.
        """
        label = self.predict(text).label
        if label is None:
            return []
        column = self.labels.index(label)
        words = self.tokenizer.words(text)
        return word_effects(words, self.tokenizer, self.manifest.padding, self._score_rows, column)

    def clauses(self, text: str) -> list[Clause]:
        """Each clause with its own answer, in order: "Good coffee, bad cake" has two."""
        from runtime.text.clauses import clause_spans  # compiles patterns that most programs never need

        text = as_text(text)
        self.tokenizer.encode(text)  # refuses what `predict` refuses
        spans = clause_spans(text)
        predictions = self.predict_batch([text[start:end] for start, end in spans])
        return [
            Clause(text[start:end], start, end, prediction)
            for (start, end), prediction in zip(spans, predictions, strict=True)
        ]

    def self_test(self) -> None:
        """Raise `SentimentError` unless this device reproduces the ids and scores stored at export."""
        whole = self.restrict(None)
        for probe in self.manifest.probes:
            ids = self.tokenizer.ids(probe.text).tolist()
            scores = list(whole.predict(probe.text).scores.values())
            if ids != list(probe.ids) or not np.allclose(scores, probe.scores, rtol=0, atol=PROBE_TOLERANCE):
                raise SentimentError(
                    f"self-test failed on {self.backend}: {probe.text!a} gave ids {ids} and scores {scores}, "
                    f"not {probe.ids} and {probe.scores}: try another backend"
                )

    def _choose(self, only: Iterable[str] | None) -> None:
        every = self.manifest.labels
        columns = range(len(every)) if only is None else _find_columns(every, as_column(only, "only"))
        self.labels = tuple(every[column] for column in columns)
        self._columns = None if len(columns) == len(every) else np.array(columns)

    def _rescale(self, scores: np.ndarray) -> np.ndarray:
        if self._columns is None:
            return scores
        chosen = scores.take(self._columns, axis=1) + _LEAST_SCORE
        return chosen / chosen.sum(axis=1, keepdims=True)

    def _score_rows(self, rows: Sequence[bytes], wait: Callable[[Run], np.ndarray] = call) -> np.ndarray:
        """Rows of like length go through the graph together. `wait` calls each run."""
        padding = self.manifest.padding
        scores = np.empty((len(rows), len(self.manifest.labels)), np.float32)
        for places in batching.groups(padding, rows):
            scores[places] = wait(self._graph.prepare(padding.stack([rows[place] for place in places])))
        return self._rescale(scores)


class _Turn:
    """One thread at a time runs Python, and the others run the graph.

    Left to the GIL, threads would hand over at each of NumPy's calls, and spend their gain on that.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()

    def pass_during(self, run: Run) -> np.ndarray:
        self.lock.release()
        try:
            return run()
        finally:
            self.lock.acquire()


def _find_columns(labels: Sequence[str], names: Sequence[object]) -> list[int]:
    """The places of the named labels, in the model's order. Letter case does not matter."""
    places = {label.lower(): place for place, label in enumerate(labels)}
    places |= {label: place for place, label in enumerate(labels)}
    columns = {places.get(str(name), places.get(str(name).lower(), -1)) for name in names}
    if -1 in columns or len(columns) < 2:
        given = ", ".join(map(str, names)) or "none"
        raise SentimentError(f"only takes two or more of the labels {', '.join(labels)}, and got {given}")
    return sorted(columns)
