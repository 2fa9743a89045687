"""One training run: choose the start, fit, measure beside the baselines, and write the files."""

import json
import random
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from export.checkpoint import Checkpoint
from export.sources import PRETRAINED
from runtime.errors import SentimentError
from runtime.labelled import Examples
from runtime.quality.metrics import describe, measure, thresholds
from train import models, report
from train.data import outputs
from train.data.split import MAX_CROSS_VALIDATED, Splits, hold_out, set_aside
from train.distil import lessons as teaching
from train.fitting import finetune
from train.fitting.baseline import Baseline
from train.fitting.draft import shrink
from train.fitting.trainer import Fitted, Interrupted, seeded, train
from train.options import FROM_SCRATCH, apply_options
from train.recipe import Lessons, Recipe
from train.text.vocabulary import MIN_WITNESSES

SAMPLE_TEXTS = 1_000
_MIN_READABLE = 0.7  # of the texts, for the pretrained model to know their language


def conduct(splits: Splits, out: Path, options: Mapping[str, Any]) -> dict[str, Any]:
    """Train and save a model, and return what `metrics.json` holds."""
    job = _Job(splits, out, options)
    try:
        with seeded(options.get("seed", 0)):
            fitted = job.train()
    except Interrupted as stop:
        stop.checkpoint.save(out / outputs.INTERRUPTED)
        raise KeyboardInterrupt(
            f"Stopped. The best weights so far are in {out / outputs.INTERRUPTED}"
        ) from None
    if "max_size" in options:
        ids, width = fitted.checkpoint.manifest.tokenizer().id_count, fitted.draft.recipe.embedding
        job.notes.append(
            f"Within --max-size: {ids:,} ids" + (f", with vectors of {width} numbers." if width else ".")
        )
    return save(fitted, job.baseline, out, splits.test, job.notes)


