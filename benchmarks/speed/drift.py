"""Drift: when it fires for an IMDB model, and what it costs."""

import json
import random
from itertools import cycle, islice
from pathlib import Path

from benchmarks.peers.contenders import WORK
from benchmarks.timing import measure_peak, print_table, python, seconds, shuffled
from runtime import Classifier
from runtime.drift import MIN_TEXTS, RETRAIN, drift
from train.compare import FILE
from train.data.outputs import write_text

CLASSIC = WORK / "classic"
MODEL = CLASSIC / "bilstm" / FILE
SAMPLES, SAMPLE_SIZES = 100, (MIN_TEXTS, 200)


def drift_signs(data: Path) -> None:
    """Each whole set's verdict, and how often a small sample of it raises the alarm."""
    classifier, sample = Classifier(MODEL), random.Random(0).sample
    reviews, labels = shuffled(data / "imdb/test.csv.gz")
    sets = {
        "IMDB test": reviews,
        "IMDB test, negative only": [
            t for t, label in zip(reviews, labels, strict=True) if label == "negative"
        ],
        "Tweets": shuffled(data / "tweets/test.csv.gz")[0],
        "App reviews": shuffled(data / "apps/all.csv.gz")[0],
        "SST-2 dev": shuffled(data / "sst2/dev.csv.gz")[0],
        "Spanish tweets": shuffled(data / "spanish/test.csv.gz")[0],
    }

    def row(name: str, texts: list[str]) -> list[object]:
        whole = drift(classifier, texts)
        signs = (f"{100 * sign.change:.1f} ({100 * sign.limit:.1f})" for sign in whole.signs.values())
        alarms = (
            sum(bool(drift(classifier, sample(texts, size)).drifted) for _ in range(SAMPLES))
            for size in SAMPLE_SIZES
        )
        return [name, *signs, "retrain" if whole.drifted else "quiet", *alarms]

    header = ["Texts", "Unknown words rise", "Confidence falls", "Labels move", "Verdict"]
    print_table(
        [*header, *(f"Alarms at {size} texts" for size in SAMPLE_SIZES)], map(row, sets, sets.values())
    )


def drift_speed(data: Path) -> None:
    """The whole command, start-up included, beside the one that labels the same file."""
    tweets, reviews = (shuffled(data / name / "test.csv.gz")[0] for name in ("tweets", "imdb"))
    source = CLASSIC / "new.jsonl"
    arguments = "--model", MODEL, "--input", source

    def row(name: str, texts: list[str], count: int) -> list[str]:
        write_text(source, "".join(json.dumps({"text": text}) + "\n" for text in islice(cycle(texts), count)))
        peaks: list[float] = []
        jobs = {
            "drift": lambda: peaks.append(measure_peak("runtime.drift", *arguments, statuses=(0, RETRAIN))),
            "label": lambda: python("-m", "runtime", *arguments, "--output", CLASSIC / "labelled.jsonl"),
        }
        times = (f"{time:.2f}" for time in seconds(jobs, 3).values())
        return [f"{count:,} {name}", *times, f"{peaks[0]:.0f}"]

    inputs = [("tweets", tweets, count) for count in (100, 10_000, 100_000)] + [("reviews", reviews, 10_000)]
    print_table(["Input", "Drift, s", "Labelling, s", "Drift's peak MB"], (row(*each) for each in inputs))
