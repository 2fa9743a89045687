"""From the materials to a calibrated checkpoint."""

from dataclasses import asdict, replace
from itertools import product
from typing import Any

import numpy as np
from scipy.special import log_softmax
from sklearn.metrics import f1_score

from export.checkpoint import Checkpoint
from runtime.modelfile.manifest import Manifest, Origin
from runtime.quality.profile import profile
from runtime.tables.atomic import replacing
from runtime.text.padding import Padding
from train.pretrained.corpora import EVERYDAY_VALIDATION, Corpora
from train.pretrained.grammar import LABELS, NEUTRAL
from train.pretrained.language import fit_language
from train.pretrained.materials import Materials
from train.pretrained.student import WINDOW, Settings, build_student, teach
from train.text.rules import standard_rules

MAX_WORDS = 21_000  # leaves fine-tuning room for a domain's words, within a megabyte
_BIASES, _SCALES = np.linspace(-0.6, 0.6, 13), np.geomspace(0.4, 2, 41)


def build(materials: Materials) -> Checkpoint:
    settings, kept = Settings(), materials.folder / "student.npz"
    if not kept.exists():
        lessons, versions = materials.lessons, materials.versions()
        student = teach(lessons, versions, materials.meanings(), materials.word_vectors(), settings)
        with replacing(kept) as temporary:
            np.savez(temporary, *student.get_weights())
    student = build_student(len(materials.vocabulary), settings)
    student.set_weights(list(np.load(kept).values()))
    return finish(student, materials.vocabulary, materials.corpora, settings)


def finish(student: Any, vocabulary: list[str], corpora: Corpora, settings: Settings) -> Checkpoint:
    manifest = Manifest(
        labels=LABELS,
        rules=standard_rules(),
        vocabulary=vocabulary,
        padding=Padding(multiple=WINDOW),
        min_coverage=0.5,
        origin=Origin("bilstm", MAX_WORDS),
        details={"recipe": asdict(settings)},
    )
    checkpoint = Checkpoint(student, replace(manifest, language=fit_language(corpora, manifest.tokenizer())))
    _calibrate(checkpoint, corpora)
    texts = [text for name in EVERYDAY_VALIDATION for text in corpora.validation[name].texts]
    return Checkpoint(
        student, replace(checkpoint.manifest, profile=profile(checkpoint.predict(texts), LABELS))
    )


def _calibrate(checkpoint: Checkpoint, corpora: Corpora) -> None:
    """Fold into the last layer the class biases of the best macro F1, and then the likeliest temperature."""
    logits, classes = {}, {}
    for name, examples in corpora.validation.items():
        if NEUTRAL in examples.labels:
            logits[name] = np.log(checkpoint.scores(examples.texts) + 1e-9)
            classes[name] = np.array([LABELS.index(label) for label in examples.labels])

    def total_f1(bias: np.ndarray) -> float:
        return sum(
            f1_score(classes[name], (logits[name] + bias).argmax(1), average="macro") for name in logits
        )

    bias = max((np.array([*pair, 0]) for pair in product(_BIASES, repeat=2)), key=total_f1)

    def likelihood(scale: float) -> float:
        scores = {name: log_softmax(scale * (logits[name] + bias), axis=1) for name in EVERYDAY_VALIDATION}
        return sum(np.choose(classes[name], scores[name].T).mean() for name in scores)

    scale, head = max(_SCALES, key=likelihood), checkpoint.model.layers[-1]
    kernel, own_bias = head.get_weights()
    head.set_weights([scale * kernel, scale * (own_bias + bias)])
