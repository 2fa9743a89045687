"""Accuracy, size, start-up, memory and speed beside the peers, as a table and a plot."""

import json
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.peers.contenders import CONTENDERS, WORK, Contender
from benchmarks.timing import PRINT_PEAK, print_table, python, seconds, shuffled
from runtime import Classifier

PLOT = Path("docs/peers.svg")
SLOW = {"VADER": (25_000, 200), "DistilBERT SST-2": (500, 10)}  # how many reviews are scored, and timed


def _accuracy(contender: Contender, texts: list[str], labels: list[str]) -> float:
    if contender.predict_ids:
        tutorial = Classifier(WORK / "tutorial-bilstm/model.tflite")
        rows = (tutorial.manifest.padding.stack([tutorial.tokenizer.encode(text)[0]]) for text in texts)
        predicted: Any = list(map(contender.predict_ids, rows))
    else:
        predicted = contender.predict_all(texts)
    return float(np.mean([a == b for a, b in zip(predicted, labels, strict=True)]))


def peer_accuracy(data: Path) -> None:
    texts, labels = shuffled(data / "imdb/test.csv.gz")
    accuracies = {}
    for name, load in CONTENDERS.items():
        count = SLOW.get(name, (len(texts),))[0]
        accuracies[name] = _accuracy(load(), texts[:count], labels[:count])
    (WORK / "accuracy.json").write_text(json.dumps(accuracies))


def peer_speed(data: Path) -> None:
    texts = shuffled(data / "imdb/test.csv.gz")[0]
    accuracies = json.loads((WORK / "accuracy.json").read_text())
    contenders = {name: load() for name, load in CONTENDERS.items()}
    counts = {name: SLOW.get(name, (0, 500))[1] for name in contenders}
    latencies: dict[str, list[float]] = {name: [] for name in contenders}
    for turn in range(5):
        for name, contender in contenders.items():
            for text in texts[turn * counts[name] :][: counts[name]]:
                start = time.perf_counter()
                contender.predict(text)
                latencies[name].append((time.perf_counter() - start) * 1e6)
    batches = seconds(
        {name: partial(c.predict_all, texts[: counts[name]]) for name, c in contenders.items()}, 3
    )
    code = f"import sys, benchmarks.peers.contenders as p; p.CONTENDERS[sys.argv[1]]().predict('great film'); {PRINT_PEAK}"
    peaks = {name: float(python("-c", code, name)) for name in contenders}
    starts = seconds({name: partial(python, "-c", code, name) for name in contenders}, 3)

    header = [
        "Model",
        "Accuracy",
        "File, MB",
        "Start-up, ms",
        "Peak MB",
        "Median, µs",
        "p99, µs",
        "Reviews a second",
    ]
    rows = (
        [
            *(name, f"{accuracies[name]:.1%}", f"{contender.size / 1e6:.2f}", f"{starts[name] * 1000:,.0f}"),
            *(
                f"{n:,.0f}"
                for n in (
                    peaks[name],
                    *np.percentile(latencies[name], [50, 99]),
                    counts[name] / batches[name],
                )
            ),
        ]
        for name, contender in contenders.items()
    )
    print_table(header, rows)
    _plot({n: (float(np.median(latencies[n])), accuracies[n], c.size / 1e6) for n, c in contenders.items()})


def _plot(points: dict[str, tuple[float, float, float]]) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure((8, 4), layout="constrained")
    axes = figure.subplots()
    placed: list[float] = []
    for name, (latency, accuracy, size) in sorted(points.items(), key=lambda item: item[1]):
        colour = "tab:red" if name.startswith("edge") else "tab:gray"
        axes.scatter(latency, accuracy * 100, 70 * size**0.5, colour, alpha=0.7)
        crowd = sum(abs(accuracy - other) < 0.015 for other in placed if name.startswith(("stock", "edge")))
        placed.append(accuracy)
        axes.annotate(
            f"{name}, {size:,.1f} MB",
            (latency, accuracy * 100),
            (0, 10 if name.startswith("edge") else -14 - 4 * size**0.25 - 13 * crowd),
            textcoords="offset points",
            fontsize=9,
            ha="center",
        )
    axes.set(xscale="log", xlabel="Median time for one review, µs", ylabel="IMDB test accuracy, %")
    axes.margins(0.22)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "peers"}):
        figure.savefig(PLOT, metadata={"Date": None})
