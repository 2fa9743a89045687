"""What the student sees: the pool with the teacher's answers, and composed texts, roughened and encoded."""

from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from runtime.text.tokenizer import ID_BYTES, Tokenizer
from train.pretrained.corpora import Corpora, sample
from train.pretrained.grammar import LABELS, NEUTRAL, Grammar
from train.pretrained.noise import roughen
from train.pretrained.pool import Part
from train.text.rules import standard_rules

COMPOSED = 700_000
# What one text weighs, where a variant weighs 1.
WEIGHTS = {
    "social": 3,
    "places": 3,
    "critics": 1.5,
    "plain": 1.5,
    "films": 6,
    "film passages": 2,
    "composed": 0.8,
}
_SMOOTHING = 0.02  # of a composed text's label
_SURE = 0.9  # a real text with such a score may be a part of composed ones
_TEXTS_A_TASK = 50_000


@dataclass(frozen=True)
class Lessons:
    texts: list[str]  # the pool's real texts come first
    targets: np.ndarray  # [texts, labels] probabilities
    weights: np.ndarray  # [texts]


@dataclass(frozen=True)
class Rows:
    """Many texts' ids, end to end."""

    ids: np.ndarray
    lengths: np.ndarray


def gather_lessons(
    corpora: Corpora, pool: Sequence[Part], logits_of: Callable[[Part], np.ndarray]
) -> Lessons:
    answers = {part.name: softmax(logits_of(part).astype(np.float32), axis=1) for part in pool}
    real: dict[str, list[str]] = {label: [] for label in LABELS}
    for part in pool:
        if part.name in ("social", "places", "products", "plain"):
            for text, scores in zip(part.texts, answers[part.name], strict=True):
                if 1 < text.count(" ") < 12 and scores.max() > _SURE and " but " not in text:
                    real[LABELS[scores.argmax()]].append(text)
    composed = Grammar(1, {label: sample(texts, 60_000) for label, texts in real.items()}).compose(COMPOSED)
    composed = composed.subset(i for i, text in enumerate(composed.texts) if corpora.allows(text))
    classes = [LABELS.index(label) for label in composed.labels]
    answers["composed"] = np.eye(len(LABELS))[classes] * (1 - len(LABELS) * _SMOOTHING) + _SMOOTHING

    parts = [*pool, Part("composed", composed.texts, real=False)]
    return Lessons(
        [text for part in parts for text in part.texts],
        np.concatenate([answers[part.name] for part in parts], dtype=np.float32),
        np.concatenate([np.full(len(part.texts), WEIGHTS.get(part.name, 1), np.float32) for part in parts]),
    )


def encode_roughly(lessons: Lessons, vocabulary: Sequence[str], seed: int) -> Rows:
    polar = (lessons.targets[:, LABELS.index(NEUTRAL)] < 0.25).tolist()
    with ProcessPoolExecutor() as executor:
        tasks = []
        for start in range(0, len(polar), _TEXTS_A_TASK):
            chunk = slice(start, start + _TEXTS_A_TASK)
            tasks.append(
                executor.submit(_encode, lessons.texts[chunk], polar[chunk], vocabulary, seed + start)
            )
        chunks = [task.result() for task in tasks]
    return Rows(
        np.concatenate([rows.ids for rows in chunks]), np.concatenate([rows.lengths for rows in chunks])
    )


def _encode(texts: Sequence[str], polar: Sequence[bool], vocabulary: Sequence[str], seed: int) -> Rows:
    tokenizer, grammar = Tokenizer(standard_rules(), vocabulary), Grammar(seed)
    rough = (roughen(text, grammar, polar=is_polar) for text, is_polar in zip(texts, polar, strict=True))
    rows = [tokenizer.encode(text)[0] for text in rough]
    ids = np.frombuffer(b"".join(rows), "<i4").astype(np.uint16)
    return Rows(ids, np.array([len(row) // ID_BYTES for row in rows], np.int32))
