"""`report.html`: one self-contained page about a training run. page.html has its wording."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import zip_longest
from typing import Any

import jinja2
import numpy as np

from runtime.classifier import Prediction
from runtime.labelled import Examples
from runtime.quality.metrics import measure
from train.fitting.trainer import Epoch, Fitted
from train.report import charts, words

MATRIX_CLASSES = 20  # past this, a list of the commonest confusions reads better than the matrix
CALIBRATION_BINS = 10
LISTED = 20
TEXT_CHARACTERS = 500
MAP_TELLING_WORDS, MAP_COMMON_WORDS = 200, 400

# A page cannot hold control characters and lone surrogates.
_UNFIT = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ") | dict.fromkeys(
    range(0xD800, 0xE000), "\ufffd"
)


@dataclass(frozen=True)
class Scored:
    name: str  # training, validation or test
    split: Examples
    predictions: Sequence[Prediction]


def conclude(figures: Mapping[str, Any]) -> str:
    """How a model's figures stand against their baselines, in words."""
    count, baselines = figures["count"], figures["baselines"]
    if figures["interval"][0] <= baselines["commonest_class"]["accuracy"] and (
        figures["f1"] - baselines["commonest_class"]["f1"] < count**-0.5
    ):
        return "The model is not clearly better than always giving the commonest class: add more texts."
    lead = figures["f1"] - baselines["tf_idf"]["f1"]
    standing = f"{100 * abs(lead):.1f} points of macro F1 {'behind' if lead < 0 else 'ahead of'} TF-IDF"
    # Two standard errors of one model's accuracy, which is about what two models differ by on the same texts.
    low, high = figures["interval"]
    chance = ", which may be chance" if abs(lead) < (high - low) / 2 else ""
    return f"The model is {standing}{chance}."


def render(
    fitted: Fitted, metrics: Mapping[str, Any], scored: Scored, suspects: Sequence[Mapping[str, Any]]
) -> str:
    checkpoint, labels = fitted.checkpoint, fitted.checkpoint.manifest.labels
    figures = metrics.get(scored.name) or measure(
        scored.split.labels, [each.label for each in scored.predictions], labels
    )
    polarity = words.polarity(checkpoint, fitted.draft.data)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_make_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": "{:,}".format, "percent": "{:.1%}".format, "shorten": _shorten}
    return environment.get_template("page.html").render(
        style=files("runtime.cli").joinpath("page.css").read_text(encoding="utf-8"),
        metrics=metrics,
        name=scored.name,
        figures=figures,
        conclusion=conclude(figures) if "baselines" in figures else "",
        labels=labels,
        confidences=_mean_confidences(scored.predictions),
        confusions=_list_confusions(figures["confusion"], labels) if len(labels) > MATRIX_CLASSES else None,
        calibration=_draw_calibration(scored),
        mistakes=_list_mistakes(scored),
        suspects=suspects[:LISTED],
        curves=_draw_curves(fitted.history),
        polarity=polarity,
        listed=LISTED,
        word_map=_draw_map(fitted, polarity),
        colours=dict(zip(labels, charts.class_colours(len(labels)), strict=True)),
        charts=charts,
        hashed=bool(checkpoint.manifest.rules.hash_buckets),
    )


def _make_printable(value: object) -> object:
    """Markup, which is a subclass of str, stays as it is."""
    return value.translate(_UNFIT) if type(value) is str else value


def _shorten(text: str) -> str:
    """Both ends, as a review's verdict often comes last."""
    half = TEXT_CHARACTERS // 2
    return text if len(text) <= TEXT_CHARACTERS else f"{text[:half]} […] {text[-half:]}"


def _mean_confidences(predictions: Sequence[Prediction]) -> dict[str | None, float]:
    confidences: dict[str | None, list[float]] = {}
    for prediction in predictions:
        confidences.setdefault(prediction.label, []).append(prediction.confidence)
    return {label: float(np.mean(values)) for label, values in confidences.items()}


def _list_confusions(confusion: list[list[int]], labels: Sequence[str]) -> list[tuple[str, str, int]]:
    pairs = [(true, guess) for true, guess in np.argwhere(confusion).tolist() if true != guess]
    pairs.sort(key=lambda pair: -confusion[pair[0]][pair[1]])
    return [(labels[true], labels[guess], confusion[true][guess]) for true, guess in pairs[:LISTED]]


def _list_mistakes(scored: Scored) -> list[tuple[str, tuple[str, Prediction]]]:
    """Each text once, with its label and the prediction."""
    wrong = {
        text: (label, prediction)
        for text, label, prediction in zip(
            scored.split.texts, scored.split.labels, scored.predictions, strict=True
        )
        if prediction.label not in (label, None)
    }
    surest = sorted(wrong, key=lambda text: -wrong[text][1].confidence)
    return [(text, wrong[text]) for text in surest[:LISTED]]


def _draw_calibration(scored: Scored) -> dict[str, Any] | None:
    pairs = zip(scored.predictions, scored.split.labels, strict=True)
    answers = [(each.confidence, each.label == label) for each, label in pairs if each.label is not None]
    if not answers:
        return None
    confidence, right = np.array(answers).T
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    _, bins, counts = np.unique(bins, return_inverse=True, return_counts=True)
    claimed, reached = np.bincount(bins, confidence) / counts, np.bincount(bins, right) / counts
    error = np.average(np.abs(claimed - reached), weights=counts)
    return {"error": error, "chart": charts.reliability(claimed, reached, counts)}


def _draw_curves(history: Sequence[Epoch]) -> dict[str, str]:
    """Charts by their descriptions."""
    epochs, losses = [each.epoch for each in history], {"training": [each.loss for each in history]}
    if not history:
        return {}
    if history[0].validation_loss is None:
        return {"Loss by epoch": charts.curves("loss", epochs, losses)}
    losses["validation"] = [each.validation_loss or 0.0 for each in history]
    accuracy = {"validation": [each.validation_accuracy or 0.0 for each in history]}
    return {
        "Loss by epoch": charts.curves("loss", epochs, losses),
        "Accuracy by epoch": charts.curves("accuracy", epochs, accuracy, percent=True),
    }


def _draw_map(fitted: Fitted, polarity: words.Polarity) -> str:
    ranks = zip_longest(
        *(polarity.telling(class_, MAP_TELLING_WORDS) for class_ in range(len(polarity.ratios)))
    )
    telling = [place for rank in ranks for place in rank if place is not None][:MAP_TELLING_WORDS]
    common = range(len(polarity.words))[:MAP_COMMON_WORDS]
    if not (map_ := words.word_map(fitted.checkpoint, polarity, [*telling, *common])):
        return ""
    names = [polarity.words[place].translate(_UNFIT) for place in map_.places]
    return charts.scatter(map_, names, polarity.ratios[:, map_.places])
