"""What the student sees: texts with probabilities and weights, roughened and encoded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from runtime.text.tokenizer import ID_BYTES, Tokenizer
from train.pretrained.corpora import Corpora, Scored, one_hot
from train.pretrained.grammar import LABELS, NEUTRAL, Grammar
from train.pretrained.noise import roughen

# The sources whose own labels the student learns: the most texts of each, and what one weighs.
_LABELLED = {
    "goemotions/train": (50_000, 1.0),
    "tweets/train": (50_000, 1.0),
    "casual-tweets/train": (50_000, 0.5),
    "review-sentences/train": (50_000, 1.5),
    "sst2/train": (70_000, 0.7),
    "vader/tweets": (5_000, 0.5),
    "plain/assistant": (10_000, 0.5),
    "plain/wikipedia": (10_000, 0.5),
    "plain/bookings": (5_000, 0.5),
    "stars/play-store": (60_000, 0.5),
    "stars/restaurants": (10_000, 0.7),
    "apps/all": (10_000, 0.7),
    "imdb/train": (25_000, 2.0),
}
# What a text that a model has labelled weighs, where the others weigh 1.
_WEIGHTS = {"roberta": 2.5, "minilm": 0.7, "places": 1.5, "composed": 0.7, "films": 4.0, "film passages": 1.5}
_DOUBT = 0.02
_COMPOSED = 350_000
_SURE = 0.9  # a real text with such a score may be a part of composed ones


@dataclass(frozen=True)
class Lessons:
    texts: list[str]
    targets: np.ndarray  # [texts, labels] probabilities
    weights: np.ndarray  # [texts]; 0 leaves a text out


@dataclass(frozen=True)
class Rows:
    """Many texts' ids, end to end."""

    ids: np.ndarray
    lengths: np.ndarray


def gather_lessons(corpora: Corpora, taught: Mapping[str, Scored]) -> Lessons:
    """The `taught` texts come last, in their order."""
    parts, weights = {"composed": _compose(corpora, taught)}, dict(_WEIGHTS)
    rng = np.random.default_rng(0)
    for name, (most, weights[name]) in _LABELLED.items():
        source = corpora.sources[name]
        chosen = source.subset(rng.permutation([i for i, label in enumerate(source.labels) if label])[:most])
        parts[name] = Scored(chosen.texts, one_hot(chosen.labels, _DOUBT))
    parts |= {**corpora.given, **taught}
    return Lessons(
        [text for part in parts.values() for text in part.texts],
        np.concatenate([part.scores for part in parts.values()], dtype=np.float32),
        np.concatenate(
            [np.full(len(part.texts), weights.get(name, 1), "f4") for name, part in parts.items()]
        ),
    )


def _compose(corpora: Corpora, taught: Mapping[str, Scored]) -> Scored:
    real: dict[str, list[str]] = {label: [] for label in LABELS}
    for part in (*corpora.given.values(), taught["social"], taught["places"], taught["products"]):
        for text, scores in zip(part.texts, part.scores, strict=True):
            if 1 < text.count(" ") < 12 and scores.max() > _SURE and " but " not in text:
                real[LABELS[scores.argmax()]].append(text)
    composed = Grammar(1, real).compose(_COMPOSED)
    composed = composed.subset(i for i, text in enumerate(composed.texts) if corpora.allows(text))
    return Scored(composed.texts, one_hot(composed.labels, _DOUBT))


def encode_roughly(lessons: Lessons, tokenizer: Tokenizer, seed: int) -> Rows:
    grammar, rows = Grammar(seed), []
    polar: Sequence[bool] = (lessons.targets[:, LABELS.index(NEUTRAL)] < 0.25).tolist()
    for text, is_polar in zip(lessons.texts, polar, strict=True):
        packed, _, _ = tokenizer.encode(roughen(text, grammar, polar=is_polar))
        rows.append(packed)
    ids = np.frombuffer(b"".join(rows), "<i4")
    return Rows(ids, np.array([len(row) // ID_BYTES for row in rows], np.int32))
