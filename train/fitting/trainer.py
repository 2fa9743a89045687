"""From a recipe and texts to a calibrated checkpoint, with its answers for texts that it did not learn."""

import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import tensorflow as tf
from scipy.special import softmax

from export.checkpoint import Checkpoint
from runtime.classifier import Prediction, decide
from runtime.labelled import Examples
from runtime.modelfile.manifest import Manifest
from runtime.quality.metrics import measure
from runtime.quality.profile import profile
from runtime.text.tokenizer import Encoded
from train.data.split import MAX_CROSS_VALIDATED, classes_of, deal, set_aside
from train.fitting import finetune
from train.fitting.baseline import Baseline
from train.fitting.calibrate import Calibration, calibrate, min_coverage
from train.fitting.draft import Draft
from train.fitting.loop import Network, weigh
from train.recipe import Corpus, Lessons, Recipe, average
from train.text.augment import augment

_TUTOR_WEIGHT = 10  # of all the tutor's phrases, against all the labelled texts
_EARLIER_SAY = 0.6  # of the fine-tuned model's own logits, beside the tutor's


@dataclass(frozen=True)
class Epoch:
    epoch: int
    loss: float
    validation_loss: float | None = None
    validation_accuracy: float | None = None


@dataclass(frozen=True)
class Fitted:
    checkpoint: Checkpoint
    draft: Draft
    held_out: Examples  # the validation texts; in cross-validation, the training texts by folds
    predictions: Sequence[Prediction]  # for `held_out`
    crossed: bool
    history: Sequence[Epoch]  # of the first fold and member; empty for a counted model

    @property
    def f1(self) -> float:
        return self.figures["f1"]

    @property
    def figures(self) -> dict[str, Any]:
        guesses = [prediction.label for prediction in self.predictions]
        return measure(self.held_out.labels, guesses, self.checkpoint.manifest.labels)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C while a model learns from all its training texts, with the best weights so far."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint


def train(
    recipe: Recipe,
    data: Examples,
    validation: Examples | None = None,
    *,
    seed: int = 0,
    baseline: Baseline | None = None,
    lessons: Lessons | None = None,
    deadline: float = math.inf,
) -> Fitted:
    """Small data without validation texts is cross-validated, and the model then learns from all of it.

    `baseline` is that of the same texts and seed, if the caller has it.
    Raises `TimeoutError` when `time.monotonic()` passes the deadline.
    """
    data, validation = set_aside(data, validation, seed, recipe.validation_share, recipe.max_validation)
    draft = Draft(recipe, data, lessons.originals if lessons else (), seed)
    whole = _Part(draft.manifest, data, validation or data.subset([]))
    folds, held_out = [], whole.held
    for number, fold in enumerate(deal(data, seed) if validation is None else ()):
        training, held = data.subset(fold.training), data.subset(fold.held)
        folds.append(_Part(draft.manifest_from(training), training, held, number))
        held_out = held_out + held

    tutor = None
    if recipe.tutored and len(data) <= MAX_CROSS_VALIDATED and not (lessons or recipe.embeddings):
        tutor = baseline or Baseline(data, validation, seed)
    members = [_Member(draft, lessons, tutor, seed + number, deadline) for number in range(recipe.ensemble)]
    scores = np.mean([member.train(folds, whole) for member in members], axis=0)
    encoded = [each for part in (*folds, whole) for each in part.encoded]
    manifest = draft.manifest
    if not (
        recipe.earlier and finetune.guard_suits(manifest, encoded or _Part(manifest, data, data).encoded)
    ):
        manifest = replace(manifest, language=None, min_coverage=min_coverage(encoded))
    answers = zip(encoded, scores.tolist(), strict=True)
    predictions = [decide(manifest, manifest.labels, *answer) for answer in answers]
    if predictions:
        manifest = replace(manifest, profile=profile(predictions, manifest.labels))
    checkpoint = Checkpoint(average([member.network.model for member in members], recipe), manifest)
    return Fitted(checkpoint, draft, held_out, predictions, bool(folds), members[0].history)


class _Part:
    """Texts to learn from and texts to be measured on, with the vocabulary that the former give."""

    def __init__(
        self, manifest: Manifest, training: Examples, held: Examples, fold: int | None = None
    ) -> None:
        self.fold = fold
        self.tokenizer = manifest.tokenizer()
        self.training, self.corpus = training, Corpus.encode(training, manifest, self.tokenizer)
        self.held, self.classes = held, classes_of(held, manifest.labels)
        self.encoded: list[Encoded] = list(map(self.tokenizer.encode, held.texts))
        self.rows = [packed for packed, _, _ in self.encoded]


