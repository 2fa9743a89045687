"""Train several kinds of model on the same texts, and measure their int8 TFLite files."""

from __future__ import annotations

import json
import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from export.sources import ARTIFACTS
from export.startup import start_tensorflow
from runtime import Classifier
from runtime.bench import TEXTS, bench
from runtime.cli.command import Arguments, aligned, command, quiet
from runtime.errors import SentimentError
from runtime.evaluate import evaluate
from runtime.labelled import Examples
from runtime.tables.atomic import replacing
from runtime.text.tokenizer import Tokenizer
from train import models
from train.cli import arguments as shared
from train.data.outputs import write_text
from train.data.split import MIN_TEXTS_TO_SPLIT, fingerprint, hold_out
from train.text.rules import standard_rules

if TYPE_CHECKING:
    from train.recipe import Recipe

FILE = "model.int8.tflite"
_TIMING_SECONDS = 2


@dataclass(frozen=True)
class Result:
    model: str
    accuracy: float
    f1: float
    keras_accuracy: float
    kilobytes: float
    microseconds: float  # the median of one text, from string to label


def compare(
    recipe: Recipe,
    data: Examples,
    validation: Examples | None,
    test: Examples,
    out: Path,
    seed: int,
    reuse: bool = False,
) -> Result:
    """One model's row. Its checkpoint, its report and its file go into `out`."""
    from export import pipeline, tflite
    from export.checkpoint import Checkpoint
    from train.run import save, train

    stamp = out / "trained-on.txt"
    settings = [value for value in vars(recipe).values() if not callable(value)]
    identity = fingerprint([data, validation, test], settings, seed)
    if not (reuse and stamp.exists() and stamp.read_text() == identity):
        run = train(recipe, data, validation, seed=seed)
        stamp.unlink(missing_ok=True)
        save(run, out, test)
        write_text(stamp, identity)
    with quiet():
        size = pipeline.export(Checkpoint.load(out / "model.keras"), tflite.convert, "int8", out / FILE).size
        classifier = Classifier(out / FILE)
    scores = evaluate(classifier, test)
    keras_accuracy = json.loads((out / "metrics.json").read_text())["test"]["accuracy"]
    latency = microseconds(classifier, test.texts)
    return Result(recipe.name, scores["accuracy"], scores["f1"], keras_accuracy, size / 1000, latency)


def microseconds(classifier: Classifier, texts: Sequence[str]) -> float:
    sample = random.Random(0).sample(texts, min(len(texts), TEXTS))
    return bench(classifier, sample, _TIMING_SECONDS)["median_ms"] * 1000


def write(results: Sequence[Result], out: Path) -> None:
    write_text(out / "compare.json", json.dumps(list(map(asdict, results)), indent=2) + "\n")
    _plot(results, out / "compare.png")


def table(results: Sequence[Result]) -> list[list[str]]:
    """The header, and a row for each result."""
    rows = [
        [
            result.model,
            *(f"{share:.2%}" for share in (result.accuracy, result.f1, result.keras_accuracy)),
            *(f"{cost:,.0f}" for cost in (result.kilobytes, result.microseconds)),
        ]
        for result in results
    ]
    return [["model", "accuracy", "macro F1", "Keras accuracy", "int8 kB", "µs a text"], *rows]


def _plot(results: Sequence[Result], path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter

    figure = Figure(figsize=(10, 4), layout="constrained")
    costs = {"kilobytes": "int8 file (kB)", "microseconds": "median time for one text (µs)"}
    for axes, (cost, title) in zip(figure.subplots(1, 2, sharey=True), costs.items(), strict=True):
        for place, result in enumerate(results):
            point = getattr(result, cost), 100 * result.accuracy
            axes.scatter(*point, s=60, marker="osD^vP<X>"[place % 9], label=result.model)
        axes.set(xscale="log", xlabel=title, ylabel="accuracy (%)")
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 3, 5)), minor_formatter=NullFormatter())
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.grid(alpha=0.3)
        axes.label_outer()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    with replacing(path) as temporary:
        figure.savefig(temporary, dpi=100)


@command
def main(argv: Arguments) -> None:
    parser = shared.parser("python -m train.compare", __doc__, ARTIFACTS / "compare")
    add, names = parser.add_argument, models.NAMES
    add("--models", nargs="+", choices=names, default=names, metavar="NAME", help=f"of {', '.join(names)}")
    add("--reuse", action="store_true", help="only measure the models in --out of these texts and seed")
    arguments = parser.parse_args(argv)
    data, validation, test = shared.read_splits(arguments, partial(print, flush=True))
    if len(labels := set(data.labels)) < 2:
        raise SentimentError(f"comparing needs two classes or more, and the data has only {sorted(labels)}")
    if not test:
        # Validation texts have chosen each model's epoch, so they would flatter it.
        data, test = hold_out(data, Tokenizer(standard_rules()), 0.2, 5_000, arguments.seed)
        if not test:
            raise SentimentError(f"comparing needs --test, or at least {MIN_TEXTS_TO_SPLIT} different texts")
        print(f"Held out {len(test):,} texts to test on")

    start_tensorflow()
    out, results, failures = arguments.out, [], []
    for name in dict.fromkeys(arguments.models):
        print(f"Working on {name}", flush=True)
        recipe = models.recipe_named(name)
        try:
            results.append(
                compare(recipe, data, validation, test, out / name, arguments.seed, arguments.reuse)
            )
        except SentimentError as error:  # the other models' rows are still worth having
            failures.append(f"{name}: {error}")
    if results:
        write(results, out)
        print(f"\n{aligned(table(results))}\n\nWrote {out / 'compare.png'} and {out / 'compare.json'}")
    if failures:
        raise SentimentError("\n".join(failures))


if __name__ == "__main__":
    main()
