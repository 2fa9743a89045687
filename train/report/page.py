"""What the report says, section by section."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from export.checkpoint import Checkpoint
from runtime.labelled import Examples
from runtime.quality.metrics import measure
from train.fitting.loop import Epoch
from train.report import charts, words
from train.report.markup import Markup, document, printable, table, tag

MATRIX_CLASSES = 20  # past this, a list of the commonest confusions reads better than the matrix
CALIBRATION_BINS = 10
LISTED = 20
TEXT_CHARACTERS = 500
MAP_TELLING_WORDS, MAP_COMMON_WORDS = 200, 400


@dataclass(frozen=True)
class Scored:
    name: str  # training, validation or test
    split: Examples
    scores: np.ndarray  # [texts, classes]


def page(checkpoint: Checkpoint, training: Examples, history: Sequence[Epoch], scored: Scored) -> str:
    labels = checkpoint.manifest.labels
    places = {label: place for place, label in enumerate(labels)}
    right = scored.scores.argmax(axis=1) == np.array([places[label] for label in scored.split.labels])
    predicted = [labels[place] for place in scored.scores.argmax(axis=1).tolist()]
    figures = measure(scored.split.labels, predicted, labels)
    polarity = words.polarity(checkpoint, training)
    sections = {
        "Learning curves": _curves(history),
        "Scores for each class": _classes(figures),
        "Confusion matrix": _confusion(np.array(figures["confusion"]), labels),
        "Calibration": _calibration(scored, right),
        "The most confident mistakes": _mistakes(scored, predicted, right),
        "The most telling words": _telling(polarity, labels),
        "Map of the word vectors": _map(checkpoint, polarity),
    }
    return document(
        "Training report",
        *_summary(checkpoint, training, scored, figures),
        *(tag("section", tag("h2", title), *parts) for title, parts in sections.items()),
    )


def _figure(svg: str, description: str) -> Markup:
    return tag("figure", Markup(svg), **{"aria-label": description})


def _summary(
    checkpoint: Checkpoint, training: Examples, scored: Scored, figures: Mapping[str, Any]
) -> list[str]:
    manifest = checkpoint.manifest
    recipe = manifest.details.get("recipe", {})
    settings = ", ".join(f"{name}={value}" for name, value in recipe.items() if value)
    caveat = {
        "training": "There were too few texts to hold any out, so these figures say nothing of new texts.",
        "validation": "The same texts guided training, so new texts may score a little lower.",
        "test": "",
    }[scored.name]
    headline = f"Accuracy {figures['accuracy']:.2%}, macro F1 {figures['f1']:.2%}"
    return [
        tag("p", tag("b", headline), f" on {figures['count']:,} {scored.name} texts. {caveat}"),
        tag("p", f"Trained on {len(training):,} texts in {len(manifest.labels):,} classes."),
        tag("p", tag("small", settings)),
    ]


def _curves(history: Sequence[Epoch]) -> list[str]:
    if not history:
        return [tag("p", "This model is computed from counts, without epochs.")]
    losses = {"training": [epoch.loss for epoch in history]}
    validation = [epoch.validation_loss for epoch in history if epoch.validation_loss is not None]
    if not validation:
        return [_figure(charts.curves("loss", losses), "Loss by epoch")]
    accuracy = {"validation": [epoch.validation_accuracy or 0.0 for epoch in history]}
    return [
        tag("p", f"The validation loss was lowest after epoch {np.argmin(validation) + 1}."),
        _figure(charts.curves("loss", losses | {"validation": validation}), "Loss by epoch"),
        _figure(charts.curves("accuracy", accuracy, percent=True), "Accuracy by epoch"),
    ]


def _classes(figures: Mapping[str, Any]) -> list[str]:
    rows = [
        *figures["classes"].items(),
        (tag("b", "macro average"), {**figures, "support": figures["count"]}),
    ]
    cells = (
        [name, *(f"{row[key]:.1%}" for key in ("precision", "recall", "f1")), f"{row['support']:,}"]
        for name, row in rows
    )
    return [table(["class", "precision", "recall", "F1", "texts"], cells)]


def _confusion(counts: np.ndarray, labels: Sequence[str]) -> list[str]:
    if len(labels) > MATRIX_CLASSES:
        pairs = [(true, guess) for true, guess in np.argwhere(counts).tolist() if true != guess]
        pairs = sorted(pairs, key=lambda pair: -counts[pair])[:LISTED]
        listed = ([labels[true], labels[guess], f"{counts[true, guess]:,}"] for true, guess in pairs)
        return [
            tag("p", "The commonest confusions. metrics.json has the whole matrix."),
            table(["true", "predicted", "texts"], listed),
        ]

    def cell(true: int, guess: int) -> Markup:
        opacity = round(160 * counts[true, guess] / max(counts[true].sum(), 1))
        shade = f"background:{charts.BLUE if true == guess else charts.RED}{opacity:02x}"
        return tag("span", f"{counts[true, guess]:,}", class_="count", style=shade)

    rows = (
        [label, *(cell(true, guess) for guess in range(len(labels)))] for true, label in enumerate(labels)
    )
    return [table(["true \\ predicted", *labels], rows)]


def _calibration(scored: Scored, right: np.ndarray) -> list[str]:
    confidence = scored.scores.max(axis=1)
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    counts = np.bincount(bins)
    claimed, reached = (
        np.bincount(bins, each)[counts > 0] / counts[counts > 0] for each in (confidence, right)
    )
    counts = counts[counts > 0]
    error = np.average(np.abs(claimed - reached), weights=counts)
    return [
        tag(
            "p",
            f"Confidence is off by {100 * error:.1f} points on average (the expected calibration error). "
            "Below the line, the model is too sure. Larger dots hold more texts.",
        ),
        _figure(charts.reliability(claimed, reached, counts), "Accuracy by confidence"),
    ]


def _mistakes(scored: Scored, predicted: Sequence[str], right: np.ndarray) -> list[str]:
    confidence, wrong = scored.scores.max(axis=1), np.flatnonzero(~right)
    rows: dict[str, list[str]] = {}  # by text, so that a repeated one is listed once
    for i in wrong[np.argsort(-confidence[wrong], kind="stable")]:
        text = scored.split.texts[i]
        rows.setdefault(
            text, [scored.split.labels[i], predicted[i], f"{confidence[i]:.1%}", _shortened(text)]
        )
        if len(rows) == LISTED:
            break
    if not rows:
        return [tag("p", "There are none.")]
    return [
        tag("p", "Look here for wrong labels in the data."),
        table(["true", "predicted", "confidence", "text"], rows.values(), "texts"),
    ]


def _shortened(text: str) -> str:
    """Both ends, as a review's verdict often comes last."""
    half = TEXT_CHARACTERS // 2
    return text if len(text) <= TEXT_CHARACTERS else f"{text[:half]} […] {text[-half:]}"


