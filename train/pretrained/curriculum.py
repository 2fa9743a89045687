"""Who teaches the pretrained model what.

DistilBERT is too slow to read more than a part of the sentences, and reads whole reviews badly. So it
teaches an assistant, a wide BiLSTM, which labels the rest, and the reviews together with NBSVM.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from pathlib import Path

import numpy as np

from export.checkpoint import Checkpoint
from runtime.padding import Padding
from train.distil import committee
from train.distil.lessons import as_teacher, labelled
from train.distil.nbsvm import Nbsvm
from train.distil.transformer import Transformer
from train.models.bilstm import RECIPE
from train.pretrained.composed import composed
from train.pretrained.corpora import Corpora
from train.recipe import Lessons, Recipe
from train.run import Run, train

TEACHER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_TAUGHT_FILM_SENTENCES = 150_000
_COMPOSED_SENTENCES = 60_000
_TEACHER_SHARE = 0.4  # of its logits, which are overconfident
# What one text weighs, where a film review weighs 1.
_WEIGHTS = {"sst": 0.5, "apps": 0.5, "tweets": 0.25, "composed": 0.3, "taught": 0.5, "assisted": 0.25}

_SHARED = replace(RECIPE, batch=256, batch_ids=16_000, min_steps=0, patience=100)
_ASSISTANT = replace(
    _SHARED,
    padding=Padding(multiple=8),
    words=36_000,
    embedding=64,
    units=48,
    dropout=0.3,
    word_dropout=0.1,
    epochs=4,
    learning_rate=0.005,
)
_STUDENT = replace(_SHARED, words=24_000, dropout=0.1, word_dropout=0.05, epochs=10)


def build(corpora: Corpora, vectors: Path, folder: Path, show: Callable[[str], object]) -> Run:
    """`folder` keeps the teacher's answers and the assistant, so that a run resumes."""
    validation, labels = reduce(add, corpora.validation.values()), sorted(set(corpora.reviews.labels))

    def trained(recipe: Recipe, *lessons: Lessons) -> Run:
        return train(recipe, corpora.reviews, validation, lessons=reduce(add, lessons, known))

    def soft(texts: Sequence[str], logits: np.ndarray, weight: float) -> Lessons:
        return Lessons(texts, weight * committee.probabilities([logits], np.ones(1)))

    sources = {**corpora.short, "composed": composed(_COMPOSED_SENTENCES)}
    parts = [(labelled(split, balance=True), _WEIGHTS[name]) for name, split in sources.items()]
    known = reduce(add, (Lessons(part.texts, weight * part.targets, part.texts) for part, weight in parts))
    known = replace(known, originals=[*known.originals, *corpora.unlabelled])

    taught = [*corpora.app_sentences, *corpora.film_sentences[:_TAUGHT_FILM_SENTENCES]]
    answers = _TEACHER_SHARE * Transformer(TEACHER, corpora.reviews, {}, folder, seed=0)(taught)
    if not (path := folder / "assistant.keras").exists():
        show("Training the assistant")
        recipe = replace(_ASSISTANT, embeddings=vectors)
        trained(recipe, soft(taught, answers, _WEIGHTS["taught"])).checkpoint.save(path)
    assistant = as_teacher(Checkpoint.load(path))

    show("Training the model")
    rest = corpora.film_sentences[_TAUGHT_FILM_SENTENCES:]
    readers: list[committee.Teacher] = [assistant, Nbsvm(corpora.reviews)]
    shares = committee.weights(readers, corpora.validation["imdb"], labels)
    reviews = committee.probabilities([reader(corpora.unlabelled) for reader in readers], shares)
    return trained(
        _STUDENT,
        Lessons(corpora.unlabelled, reviews),
        soft(taught, answers, _WEIGHTS["taught"]),
        soft(rest, assistant(rest), _WEIGHTS["assisted"]),
    )
