"""One training run, from labelled texts to a calibrated checkpoint and its figures."""

import json
import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from export.checkpoint import Checkpoint
from export.sources import sample_beside
from runtime import drift_figures
from runtime.errors import SentimentError
from runtime.manifest import Manifest
from runtime.metrics import measure
from runtime.tokenizer import Tokenizer
from train import calibrate, finetune, vocabulary
from train.fit import Epoch, fit
from train.outputs import write_examples, write_text
from train.recipe import Corpus, Recipe
from train.split import MIN_TEXTS_TO_SPLIT, Split, hold_out

SAMPLE_TEXTS = 1_000


@dataclass(frozen=True)
class Run:
    checkpoint: Checkpoint
    training: Split
    validation: Split  # empty if there were too few texts to hold any out
    history: Sequence[Epoch]


def train(
    recipe: Recipe,
    data: Split,
    validation: Split | None = None,
    *,
    seed: int = 0,
    init: Checkpoint | None = None,
) -> Run:
    """With `init`, the recipe is `finetune.recipe_for(init)`."""
    labels = sorted(set(data.labels))
    if len(labels) < 2:
        raise SentimentError(f"training needs two classes or more, and the data has only {labels}")
    keras.utils.set_random_seed(seed)
    tf.config.experimental.enable_op_determinism()
    splitter = Tokenizer(recipe.rules)
    if validation is None:
        data, validation = hold_out(data, splitter, recipe.validation_share, recipe.max_validation, seed)

    # A word of one text alone teaches nothing and may be private, unless there are only a few texts.
    min_count = 2 if len(data) >= MIN_TEXTS_TO_SPLIT else 1
    counts = vocabulary.count_words(data.texts, splitter)
    words = vocabulary.commonest(counts, recipe.words, min_count)
    if init:
        words = finetune.extended(init.manifest.vocabulary, counts, words, recipe.words)
    manifest = Manifest(labels=labels, rules=recipe.rules, vocabulary=words, padding=recipe.padding)
    tokenizer = manifest.tokenizer()
    manifest = replace(
        manifest,
        min_coverage=calibrate.min_coverage(validation.texts, tokenizer),
        details={"recipe": _settings(recipe), "seed": seed, "texts": len(data)},
    )

    corpus, held_out = (Corpus.encode(split, manifest, tokenizer) for split in (data, validation))
    checkpoint = Checkpoint(recipe.build(recipe, corpus), manifest)
    history = fit(checkpoint, recipe, corpus, held_out, seed)
    if validation:
        temperature = calibrate.best_temperature(checkpoint.scores_of_rows(held_out.rows), held_out.classes)
        calibrate.apply_temperature(checkpoint.model, temperature)
        scored = zip(validation.texts, checkpoint.scores_of_rows(held_out.rows).tolist(), strict=True)
        details = {**manifest.details, "drift": drift_figures.figures(manifest, scored)}
        checkpoint = replace(checkpoint, manifest=replace(manifest, details=details))
    return Run(checkpoint, data, validation, history)


def save(run: Run, out: Path, test: Split | None = None) -> dict[str, Any]:
    """Write the run into a folder, and return what `metrics.json` holds."""
    checkpoint = run.checkpoint
    metrics: dict[str, Any] = {**checkpoint.manifest.details, "history": list(map(asdict, run.history))}
    for name, split in (("validation", run.validation), ("test", test)):
        if split:
            labels = checkpoint.manifest.labels
            predicted = [labels[place] for place in checkpoint.scores(split.texts).argmax(axis=1)]
            metrics[name] = measure(split.labels, predicted, labels)

    source = run.validation or run.training
    sample = source.subset(random.Random(0).sample(range(len(source)), min(len(source), SAMPLE_TEXTS)))
    checkpoint.save(out / "model.keras")
    write_examples(sample_beside(out / "model.keras"), zip(sample.texts, sample.labels, strict=True))
    write_text(out / "metrics.json", json.dumps(metrics, indent=2) + "\n")
    return metrics


def _settings(recipe: Recipe) -> dict[str, Any]:
    values = {field.name: getattr(recipe, field.name) for field in fields(recipe)}
    return {name: value for name, value in values.items() if isinstance(value, str | int | float)}
