"""Accuracy, size, start-up, memory and speed beside the peers, as a table and a plot."""

import json
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np

from benchmarks.accuracy.everyday import EVERYDAY, LABELS, label_with_vader, read
from benchmarks.peers.contenders import PEERS, WORK, Contender, Entry, our_entry
from benchmarks.timing import Job, print_table, read_reviews, run_once, seconds, shuffled
from runtime import Classifier
from runtime.quality.metrics import measure

PLOT, SCORES = Path("docs/peers.svg"), WORK / "accuracy.json"
TURNS, TIMED = 5, 500  # and how many reviews are timed in a turn
FEWER_TIMED = {"VADER": 200, "DistilBERT SST-2": 10}
FEWER_SCORED = {"DistilBERT SST-2": 500}
_LABEL_OFFSETS = {  # in points, where neighbours crowd
    "edge-sentiment int8": (0, 12),
    "edge-sentiment pretrained": (92, 0),
    "stock TFLite int8": (0, -32),
    "stock TFLite float": (75, -4),
    "stock ONNX": (-30, -18),
    "fastText": (-10, -16),
}
# The same kinds of model with three labels. The stock files share the weights of the tutorial's model.
_TUTORIAL = our_entry(WORK / "tutorial-bilstm-everyday/model.int8.tflite")
_EVERYDAY_PEERS = {
    "edge-sentiment int8": our_entry(WORK / "bilstm-everyday/model.int8.tflite"),
    "edge-sentiment pretrained": our_entry(),
    "fastText": Entry("fasttext", {"name": "fasttext-everyday.ftz"}),
    **{name: _TUTORIAL for name in PEERS if name.startswith("stock")},
}


def peer_accuracy(data: Path) -> None:
    """A model that has not been built, or that has no third label, gets no everyday score."""
    texts, labels = shuffled(data / "imdb/test.csv.gz")
    scores: dict[str, dict[str, float]] = {"imdb": {}, "everyday": {}}
    for name, entry in PEERS.items():
        count = FEWER_SCORED.get(name)
        scores["imdb"][name] = _score_reviews(entry.load(), texts[:count], labels[:count])
    scores["everyday"]["VADER"] = _score_everyday(label_with_vader, data)
    for name, entry in _EVERYDAY_PEERS.items():
        path = entry.settings.get("path")
        if path is None or path.exists():
            scores["everyday"][name] = _score_everyday(entry.load().predict_all, data)
    SCORES.write_text(json.dumps(scores))


def _score_reviews(contender: Contender, texts: list[str], labels: list[str]) -> float:
    if contender.predict_ids:
        tutorial = Classifier(WORK / "tutorial-bilstm/model.tflite")
        rows = (tutorial.manifest.padding.stack([tutorial.tokenizer.encode(text)[0]]) for text in texts)
        predicted: Any = list(map(contender.predict_ids, rows))
    else:
        predicted = contender.predict_all(texts)
    return mean(answer == label for answer, label in zip(predicted, labels, strict=True))


def _score_everyday(label: Callable[[Sequence[str]], Sequence[Any]], data: Path) -> float:
    sets = [read(data, name) for name in EVERYDAY]
    return mean(measure(examples.labels, label(examples.texts), LABELS)["f1"] for examples in sets)


def peer_speed(data: Path) -> None:
    """Needs `peer_accuracy`'s scores. No contender sees a text twice."""
    reviews, scores = read_reviews(data), json.loads(SCORES.read_text())
    contenders = {name: entry.load() for name, entry in PEERS.items()}
    latencies: dict[str, list[float]] = {name: [] for name in PEERS}  # µs
    rates: dict[str, list[float]] = {name: [] for name in PEERS}  # reviews a second
    for turn in range(TURNS):
        for name, contender in contenders.items():
            count, texts = FEWER_TIMED.get(name, TIMED), reviews[turn * 2 * TIMED :]
            latencies[name] += [_time(contender.predict, text) * 1e6 for text in texts[:count]]
            rates[name].append(count / _time(contender.predict_all, texts[count : 2 * count]))
    starting = {name: partial(run_once, Job(entry), "great film") for name, entry in PEERS.items()}
    starts = seconds(starting, 3)

    rows, points = [], {}
    for name, contender in contenders.items():
        accuracy, everyday, megabytes = (
            scores["imdb"][name],
            scores["everyday"].get(name),
            contender.size / 1e6,
        )
        usual, slowest = np.percentile(latencies[name], [50, 99])
        costs = starts[name] * 1000, starting[name]().peak, usual, slowest, median(rates[name])
        quality = f"{accuracy:.1%}", f"{100 * everyday:.1f}" if everyday else ""
        rows.append([name, *quality, f"{megabytes:.2f}", *(f"{cost:,.0f}" for cost in costs)])
        points[name] = usual, accuracy, megabytes
    header = ["Model", "IMDB accuracy", "Everyday score", "File, MB", "Start-up, ms", "Peak MB"]
    print_table([*header, "Median, µs", "p99, µs", "Reviews a second"], rows)
    _plot(points)


def _time(function: Callable[[Any], object], argument: object) -> float:
    start = time.perf_counter()
    function(argument)
    return time.perf_counter() - start


def _plot(points: dict[str, tuple[float, float, float]]) -> None:
    """`points` has each model's µs a review, accuracy and MB."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure((8, 4), layout="constrained")
    axes = figure.subplots()
    for name, (latency, accuracy, size) in points.items():
        is_ours = name.startswith("edge")
        axes.scatter(latency, accuracy * 100, 70 * size**0.5, "tab:red" if is_ours else "tab:gray", alpha=0.7)
        place = latency, accuracy * 100
        offset = _LABEL_OFFSETS.get(name, (0, -24))
        axes.annotate(
            f"{name}, {size:,.1f} MB", place, offset, textcoords="offset points", size=9, ha="center"
        )
    axes.set(xscale="log", xlabel="Median time for one review, µs", ylabel="IMDB test accuracy, %")
    axes.margins(0.22)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "peers"}):
        figure.savefig(PLOT, metadata={"Date": None})
