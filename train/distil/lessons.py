"""What a model learns from besides its labelled texts."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from export.checkpoint import Checkpoint
from runtime.labelled import Examples
from train.distil import committee
from train.distil.committee import Teacher
from train.distil.nbsvm import Nbsvm
from train.distil.variants import variants
from train.fitting.loop import class_weights
from train.recipe import Lessons, Recipe
from train.run import Run

# Variants make up for few texts, until there are so many times as many, or so many characters.
_VARIANTS_PER_TEXT = 10
_ENOUGH_CHARACTERS = 3_000_000
# A BiLSTM that has had the first round's lessons is a better teacher in the second.
_ROUNDS = 2
_MIN_DROPOUT_SHARE = 0.3


def as_teacher(checkpoint: Checkpoint) -> Teacher:
    return lambda texts: committee.logits_of(checkpoint.scores(texts))


def taught(
    data: Examples,
    validation: Examples,
    unlabelled: Sequence[str],
    outside: Mapping[str, Teacher],
    bilstm: Callable[..., Run],
    seed: int,
    show: Callable[[str], object],
) -> Lessons:
    """The unlabelled texts and variants, as NBSVM, a trained `bilstm` and the `outside` teachers see them."""
    labels, originals = sorted(set(data.labels)), [*data.texts, *unlabelled]
    missing = _ENOUGH_CHARACTERS - sum(map(len, unlabelled))
    count = len(originals) * min(_VARIANTS_PER_TEXT, max(missing, 0) / sum(map(len, originals)))
    texts = [*unlabelled, *islice(variants(originals, seed), int(count))]

    teachers: dict[str, Teacher] = {**outside, "NBSVM": Nbsvm(data)}
    answers, lessons = {name: teacher(texts) for name, teacher in teachers.items()}, None
    for _ in range(_ROUNDS):
        teachers["BiLSTM"] = as_teacher(bilstm(lessons=lessons).checkpoint)
        answers["BiLSTM"] = teachers["BiLSTM"](texts)
        shares = committee.weights(list(teachers.values()), validation, labels)
        lessons = Lessons(texts, committee.probabilities(list(answers.values()), shares), unlabelled)
    assert lessons
    listed = ", ".join(f"{name} {share:.2f}" for name, share in zip(teachers, shares, strict=True))
    show(f"Soft-labelled {len(unlabelled):,} texts and {int(count):,} variants. Teachers' weights: {listed}")
    return lessons


def eased(recipe: Recipe, data: Examples, lessons: Lessons, fixed: Container[str]) -> Recipe:
    """Soft labels cannot be overfitted as hard ones can: less dropout and more epochs, unless `fixed`."""
    soft = int(np.count_nonzero(lessons.targets.min(axis=1)))
    share = max(len(data) / (len(data) + soft), _MIN_DROPOUT_SHARE)
    values: dict[str, Any] = {
        "dropout": recipe.dropout * share,
        "word_dropout": recipe.word_dropout * share,
        "epochs": round(recipe.epochs * (2 - share)),
    }
    return replace(recipe, **{name: value for name, value in values.items() if name not in fixed})


def labelled(data: Examples, *, balance: bool) -> Lessons:
    """Texts with their own labels, weighted as training weighs them."""
    classes = np.unique(data.labels, return_inverse=True)[1]
    return Lessons(data.texts, np.diag(class_weights(classes, balance=balance))[classes])


def paraphrased(data: Examples, paraphrases: Sequence[str], *, balance: bool) -> Lessons:
    """The paraphrases that differ from their texts, each with its text's label and weight."""
    new = [i for i, text in enumerate(paraphrases) if text.split() != data.texts[i].split()]
    return Lessons([paraphrases[i] for i in new], labelled(data, balance=balance).targets[new])
