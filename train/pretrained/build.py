"""From public data to a calibrated checkpoint.

A fine-tuned transformer labels sentences, but reads whole reviews slowly. So the student has two rounds.
After the first, it joins NBSVM to label the unlabelled film reviews, and the second adds those.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy.special import log_softmax
from sklearn.metrics import f1_score

from export.checkpoint import Checkpoint
from runtime.modelfile.manifest import Manifest, Origin
from runtime.quality.profile import profile
from runtime.text.padding import Padding
from train.distil import committee
from train.distil.nbsvm import Nbsvm
from train.pretrained.corpora import EVERYDAY_VALIDATION, Corpora, Scored, sample
from train.pretrained.grammar import LABELS, NEGATIVE, NEUTRAL, POSITIVE
from train.pretrained.language import fit_language
from train.pretrained.lessons import Lessons, encode_roughly, gather_lessons
from train.pretrained.materials import Materials
from train.pretrained.pool import cut_passages, make_pool
from train.pretrained.student import WINDOW, Meanings, Settings, build_student, teach
from train.pretrained.vocabulary import make_vocabulary
from train.text.rules import standard_rules

MAX_WORDS = 21_000  # leaves fine-tuning room for a domain's words, within a megabyte
_FIRST_EPOCHS, _SECOND_EPOCHS, _VERSIONS = 1, 5, 3
_PASSAGES = 50_000
# The most texts of each source whose sentence vectors the student learns.
_WITH_MEANINGS = {
    "goemotions/train": 37_000,
    "tweets/train": 25_000,
    "casual-tweets/train": 20_000,
    "dynasent/unlabelled": 25_000,
    "plain/wikipedia": 14_000,
    "review-sentences/train": 5_000,
}
_BIASES, _SCALES = np.linspace(-0.6, 0.6, 13), np.geomspace(0.4, 2, 41)


def build(corpora: Corpora, folder: Path, settings: Settings = Settings()) -> Checkpoint:  # noqa: B008
    """`folder` keeps the transformers' answers and each round's model, so that a build resumes."""
    materials, vocabulary = Materials(corpora, folder), make_vocabulary(corpora)
    manifest = Manifest(
        labels=LABELS,
        rules=standard_rules(),
        vocabulary=vocabulary,
        padding=Padding(multiple=WINDOW),
        min_coverage=0.5,
        origin=Origin("bilstm", MAX_WORDS),
        details={"recipe": asdict(settings)},
    )
    first, second = folder / "first.keras", folder / "second.keras"
    if not second.exists():
        reviews = corpora.texts("imdb/unlabelled")
        films = {"films": reviews, "film passages": cut_passages(reviews, _PASSAGES)}
        taught = {name: materials.label(texts) for name, texts in make_pool(corpora).items()}
        taught |= {name: Scored(texts, np.zeros((len(texts), len(LABELS)))) for name, texts in films.items()}
        lessons = gather_lessons(corpora, taught)
        versions = [encode_roughly(lessons, manifest.tokenizer(), seed) for seed in range(_VERSIONS)]
        meanings, waiting = _find_meanings(materials, lessons), np.flatnonzero(~lessons.targets.any(axis=1))
        if not first.exists():
            student = build_student(materials.find_word_vectors(vocabulary), settings)
            ready = replace(lessons, weights=lessons.weights * lessons.targets.any(axis=1))
            teach(student, ready, versions[::-1], meanings, settings, _FIRST_EPOCHS)
            Checkpoint(student, manifest).save(first)
        checkpoint = Checkpoint.load(first)
        lessons.targets[waiting] = _label_films(checkpoint, corpora, [lessons.texts[i] for i in waiting])
        teach(checkpoint.model, lessons, versions, meanings, settings, _SECOND_EPOCHS)
        checkpoint.save(second)
    return finish(Checkpoint.load(second), corpora)


def _find_meanings(materials: Materials, lessons: Lessons) -> Meanings:
    sources = materials.corpora.sources
    texts = [text for name, most in _WITH_MEANINGS.items() for text in sample(sources[name].texts, most)]
    rows = {text: row for row, text in enumerate(texts, 1)}
    vectors = np.pad(materials.find_meanings(texts), ((1, 0), (0, 0)))
    return Meanings(vectors, np.array([rows.get(text, 0) for text in lessons.texts]))


def _label_films(student: Checkpoint, corpora: Corpora, texts: Sequence[str]) -> np.ndarray:
    poles = [NEGATIVE, POSITIVE]
    columns = [LABELS.index(label) for label in poles]
    readers: list[committee.Teacher] = [
        Nbsvm(corpora.sources["imdb/train"]),
        committee.as_teacher(lambda reviews: student.scores(reviews)[:, columns]),
    ]
    shares = committee.weights(readers, corpora.validation["imdb"], poles)
    targets = np.zeros((len(texts), len(LABELS)), np.float32)
    targets[:, columns] = committee.probabilities([reader(texts) for reader in readers], shares)
    return targets


def finish(checkpoint: Checkpoint, corpora: Corpora) -> Checkpoint:
    language = fit_language(corpora, checkpoint.manifest.tokenizer())
    checkpoint = Checkpoint(checkpoint.model, replace(checkpoint.manifest, language=language))
    _calibrate(checkpoint, corpora)
    texts = [text for name in EVERYDAY_VALIDATION for text in corpora.validation[name].texts]
    usual = profile(checkpoint.predict(texts), LABELS)
    return Checkpoint(checkpoint.model, replace(checkpoint.manifest, profile=usual))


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
