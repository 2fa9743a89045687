"""TF-IDF with logistic regression: the rival that a model has to beat, and its tutor on small data."""

import random
import warnings
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_union

from runtime.classifier import Prediction
from runtime.labelled import Examples
from runtime.quality.metrics import measure
from train.data.split import FOLDS, Fold, classes_of, deal, standard_tokenizer
from train.text.augment import draw_phrases

# Bounds on the rival's time and memory. Of more data it gets a sample, and of much it reads only words.
MAX_TEXTS, MAX_CHARACTERS = 100_000, 40_000_000
_MAX_SPELLED_CHARACTERS = 1_000_000
_MAX_FEATURES, _MAX_WEIGHTS = 100_000, 2_000_000
_MAX_SUSPECT_SHARE = 0.1
_MIN_PHRASES, _PHRASES_A_TEXT, _MAX_PHRASES = 4_000, 6, 15_000
_MAX_PHRASES_A_TEXT = 30


class Baseline:
    """It learns the same texts or folds as `train` with the same arguments, and only when it is asked."""

    def __init__(self, data: Examples, validation: Examples | None, seed: int) -> None:
        self._labels, self._validation, self._seed = sorted(set(data.labels)), validation, seed
        self._commonest = Counter(data.labels).most_common(1)[0][0]
        characters = sum(map(len, data.texts))
        self._spelled = characters <= _MAX_SPELLED_CHARACTERS
        share = 1 if validation is None else min(MAX_TEXTS / len(data), MAX_CHARACTERS / characters)
        if share < 1:
            one_of_each = dict(zip(data.labels, range(len(data)), strict=True)).values()
            sample = random.Random(seed).sample(range(len(data)), int(share * len(data)))
            data = data.subset(sorted({*sample, *one_of_each}))
        self.data = data
        self._classes = classes_of(data, self._labels)

    @cached_property
    def held_out_figures(self) -> dict[str, Any]:
        if self._validation is not None:
            return self.measure(self._validation)
        return self._measure(*self._cross_validation)

    def measure(self, split: Examples) -> dict[str, Any]:
        features = self._vectorized[0].transform(split.texts)
        return self._measure(split, self._model.predict_proba(features))

    def label_phrases(self, fold: int | None) -> tuple[list[str], np.ndarray]:
        """Phrases of a fold's training texts, or of all, and their logits from those texts alone."""
        phrases, features = self._phrases
        model = self._model if fold is None else self._fold_models[fold]
        sources = range(len(self.data)) if fold is None else self._folds[fold].training
        each = len(phrases) // len(self.data)
        places = [source * each + number for source in sources for number in range(each)]
        return [phrases[place] for place in places], np.log(model.predict_proba(features[places]) + 1e-9)

    def find_suspects(self, predictions: Sequence[Prediction] = ()) -> list[dict[str, Any]]:
        """The training texts whose labels are least likely, to models that did not learn those texts.

        `predictions` are another model's from the same folds, if it was cross-validated.
        """
        examples, scores = self._cross_validation
        if predictions:
            scores = np.sqrt(scores * [list(each.scores.values()) for each in predictions]) + 1e-12
            scores /= scores.sum(axis=1, keepdims=True)
        classes, guesses = classes_of(examples, self._labels), scores.argmax(axis=1)
        chances = scores[np.arange(len(classes)), classes]
        doubted = [place for place in np.argsort(chances, kind="stable") if guesses[place] != classes[place]]
        return [
            {
                "place": examples.places[place] if examples.places else "",
                "label": examples.labels[place],
                "likelier": self._labels[guesses[place]],
                "label_probability": round(float(chances[place]), 4),
                "text": examples.texts[place],
            }
            for place in doubted[: round(_MAX_SUSPECT_SHARE * len(examples))]
        ]

    def _measure(self, split: Examples, scores: np.ndarray) -> dict[str, Any]:
        guesses = {
            "tf_idf": [self._labels[class_] for class_ in scores.argmax(axis=1)],
            "commonest_class": [self._commonest] * len(split),
        }
        figures = {name: measure(split.labels, each, self._labels) for name, each in guesses.items()}
        kept = ("accuracy", "interval", "precision", "recall", "f1", "count")
        return {name: {key: each[key] for key in kept} for name, each in figures.items()}

    @cached_property
    def _vectorized(self) -> tuple[Any, Any]:
        """The vectorizer, and the data's features."""
        most = min(_MAX_FEATURES, _MAX_WEIGHTS // len(self._labels))
        settings = {"sublinear_tf": True, "max_features": most, "dtype": np.float32}
        readers = [TfidfVectorizer(analyzer=_words_and_pairs, **settings)]
        if self._spelled:
            readers.append(TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **settings))
        vectorizer = make_union(*readers)
        return vectorizer, vectorizer.fit_transform(self.data.texts).tocsr()

    @cached_property
    def _model(self) -> Any:
        return self._fit(range(len(self.data)))

    @cached_property
    def _folds(self) -> list[Fold]:
        return deal(self.data, self._seed, FOLDS if self._validation is None else 3)

    @cached_property
    def _fold_models(self) -> list[Any]:
        return [self._fit(fold.training) for fold in self._folds]

    @cached_property
    def _phrases(self) -> tuple[list[str], Any]:
        """Equally many of each text, and their features."""
        texts, rng = self.data.texts, random.Random(self._seed)
        each = (
            min(
                int(np.clip(_PHRASES_A_TEXT * len(texts), _MIN_PHRASES, _MAX_PHRASES)) // len(texts),
                _MAX_PHRASES_A_TEXT,
            )
            or 1
        )
        phrases = [phrase for text in texts for phrase in draw_phrases(text, each, rng)]
        return phrases, self._vectorized[0].transform(phrases).tocsr()

    @cached_property
    def _cross_validation(self) -> tuple[Examples, np.ndarray]:
        """The texts by folds, and their probabilities."""
        pairs = zip(self._folds, self._fold_models, strict=True)
        scores = [model.predict_proba(self._vectorized[1][fold.held]) for fold, model in pairs]
        held = self.data.subset(place for fold in self._folds for place in fold.held)
        return held, np.vstack([np.empty((0, len(self._labels))), *scores])

    def _fit(self, places: Sequence[int]) -> Any:
        model = LogisticRegression(C=10, class_weight="balanced", solver="newton-cg", tol=1e-3)
        with warnings.catch_warnings(action="ignore"):  # of line searches, and of many classes
            return model.fit(self._vectorized[1][list(places)], self._classes[list(places)])


def _words_and_pairs(text: str) -> list[bytes]:
    words = standard_tokenizer().words(text) or [b""]
    return words + list(map(b" ".join, pairwise(words)))