class _Member:
    """One model of an ensemble, which mostly has no other."""

    network: Network

    def __init__(
        self, draft: Draft, lessons: Lessons | None, tutor: Baseline | None, seed: int, deadline: float
    ) -> None:
        self._draft, self._recipe = draft, draft.recipe
        self._lessons, self._tutor, self._seed, self._deadline = lessons, tutor, seed, deadline
        self.history: list[Epoch] = []

    def train(self, folds: Sequence[_Part], whole: _Part) -> np.ndarray:
        """Fit and calibrate the network. Returns the probabilities for all the parts' held-out texts."""
        recipe, parts, found = self._recipe, [*folds, whole], []
        for number, part in enumerate(parts, 1):
            if number == 1 or recipe.counted or recipe.prunes:
                with seeded(self._seed):
                    self.network = Network(self._draft.build(part.corpus), recipe)
            if not recipe.counted:
                verb = "Fine-tuning" if recipe.earlier else "Training"
                self._fit(part, f"{verb}, {number} of {len(parts)}" if folds else verb, final=part is whole)
            found.append(self.network.logits(part.rows))
        logits = np.vstack(found)
        calibration = self._calibrate(logits, np.concatenate([part.classes for part in parts]))
        calibration.fold_into(self.network.model)
        return calibration.probabilities(logits)

    def _fit(self, part: _Part, title: str, *, final: bool) -> None:
        """Only the final fit keeps its best epoch: a fold that chose one would flatter itself."""
        recipe, network, history = self._recipe, self.network, list[Epoch]()
        network.restart()
        if recipe.earlier:
            finetune.fit_head(network, part.corpus, recipe)
        corpus, targets = self._gather(part)

        best_loss, best_share, best_weights = math.inf, 0.0, None
        try:
            with closing(network.fit(corpus, targets, self._seed, title, self._deadline)) as pauses:
                for pause in pauses:
                    if self.history or not part.rows:
                        history.append(Epoch(pause.epoch, pause.loss))
                        continue
                    loss, accuracy = self._measure(part)
                    history.append(Epoch(pause.epoch, pause.loss, loss, accuracy))
                    if final and loss < best_loss:
                        best_loss, best_share, best_weights = loss, pause.share, network.model.get_weights()
                    # Patience is a share of the run, however many epochs a small data set needs.
                    elif final and round((pause.share - best_share) * recipe.epochs, 6) >= recipe.patience:
                        break
        except KeyboardInterrupt:
            if final:
                raise Interrupted(Checkpoint(network.model, part.corpus.manifest)) from None
            raise
        finally:
            if best_weights:
                network.model.set_weights(best_weights)
        self.history = self.history or history

    def _gather(self, part: _Part) -> tuple[Corpus, np.ndarray]:
        """Rows and their targets: the labelled texts, and then a teacher's or the tutor's."""
        recipe = self._recipe
        corpus = augment(part.corpus, part.training.texts, part.tokenizer, recipe.augment, self._seed)
        targets = weigh(corpus.classes, balance=recipe.balance)
        if self._tutor:
            # A network learns few texts by heart. Phrase by phrase, it learns what each word weighs.
            phrases, logits = self._tutor.label_phrases(part.fold)
            rows = [part.tokenizer.encode(phrase)[0] for phrase in phrases]
            if recipe.earlier:
                logits += _EARLIER_SAY * self.network.logits(rows)
            soft = softmax(logits, axis=1) * _TUTOR_WEIGHT * len(targets) / len(rows)
        elif self._lessons:
            rows, soft = (
                [part.tokenizer.encode(text)[0] for text in self._lessons.texts],
                self._lessons.targets,
            )
        else:
            return corpus, targets
        return replace(corpus, rows=[*corpus.rows, *rows]), np.vstack([targets, soft])

    def _measure(self, part: _Part) -> tuple[float, float]:
        """Loss and accuracy. An epoch is not the worse for overconfidence that calibration will take away."""
        logits = self.network.logits(part.rows)
        scores = self._calibrate(logits, part.classes).probabilities(logits)
        likelihoods = scores[np.arange(len(scores)), part.classes]
        return float(-np.log(likelihoods + 1e-12).mean()), float(np.mean(scores.argmax(1) == part.classes))

    def _calibrate(self, logits: np.ndarray, classes: np.ndarray) -> Calibration:
        if not (self._recipe.calibrate and len(classes)):
            return Calibration()
        counts = Counter(self._draft.data.labels)
        sizes = np.log([counts[label] for label in sorted(counts)])
        return calibrate(logits, classes, (sizes - sizes.mean()) * self._recipe.balance)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Keras draws a layer's seeds from `random` as the layer is made. The caller's state is put back."""
    if tf.config.list_logical_devices("GPU"):
        tf.config.experimental.enable_op_determinism()  # this cannot be undone, and a CPU does without it
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)
