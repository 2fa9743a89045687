"""What teachers give: on IMDB, on the emotion set, and in the pretrained model."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.accuracy.own_data import FIGURES, examples_file, trained_figures
from benchmarks.peers.contenders import WORK
from benchmarks.timing import print_table, seconds, shuffled
from runtime import Classifier
from runtime.labelled import ReadOptions, read_labelled

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

_NAMES = {"0": "negative", "4": "positive", "negative": "negative", "positive": "positive"}
_TEST_SETS = {
    "imdb/test.csv.gz": ReadOptions(),
    "sst2/dev.csv.gz": ReadOptions(),
    "apps/phone-sentences.csv.gz": ReadOptions(),
    "tweets/test.csv.gz": ReadOptions(labels=_NAMES),
    "as-saved/sentiment140_test.csv": ReadOptions(labels=_NAMES, text_column="6", label_column="1"),
}


def _distilled(data: Path, name: str, *options: str) -> None:
    test = data / "imdb/test.csv.gz"
    barred = set(shuffled(test)[0])
    rows = read_labelled([data / "imdb/train.csv.gz"])
    pairs = zip(rows.texts, rows.labels, strict=True)
    training = examples_file("imdb-train", (pair for pair in pairs if pair[0] not in barred))
    # With --test, training leaves out the unlabelled reviews that repeat a test review.
    teaching = "--model", "bilstm", "--unlabelled", str(data / "imdb/unlabelled.csv.gz"), "--test", str(test)
    row: list[str] = []
    run = partial(trained_figures, training, test, *teaching, *options, out=WORK / name)
    time = seconds({name: lambda: row.extend(run())}, 1)[name]
    size = (WORK / name / "model.int8.tflite").stat().st_size
    print_table(["IMDB", *FIGURES, "kB", "Minutes"], [[name, *row, f"{size / 1000:.1f}", f"{time / 60:.1f}"]])


def unlabelled(data: Path) -> None:
    _distilled(data, "unlabelled")


def max_size(data: Path) -> None:
    _distilled(data, "max-size", "--max-size", "300kB")


def encoder(data: Path) -> None:
    files = data / "emotion/train.csv.gz", data / "emotion/test.csv.gz"
    more = "--unlabelled", str(data / "tweets/train.csv.gz"), "--test", str(files[1])
    ways = {
        "alone": (),
        "`--unlabelled`": more,
        "`--unlabelled` and `--teacher`": (*more, "--teacher", ENCODER),
    }
    rows = (
        [name, *trained_figures(*files, *options, out=WORK / "emotion")] for name, options in ways.items()
    )
    print_table(["Emotion", *FIGURES], rows)


def _best_accuracy(leanings: np.ndarray, positive: np.ndarray) -> float:
    """Texts that lean neither way get the label that suits the set best."""
    return max(float(np.mean(guesses == positive)) for guesses in (leanings > 0, leanings >= 0))


def pretrained(data: Path) -> None:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    classifier = Classifier(only=["negative", "positive"])
    vader, rows = SentimentIntensityAnalyzer().polarity_scores, []
    for name, options in _TEST_SETS.items():
        examples = read_labelled([data / name], options)
        predictions, labels = classifier.predict_batch(examples.texts), np.array(examples.labels)
        right = labels == [prediction.label for prediction in predictions]
        confidence = np.array([prediction.confidence for prediction in predictions])
        gaps = np.bincount(np.minimum(confidence * 10, 9).astype(int), right - confidence)
        leanings = np.array([vader(text)["compound"] for text in examples.texts if len(labels) < 10_000])
        rows.append(
            [
                *(name, f"{len(labels):,}", f"{right.mean():.2%}", f"{np.abs(gaps).sum() / len(labels):.3f}"),
                f"{np.mean(confidence == 0):.2%}",
                f"{_best_accuracy(leanings, labels == 'positive'):.1%}" if leanings.size else "",
            ]
        )
    print_table(["Pretrained", "Texts", "Accuracy", "Calibration error", "No label", "VADER"], rows)