def _telling(polarity: words.Polarity, labels: Sequence[str]) -> list[str]:
    def listed(class_: int) -> Markup:
        ranked = ((polarity.words[i], polarity.ratios[class_, i]) for i in polarity.telling(class_, LISTED))
        return tag(
            "div", *(tag("span", tag("bdi", w), tag("small", f" {r:.1f}"), class_="word") for w, r in ranked)
        )

    return [
        tag(
            "p",
            "Each word has its log ratio: the natural log of how much more often a class's texts have it "
            f"than the other texts, smoothed. Counted in {polarity.texts:,} training texts.",
        ),
        table(["class", "words"], ([label, listed(class_)] for class_, label in enumerate(labels)), "texts"),
    ]


def _map(checkpoint: Checkpoint, polarity: words.Polarity) -> list[str]:
    labels = checkpoint.manifest.labels
    ranks = zip_longest(*(polarity.telling(class_, MAP_TELLING_WORDS) for class_ in range(len(labels))))
    telling = [place for rank in ranks for place in rank if place is not None][:MAP_TELLING_WORDS]
    map_ = words.word_map(checkpoint, polarity, [*telling, *range(len(polarity.words))[:MAP_COMMON_WORDS]])
    if map_ is None:
        return [tag("p", "This model has too few word vectors for a map.")]
    names = [printable(polarity.words[place]) for place in map_.places]
    colours = zip(labels, charts.class_colours(len(labels)), strict=True)
    key = [
        tag("span", tag("span", "● ", style=f"color:{colour}"), tag("bdi", label), class_="word")
        for label, colour in colours
        if colour != charts.GREY
    ]
    shared = " Hashed words share vectors." if checkpoint.manifest.rules.hash_buckets else ""
    return [
        tag(
            "p",
            "The most telling and the commonest words, placed by the vectors that the model learned. The "
            f"colour is the class that a word tells of, and fades as its log ratio nears 0.{shared}",
        ),
        tag("p", *key),
        _figure(charts.scatter(map_, names, polarity.ratios[:, map_.places]), "Word vectors"),
    ]
