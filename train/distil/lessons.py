"""What a model learns from besides its labelled texts."""

from collections.abc import Container, Mapping
from dataclasses import replace
from functools import reduce
from itertools import islice
from operator import add
from pathlib import Path
from typing import Any

import numpy as np

from runtime.errors import SentimentError
from runtime.labelled import Examples
from train.data.split import Splits, classes_of, wording
from train.distil import committee
from train.distil.committee import Teacher
from train.distil.nbsvm import Nbsvm
from train.fitting.loop import weigh
from train.fitting.trainer import Interrupted, train
from train.recipe import Lessons, Recipe
from train.text.augment import vary

# Variants make up for few texts, until there are so many times as many, or so many characters.
_VARIANTS_PER_TEXT = 10
_ENOUGH_CHARACTERS = 3_000_000
# A BiLSTM that has had the first round's lessons is a better teacher in the second.
_ROUNDS = 2
_MIN_DROPOUT_SHARE = 0.3


def new_texts(splits: Splits, notes: list[str]) -> list[str]:
    """The unlabelled texts that repeat neither one another nor a labelled text."""
    if (texts := splits.unlabelled) is None:
        return []
    distinct = {wording(text): text for text in texts if text.strip()}
    for split in filter(None, (splits.data, splits.validation, splits.test)):
        for text in split.texts:
            distinct.pop(wording(text), None)
    if not distinct:
        raise SentimentError("--unlabelled has no text that the labelled data lacks: leave it out")
    notes.append(
        f"{len(texts):,} unlabelled texts read: {len(texts) - len(distinct):,} repeat one another "
        f"or a training, validation or test text, {len(distinct):,} kept."
    )
    return list(distinct.values())


def prepare(
    student: Recipe,
    assistant: Recipe,
    splits: Splits,
    out: Path,
    options: Mapping[str, Any],
    notes: list[str],
) -> Lessons:
    """The lessons that the options ask for. `assistant` is the recipe of the BiLSTM among the teachers."""
    if student.counted:
        raise SentimentError(
            f"{student.name} is computed from counts and has no teacher: use another --model"
        )
    data, seed, parts, teachers = splits.data, options.get("seed", 0), [], dict[str, Teacher]()
    if name := options.get("teacher"):
        from train.distil.transformer import Transformer  # of the `teacher` extra

        teachers[name] = Transformer(name, data, options.get("teacher_labels", {}), out, seed)
    if "translators" in options:
        from train.distil.translation import paraphrase  # of the `teacher` extra

        steps = zip(options["translators"], options.get("translation_prompts", ("", "")), strict=True)
        texts = paraphrase(data.texts, list(steps), out)
        changed = [place for place, text in enumerate(texts) if text.split() != data.texts[place].split()]
        targets = weigh(classes_of(data, sorted(set(data.labels))), balance=student.balance)
        parts.append(Lessons([texts[place] for place in changed], targets[changed]))
        notes.append(f"Back-translation paraphrased {len(changed):,} of {len(data):,} texts.")
    if teachers or splits.unlabelled:
        try:
            parts.append(_ask_teachers(teachers, assistant, splits, seed, notes))
        except Interrupted:  # its weights are a teacher's, and not the model that was asked for
            raise KeyboardInterrupt from None
    return reduce(add, parts)


def _ask_teachers(
    outside: Mapping[str, Teacher], assistant: Recipe, splits: Splits, seed: int, notes: list[str]
) -> Lessons:
    """The unlabelled texts and variants, as NBSVM, a BiLSTM and the `outside` teachers see them."""
    data, validation, unlabelled = splits.data, splits.validation, splits.unlabelled or ()
    labels, originals = sorted(set(data.labels)), [*data.texts, *unlabelled]
    missing = max(_ENOUGH_CHARACTERS - sum(map(len, unlabelled)), 0)
    count = int(len(originals) * min(_VARIANTS_PER_TEXT, missing / sum(map(len, originals))))
    texts = [*unlabelled, *islice(vary(originals, seed), count)]

    teachers: dict[str, Teacher] = {**outside, "NBSVM": Nbsvm(data)}
    answers, lessons = {name: teacher(texts) for name, teacher in teachers.items()}, None
    for _ in range(_ROUNDS):
        fitted = train(assistant, data, validation, seed=seed, lessons=lessons)
        teachers["BiLSTM"] = committee.as_teacher(fitted.checkpoint.scores)
        answers["BiLSTM"] = teachers["BiLSTM"](texts)
        shares = committee.weights(list(teachers.values()), validation, labels)
        lessons = Lessons(texts, committee.probabilities(list(answers.values()), shares), unlabelled)
    assert lessons
    listed = ", ".join(f"{name} {share:.2f}" for name, share in zip(teachers, shares, strict=True))
    notes.append(
        f"Soft-labelled {len(unlabelled):,} texts and {count:,} variants. Teachers' weights: {listed}."
    )
    return lessons


def relax(recipe: Recipe, data: Examples, lessons: Lessons, fixed: Container[str]) -> Recipe:
    """Soft labels cannot be overfitted as hard ones can: less dropout and more epochs, unless `fixed`."""
    soft = int(np.count_nonzero(lessons.targets.min(axis=1)))
    share = max(len(data) / (len(data) + soft), _MIN_DROPOUT_SHARE)
    values: dict[str, Any] = {
        "dropout": recipe.dropout * share,
        "word_dropout": recipe.word_dropout * share,
        "epochs": round(recipe.epochs * (2 - share)),
    }
    return replace(recipe, **{name: value for name, value in values.items() if name not in fixed})
