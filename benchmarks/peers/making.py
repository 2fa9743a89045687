"""Make the peers' models. A peer that is trained learns from the same texts as our default model."""

import csv
import json
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.peers.contenders import FASTTEXT_LABEL, LENGTH, WORK, for_fasttext
from benchmarks.timing import print_table, read_shuffled
from runtime.labelled import Examples
from runtime.quality.metrics import measure

EVERYDAY_TRAINING = WORK / "everyday.csv"
_THREE_CLASS_SETS = (
    *("goemotions/train", "casual-tweets/train", "review-sentences/train", "tweets/train", "sst3/train"),
    *("vader/tweets", "vader/news", "subtitles/train"),
)
_HELD_OUT_REVIEWS = 2_500

# The fastest first. A slower one must win by more than `_NOISE`, so that tuning does not flatter our speed.
_BIGRAMS = {"dim": 16, "wordNgrams": 2, "bucket": 1_000_000}
_REVIEW_SETTINGS: Sequence[Mapping[str, Any]] = (
    _BIGRAMS | {"epoch": 5, "lr": 1.0},
    _BIGRAMS | {"epoch": 10, "lr": 0.5},
    _BIGRAMS | {"epoch": 15, "lr": 0.15},
    _BIGRAMS | {"epoch": 10, "lr": 0.5, "wordNgrams": 3},
)
_EVERYDAY_SETTINGS: Sequence[Mapping[str, Any]] = (
    _BIGRAMS | {"epoch": 5, "lr": 0.1, "wordNgrams": 1},
    _BIGRAMS | {"epoch": 2, "lr": 0.5},
    _BIGRAMS | {"epoch": 3, "lr": 0.2},
    _BIGRAMS | {"epoch": 5, "lr": 0.1},
    _BIGRAMS | {"epoch": 10, "lr": 0.05},
    _BIGRAMS | {"epoch": 5, "lr": 0.3, "minn": 3, "maxn": 5},
)
_NOISE = 0.003
_KEPT_FEATURES = 50_000  # which makes a file of about 1 MB, like ours


def fasttext_models(data: Path) -> None:
    """One for IMDB and one for everyday text, each with the settings that do best on validation texts."""
    from train.pretrained.corpora import EVERYDAY_VALIDATION, read_corpora

    reviews = read_shuffled(data / "imdb/train.csv.gz")
    held_out = reviews.subset(range(_HELD_OUT_REVIEWS))
    rest = reviews.subset(range(_HELD_OUT_REVIEWS, len(reviews)))
    _save_fasttext("fasttext.ftz", reviews, _tune(rest, [held_out], _REVIEW_SETTINGS))

    corpora = read_corpora(data)  # it leaves out every text that a test or validation split has
    with EVERYDAY_TRAINING.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        for source in map(corpora.sources.__getitem__, _THREE_CLASS_SETS):
            writer.writerows(zip(source.texts, source.labels, strict=True))
    everyday = read_shuffled(EVERYDAY_TRAINING)
    validation = [corpora.validation[name] for name in EVERYDAY_VALIDATION]
    _save_fasttext("fasttext-everyday.ftz", everyday, _tune(everyday, validation, _EVERYDAY_SETTINGS))


def _tune(
    training: Examples, validation: Sequence[Examples], candidates: Sequence[Mapping[str, Any]]
) -> Mapping[str, Any]:
    import fasttext

    def score(model: Any, examples: Examples) -> float:
        answers, _ = model.predict(list(map(for_fasttext, examples.texts)))
        predicted = [labels[0].removeprefix(FASTTEXT_LABEL) for labels in answers]
        return measure(examples.labels, predicted, sorted(set(examples.labels)))["f1"]

    source, scores = _write_for_fasttext(training), []
    for settings in candidates:
        model = fasttext.train_supervised(source, thread=1, verbose=0, **settings)
        scores.append(mean(score(model, examples) for examples in validation))
    chosen = 0
    for place, settings in enumerate(candidates):
        is_slower = _count_features(settings) > _count_features(candidates[chosen])
        if scores[place] > scores[chosen] + _NOISE * is_slower:
            chosen = place
    rows = (
        [settings, f"{100 * scores[place]:.1f}", "chosen" * (place == chosen)]
        for place, settings in enumerate(candidates)
    )
    print_table(["fastText's settings", "Validation macro F1", ""], rows)
    return candidates[chosen]


def _count_features(settings: Mapping[str, Any]) -> int:
    """Roughly, for each word of a text."""
    return settings["wordNgrams"] + settings.get("maxn", 0)


def _save_fasttext(name: str, training: Examples, settings: Mapping[str, Any]) -> None:
    import fasttext

    source = _write_for_fasttext(training)
    model = fasttext.train_supervised(source, thread=1, verbose=0, **settings)
    model.quantize(source, qnorm=True, retrain=True, cutoff=_KEPT_FEATURES, thread=1)
    model.save_model(str(WORK / name))


def _write_for_fasttext(examples: Examples) -> str:
    path, pairs = WORK / "fasttext.txt", zip(examples.texts, examples.labels, strict=True)
    path.write_text(
        "".join(f"{FASTTEXT_LABEL}{label} {for_fasttext(text)}\n" for text, label in pairs), "utf-8"
    )
    return str(path)


def stock_models(data: Path) -> None:
    """The tutorial's model through the stock converters."""
    from export.startup import silence, start_tensorflow

    start_tensorflow()
    import keras
    import tensorflow as tf
    import tf2onnx

    from export.checkpoint import Checkpoint

    tutorial = Checkpoint.load(WORK / "tutorial-bilstm/model.keras")
    (WORK / "stock.json").write_text(json.dumps(tutorial.manifest.vocabulary))
    ids = keras.Input((LENGTH,), batch_size=1, dtype="int32")  # the converter fails on any other batch
    model = keras.Model(ids, tutorial.model(ids))
    with silence(), redirect_stdout(StringIO()):
        for name, optimizations in (("stock.tflite", []), ("stock.int8.tflite", [tf.lite.Optimize.DEFAULT])):
            converter = tf.lite.TFLiteConverter.from_keras_model(model)
            converter.optimizations = optimizations
            (WORK / name).write_bytes(converter.convert())
        signature = [tf.TensorSpec((None, LENGTH), tf.int32, "ids")]
        function = tf.function(lambda ids: tutorial.model(ids))
        tf2onnx.convert.from_function(function, signature, output_path=str(WORK / "stock.onnx"))
