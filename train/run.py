"""One training run, from labelled texts to a calibrated checkpoint and its figures."""

import json
import math
import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from export.checkpoint import Checkpoint
from export.sources import sample_beside
from runtime.errors import SentimentError
from runtime.labelled import Examples
from runtime.modelfile.manifest import Manifest, Origin
from runtime.quality.metrics import measure
from runtime.quality.profile import profile
from runtime.text.tokenizer import Tokenizer
from train import report
from train.data.outputs import write_examples, write_text
from train.data.split import MIN_TEXTS_TO_SPLIT, hold_out
from train.fitting import calibrate, finetune
from train.fitting.loop import Epoch, fit
from train.recipe import Corpus, Lessons, Recipe, ids_input
from train.text import embeddings, vocabulary
from train.text.augment import augmented
from train.text.pruning import pruned

SAMPLE_TEXTS = 1_000


@dataclass(frozen=True)
class Run:
    checkpoint: Checkpoint
    training: Examples
    validation: Examples  # empty if there were too few texts to hold any out
    history: Sequence[Epoch]  # an ensemble's first member's; empty for a model that is not fitted


def train(
    recipe: Recipe,
    data: Examples,
    validation: Examples | None = None,
    *,
    seed: int = 0,
    init: Checkpoint | None = None,
    lessons: Lessons | None = None,
    deadline: float = math.inf,
) -> Run:
    """With `init`, the recipe is `finetune.recipe_for(init)`. `fit` explains the deadline."""
    data, validation = divided(recipe, data, validation, seed)
    keras.utils.set_random_seed(seed)
    tf.config.experimental.enable_op_determinism()

    labels, words = sorted(set(data.labels)), _vocabulary(recipe, data, lessons, init)
    manifest = Manifest(labels=labels, rules=recipe.rules, vocabulary=words, padding=recipe.padding)
    manifest, vectors = pruned(manifest, recipe, data), None
    if recipe.embeddings:
        manifest, vectors = embeddings.with_vectors(manifest, recipe, data.texts, seed)
        recipe = replace(recipe, embedding=vectors.shape[1])
    tokenizer = manifest.tokenizer()
    manifest = replace(
        manifest,
        min_coverage=calibrate.min_coverage(validation.texts, tokenizer),
        origin=Origin(recipe.name, recipe.words),
        details={"recipe": _settings(recipe), "seed": seed, "texts": len(data), **manifest.details},
    )
    corpus, held_out = (Corpus.encode(split, manifest, tokenizer) for split in (data, validation))

    def member(seed: int) -> tuple[Any, list[Epoch]]:
        checkpoint, history = Checkpoint(recipe.build(recipe, corpus), manifest), []
        if vectors is not None:
            embeddings.start_from(checkpoint.model, vectors, recipe.freeze_embeddings)
        if recipe.epochs:
            training = augmented(corpus, data.texts, tokenizer, recipe.augment, seed)
            history = fit(checkpoint, recipe, training, held_out, lessons, seed, deadline)
        if validation and recipe.calibrate:
            scores = checkpoint.scores_of_rows(held_out.rows)
            calibrate.apply_temperature(
                checkpoint.model, calibrate.best_temperature(scores, held_out.classes)
            )
        return checkpoint.model, history

    members, histories = zip(*map(member, range(seed, seed + recipe.ensemble)), strict=True)
    checkpoint = Checkpoint(_averaged(members, recipe), manifest)
    if validation:
        usual = profile(checkpoint.predict(validation.texts), labels)
        checkpoint = replace(checkpoint, manifest=replace(manifest, profile=usual))
    return Run(checkpoint, data, validation, histories[0])


def unfitted(
    recipe: Recipe, data: Examples, validation: Examples, more_texts: Sequence[str] = ()
) -> Checkpoint:
    """A checkpoint of the size that training would give, with lessons on `more_texts`."""
    lessons = Lessons([], np.empty(0), more_texts)
    checkpoint = train(replace(recipe, epochs=0), data, validation, lessons=lessons).checkpoint
    # Export stores equal arrays once, and biases start equal.
    noise = np.random.default_rng(0).normal
    checkpoint.model.set_weights([w + noise(0, 0.01, w.shape) for w in checkpoint.model.get_weights()])
    return checkpoint


def divided(
    recipe: Recipe, data: Examples, validation: Examples | None, seed: int
) -> tuple[Examples, Examples]:
    """The training and validation texts. Unless the latter are given, they are a part of the data."""
    if len(labels := sorted(set(data.labels))) < 2:
        raise SentimentError(f"training needs two classes or more, and the data has only {labels}")
    if validation is not None:
        return data, validation
    return hold_out(data, Tokenizer(recipe.rules), recipe.validation_share, recipe.max_validation, seed)


def _vocabulary(
    recipe: Recipe, data: Examples, lessons: Lessons | None, init: Checkpoint | None
) -> Sequence[str]:
    # A word of one text alone teaches nothing and may be private, unless there are only a few texts.
    min_count = recipe.min_count or (2 if len(data) >= MIN_TEXTS_TO_SPLIT else 1)
    counts = vocabulary.count_words(
        [*data.texts, *(lessons.originals if lessons else ())], Tokenizer(recipe.rules)
    )
    words = vocabulary.commonest(counts, recipe.words, min_count, recipe.stem)
    return finetune.extended(init.manifest.vocabulary, counts, words, recipe.words) if init else words


def _averaged(members: Sequence[Any], recipe: Recipe) -> Any:
    if len(members) == 1:
        return members[0]
    for number, member in enumerate(members):
        member.name = f"member_{number}"  # copies of one earlier model share its name
    ids = ids_input(recipe)
    return keras.Model(ids, keras.layers.Average()([member(ids) for member in members]))


def figures(checkpoint: Checkpoint, split: Examples, scores: np.ndarray | None = None) -> dict[str, Any]:
    labels = checkpoint.manifest.labels
    scores = checkpoint.scores(split.texts) if scores is None else scores
    return measure(split.labels, [labels[place] for place in scores.argmax(axis=1)], labels)


def save(run: Run, out: Path, test: Examples | None = None) -> dict[str, Any]:
    """Write the run into a folder, and return what `metrics.json` holds."""
    checkpoint = run.checkpoint
    metrics: dict[str, Any] = {
        **checkpoint.manifest.details,
        "drift": checkpoint.manifest.profile,
        "history": list(map(asdict, run.history)),
    }
    splits = {"validation": run.validation, "test": test}
    scored = [(name, split, checkpoint.scores(split.texts)) for name, split in splits.items() if split]
    metrics |= {name: figures(checkpoint, split, scores) for name, split, scores in scored}

    source = run.validation or run.training
    sample = source.subset(random.Random(0).sample(range(len(source)), min(len(source), SAMPLE_TEXTS)))
    write_examples(sample_beside(out / "model.keras"), zip(sample.texts, sample.labels, strict=True))
    write_text(out / "metrics.json", json.dumps(metrics, indent=2) + "\n")
    checkpoint.save(out / "model.keras")  # after those, so that a run that fails leaves the earlier model
    shown = scored[-1] if scored else ("training", run.training, checkpoint.scores(run.training.texts))
    report.write(out / "report.html", checkpoint, run.training, run.history, shown)
    return metrics


def _settings(recipe: Recipe) -> dict[str, Any]:
    values = {field.name: getattr(recipe, field.name) for field in fields(recipe)}
    return {name: value for name, value in values.items() if isinstance(value, str | int | float)}
