"""The classic models on IMDB, and what each technique gives on few reviews."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from benchmarks.speed.drift import CLASSIC
from benchmarks.timing import print_table, shuffled
from runtime import Classifier
from runtime.labelled import Examples, read_labelled
from train import compare, models
from train.data.split import Splits, set_aside

# The tutorial's BiLSTM takes longer than all of these together, and the other stages measure it.
MODELS = [name for name in models.NAMES if name != "tutorial-bilstm"]
FEW_REVIEWS, SEEDS = 1_000, range(3)


def _imdb(data: Path, name: str) -> Examples:
    return read_labelled([data / f"imdb/{name}.csv.gz"])


def _show(results: Sequence[compare.Result]) -> None:
    compare.write(results, CLASSIC)
    header, *rows = compare.table(results)
    print_table(header, rows)


def classic_accuracy(data: Path) -> None:
    """What `python -m train.compare` does. The stages on these models and on drift need its files."""
    splits = Splits(_imdb(data, "train"), test=_imdb(data, "test"))
    _show([compare.compare(splits, CLASSIC / name, {"model": name}) for name in MODELS])


def classic_speed(data: Path) -> None:
    """The same table, with the files timed again."""
    texts = _imdb(data, "test").texts
    results = [compare.Result(**row) for row in json.loads((CLASSIC / "compare.json").read_text())]
    times = [compare.microseconds(Classifier(CLASSIC / each.model / compare.FILE), texts) for each in results]
    _show([replace(each, microseconds=time) for each, time in zip(results, times, strict=True)])


def naive_bayes(data: Path) -> None:
    """The int8 file against scikit-learn, fitted to the same texts and tokens."""
    training, _ = set_aside(_imdb(data, "train"), None, 0)
    classifier, texts = Classifier(CLASSIC / "naive-bayes" / compare.FILE), _imdb(data, "test").texts
    words = [word.encode() for word in classifier.manifest.vocabulary if word]
    counts = CountVectorizer(analyzer=classifier.tokenizer.words, vocabulary=words).transform
    theirs = MultinomialNB().fit(counts(training.texts), training.labels).predict_proba(counts(texts))
    ours = np.array([list(prediction.scores.values()) for prediction in classifier.predict_batch(texts)])
    equal = np.sum(ours.argmax(axis=1) == theirs.argmax(axis=1))
    row = f"{equal:,} of {len(texts):,}", f"{np.abs(ours - theirs).max():.1g}"
    print_table(["Labels equal to MultinomialNB's", "Largest difference of a score"], [row])


def techniques(data: Path) -> None:
    """The BiLSTM from scratch on few reviews. Each seed has its own, which all the techniques share."""
    reviews, test = Examples(*shuffled(data / "imdb/train.csv.gz")), _imdb(data, "test")
    variants: dict[str, dict[str, Any]] = {
        "plain": {},
        "glove": {"embeddings": data / "vectors/glove.6B.100d.subset.txt.gz"},
        "augment": {"augment": 2},
        "ensemble": {"ensemble": 3},
    }

    def measure(name: str, seed: int) -> compare.Result:
        options = {"model": "bilstm", "seed": seed, **variants[name]}
        few = reviews.subset(range(seed * FEW_REVIEWS, (seed + 1) * FEW_REVIEWS))
        return compare.compare(Splits(few, test=test), CLASSIC / f"{name}-{seed}", options)

    def rows() -> Iterator[list[str]]:
        plain = None
        for name in variants:
            results = [measure(name, seed) for seed in SEEDS]
            points = [100 * result.accuracy for result in results]
            plain = plain or mean(points)
            shares = (f"{each:.2f}%" for each in (*points, mean(points)))
            yield [
                name,
                *shares,
                f"{mean(points) - plain:+.2f}",
                f"{mean(r.kilobytes for r in results):,.0f}",
            ]

    print_table(["Technique", *(f"Seed {seed}" for seed in SEEDS), "Mean", "Gain", "int8 kB"], rows())