class _Job:
    """Makes the choices that the options leave open, and notes them for the user."""

    def __init__(self, splits: Splits, out: Path, options: Mapping[str, Any]) -> None:
        self._out, self._options, self._seed = out, options, options.get("seed", 0)
        self._scratch = models.recipe_named(options.get("model", "bilstm"))
        self.notes: list[str] = []
        self._unlabelled = teaching.new_texts(splits, self.notes)
        self._taught = bool(self._unlabelled or "teacher" in options or "translators" in options)
        if options.get("min_count", MIN_WITNESSES) < MIN_WITNESSES:
            self.notes.append(f"Despite --min-count, a word needs {MIN_WITNESSES} texts, for privacy.")

        share, most = self._scratch.validation_share, self._scratch.max_validation
        self._data, self._validation = set_aside(splits.data, splits.validation, self._seed, share, most)
        if self._taught and self._validation is None:
            # No folds, as lessons would carry each fold's labels into the others.
            self._data, self._validation = hold_out(self._data, 0.15, None, self._seed)
        self.baseline = Baseline(self._data, self._validation, self._seed)

    def train(self) -> Fitted:
        options = self._options
        if "init" in options:
            start = finetune.recipe_for(Checkpoint.load(options["init"]))
            return self._teach_and_train(self._prepare(start), assistant=start)[0]
        if not any(name in options for name in FROM_SCRATCH) and (fitted := self._fine_tune_pretrained()):
            return fitted
        return self._teach_and_train(self._prepare(self._scratch), models.recipe_named("bilstm"))[0]

    def _fine_tune_pretrained(self) -> Fitted | None:
        """None if the pretrained model cannot serve. A model from scratch, if that proves better."""
        pretrained = Checkpoint.load(PRETRAINED)
        sample = self._data.texts[:: len(self._data) // SAMPLE_TEXTS + 1]
        encoded = list(map(pretrained.manifest.tokenizer().encode, sample))
        if (share := finetune.readable_share(pretrained.manifest, encoded)) < _MIN_READABLE:
            self.notes.append(
                f"Trained from scratch: the pretrained model can read only {share:.0%} of the texts."
            )
            return None
        start = finetune.recipe_for(pretrained)
        try:
            recipe = self._prepare(start)
        except SentimentError:
            self.notes.append("Trained from scratch: the pretrained model cannot be cut to --max-size.")
            return None
        tuned, lessons = self._teach_and_train(recipe, assistant=start)

        # From scratch, few texts seldom match TF-IDF, so that is tried only where TF-IDF is clearly ahead.
        count, rival = len(tuned.held_out), None
        margin = 0 if len(self._data) > MAX_CROSS_VALIDATED else max(count, 1) ** -0.5
        if count and tuned.f1 < self.baseline.held_out_figures["tf_idf"]["f1"] - margin:
            with suppress(SentimentError):  # such as too few words
                rival = self._train(self._prepare(self._scratch), lessons)
        if rival and rival.f1 > tuned.f1:
            self.notes.append(
                f"Trained from scratch: its macro F1 on {count:,} held-out texts is {rival.f1:.1%}, "
                f"and {tuned.f1:.1%} from the pretrained model."
            )
            return rival
        self.notes.append("Started from the pretrained model. --model bilstm trains from scratch.")
        return tuned

    def _prepare(self, recipe: Recipe) -> Recipe:
        recipe = apply_options(recipe, self._options)
        if "max_size" not in self._options:
            return recipe
        narrow = "embedding_size" not in self._options
        return shrink(recipe, self._options["max_size"], self._data, self._unlabelled, narrow=narrow)

    def _teach_and_train(self, recipe: Recipe, assistant: Recipe) -> tuple[Fitted, Lessons | None]:
        lessons = None
        if self._taught:
            assert self._validation is not None
            splits = Splits(self._data, self._validation, unlabelled=self._unlabelled)
            lessons = teaching.prepare(recipe, assistant, splits, self._out, self._options, self.notes)
        return self._train(recipe, lessons), lessons

    def _train(self, recipe: Recipe, lessons: Lessons | None) -> Fitted:
        if lessons:
            recipe = teaching.relax(recipe, self._data, lessons, self._options)
        return train(
            recipe, self._data, self._validation, seed=self._seed, baseline=self.baseline, lessons=lessons
        )


def save(
    fitted: Fitted,
    baseline: Baseline,
    out: Path,
    test: Examples | None = None,
    notes: Sequence[str] = (),
    *,
    keep_earlier: bool = True,
) -> dict[str, Any]:
    """Write the run into a folder, and return what `metrics.json` holds."""
    checkpoint, draft = fitted.checkpoint, fitted.draft
    suspects = baseline.find_suspects(fitted.predictions if fitted.crossed else ())
    metrics: dict[str, Any] = {
        "recipe": draft.recipe.settings,
        "start": "fine-tuned" if draft.recipe.earlier else "scratch",
        "seed": draft.seed,
        "texts": len(draft.data),
        "notes": list(notes),
        "cross_validated": fitted.crossed,
        "suspects": len(suspects),
        "drift": checkpoint.manifest.profile,
        "history": list(map(asdict, fitted.history)),
    }
    if vectors := draft.vector_coverage:
        metrics["embeddings"] = vectors
        metrics["notes"].append(
            f"The vectors cover {vectors['covered']:,} of the vocabulary's {vectors['words']:,} words "
            f"({vectors['covered'] / vectors['words']:.1%}), and added {vectors['added']:,} words to it."
        )
    shown = None
    if fitted.held_out:
        shown = report.Scored("validation", fitted.held_out, fitted.predictions)
        metrics["validation"] = _assess(shown, checkpoint) | {"baselines": baseline.held_out_figures}
    if test:
        shown = report.Scored("test", test, checkpoint.predict(test.texts))
        metrics["test"] = _assess(shown, checkpoint) | {"baselines": baseline.measure(test)}
    metrics["verdict"] = _judge(metrics)
    if len(baseline.data) < len(draft.data):
        metrics["notes"].append(
            f"TF-IDF and the search for wrong labels had {len(baseline.data):,} of the texts."
        )

    source = (test if fitted.crossed else None) or fitted.held_out or draft.data
    sample = source.subset(random.Random(0).sample(range(len(source)), min(len(source), SAMPLE_TEXTS)))
    with outputs.replacing_run(out, keep_earlier=keep_earlier) as folder:
        checkpoint.save(folder / outputs.CHECKPOINT)
        outputs.write_examples(folder / outputs.SAMPLE, zip(sample.texts, sample.labels, strict=True))
        outputs.write_text(folder / outputs.METRICS, json.dumps(metrics, indent=2) + "\n")
        if suspects:
            outputs.write_records(folder / outputs.SUSPECTS, suspects)
        try:
            page = report.render(fitted, metrics, shown or _on_training_texts(fitted), suspects)
        except Exception as error:  # the model matters more
            warnings.warn(f"the model is saved, but without its report: {error!r}", stacklevel=1)
        else:
            outputs.write_text(folder / outputs.REPORT, page)
    return metrics


def _on_training_texts(fitted: Fitted) -> report.Scored:
    data = fitted.draft.data
    return report.Scored("training", data, fitted.checkpoint.predict(data.texts))


def _assess(scored: report.Scored, checkpoint: Checkpoint) -> dict[str, Any]:
    truth, predictions = scored.split.labels, scored.predictions
    figures = measure(truth, [prediction.label for prediction in predictions], checkpoint.manifest.labels)
    return figures | {"thresholds": thresholds(truth, predictions)}


def _judge(metrics: Mapping[str, Any]) -> list[str]:
    """The run's result, in sentences."""
    titles = {
        "validation": "Cross-validation" if metrics["cross_validated"] else "Validation",
        "test": "Test",
    }
    names = [name for name in titles if name in metrics]
    lines = [f"{titles[name]}: {describe(metrics[name])}" for name in names]
    if "validation" not in metrics:
        lines.append("No text could be held out, so confidence is not calibrated: add more texts.")
    if names:
        figures = metrics[names[-1]]
        tf_idf, commonest = figures["baselines"]["tf_idf"], figures["baselines"]["commonest_class"]
        lines.append(f"Baseline, TF-IDF with logistic regression: {describe(tf_idf)}")
        lines.append(f"Baseline, always the commonest class: {describe(commonest)}")
        lines.append(report.conclude(figures))
    if metrics["suspects"]:
        lines.append(f"{outputs.SUSPECTS} lists {metrics['suspects']:,} texts whose labels may be wrong.")
    return lines
