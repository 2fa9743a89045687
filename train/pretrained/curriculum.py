"""Who teaches the pretrained model what.

DistilBERT labels sentences, but reads whole reviews slowly and badly. Those are labelled by NBSVM together
with an assistant: a wider BiLSTM that has learned from DistilBERT's sentences. The pupil, which is
the model itself, learns from all of them, and then joins NBSVM and the assistant for a last round.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial, reduce
from operator import add
from pathlib import Path

from scipy import special

from export.checkpoint import Checkpoint
from runtime.labelled import Examples
from runtime.text.padding import Padding
from train.distil import committee
from train.distil.lessons import as_teacher, labelled
from train.distil.nbsvm import Nbsvm
from train.distil.transformer import Transformer
from train.fitting import finetune
from train.models.bilstm import RECIPE
from train.pretrained.composed import composed
from train.pretrained.corpora import Corpora
from train.recipe import Lessons
from train.run import Run, train

TEACHER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_FILM_SENTENCES = 130_000
_COMPOSED_SENTENCES = 60_000
_TEACHER_SHARE = 0.4  # of its logits, which are overconfident
# What one text weighs, where a film review weighs 1.
_WEIGHTS = {"sst": 0.7, "apps": 0.5, "tweets": 0.2, "composed": 0.2, "taught": 0.7}
_LAST_WEIGHTS = {"sst": 0.2, "apps": 0.15, "tweets": 0.06, "composed": 0.4, "taught": 0.2}

_SHARED = replace(RECIPE, batch=256, batch_ids=16_000, min_steps=0, patience=100)
_ASSISTANT = replace(
    _SHARED, padding=Padding(multiple=8), words=30_000, embedding=32, units=32, dropout=0.3, epochs=4
)
_PUPIL = replace(_SHARED, words=26_000, dropout=0.15, word_dropout=0.05, epochs=10)


def build(corpora: Corpora, folder: Path, show: Callable[[str], object]) -> Run:
    """`folder` keeps the teacher's answers and the earlier rounds' models, so that a run resumes."""
    validation, labels = reduce(add, corpora.validation.values()), sorted(set(corpora.reviews.labels))
    short, with_edits = _short_lessons(corpora, folder, _WEIGHTS), corpora.reviews + corpora.edited

    def reviews(data: Examples, *models: Checkpoint) -> Lessons:
        readers: list[committee.Teacher] = [*map(as_teacher, models), Nbsvm(data)]
        shares = committee.weights(readers, corpora.validation["imdb"], labels)
        targets = committee.probabilities([reader(corpora.unlabelled) for reader in readers], shares)
        return Lessons(corpora.unlabelled, targets, corpora.unlabelled)

    def kept(name: str, run: Callable[[], Run]) -> Checkpoint:
        if not (path := folder / f"{name}.keras").exists():
            show(f"Training the {name}")
            run().checkpoint.save(path)
        return Checkpoint.load(path)

    trained = partial(train, data=with_edits, validation=validation)
    assistant = kept("assistant", lambda: trained(_ASSISTANT, lessons=short))
    pupil = kept("pupil", lambda: trained(_PUPIL, lessons=short + reviews(with_edits, assistant)))

    show("Training the pupil further, mostly on real reviews")
    further = replace(_PUPIL, build=finetune.recipe_for(pupil).build, learning_rate=0.005, epochs=4)
    lessons = _short_lessons(corpora, folder, _LAST_WEIGHTS) + reviews(corpora.reviews, assistant, pupil)
    return train(further, corpora.reviews, validation, lessons=lessons, init=pupil)


def _short_lessons(corpora: Corpora, folder: Path, weights: Mapping[str, float]) -> Lessons:
    texts = [*corpora.app_sentences, *corpora.film_sentences[:_FILM_SENTENCES]]
    logits = Transformer(TEACHER, corpora.reviews, {}, folder, seed=0)(texts)
    lessons = Lessons(texts, weights["taught"] * special.softmax(_TEACHER_SHARE * logits, axis=1))
    for name, split in {**corpora.short, "composed": composed(_COMPOSED_SENTENCES)}.items():
        lessons += Lessons(split.texts, weights[name] * labelled(split, balance=True).targets, split.texts)
    return lessons
