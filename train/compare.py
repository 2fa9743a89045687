"""Train several kinds of model on the same texts, and measure their int8 TFLite files."""

import json
import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from export.sources import ARTIFACTS
from export.startup import start_tensorflow
from runtime import Classifier
from runtime.atomic import replacing
from runtime.bench import TEXTS, bench
from runtime.command import Arguments, command, quiet
from runtime.errors import SentimentError
from runtime.evaluate import evaluate
from runtime.labelled import Examples
from runtime.report import aligned
from runtime.tokenizer import Tokenizer
from train import arguments as shared
from train import models
from train.outputs import write_text
from train.split import MIN_TEXTS_TO_SPLIT, Split, fingerprint, hold_out
from train.text_rules import standard_rules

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
    name: str, data: Split, validation: Split | None, test: Split, out: Path, seed: int, reuse: bool = False
) -> Result:
    """One model's row. Its checkpoint and its file go into `out`."""
    from export import pipeline, tflite
    from export.checkpoint import Checkpoint
    from train.run import save, train

    stamp, identity = out / "trained-on.txt", fingerprint([data, validation, test], seed)
    if not (reuse and stamp.exists() and stamp.read_text() == identity):
        run = train(models.recipe_named(name), data, validation, seed=seed)
        stamp.unlink(missing_ok=True)
        save(run, out, test)
        write_text(stamp, identity)
    path = out / "model.int8.tflite"
    with quiet():
        size = pipeline.export(Checkpoint.load(out / "model.keras"), tflite.convert, "int8", path).size
        classifier = Classifier(path)
    scores = evaluate(classifier, Examples(list(test.texts), list(test.labels), ""))
    sample = random.Random(0).sample(test.texts, min(len(test), TEXTS))
    latency = bench(classifier, sample, _TIMING_SECONDS)["median_ms"] * 1000
    keras_accuracy = json.loads((out / "metrics.json").read_text())["test"]["accuracy"]
    return Result(name, scores["accuracy"], scores["f1"], keras_accuracy, size / 1000, latency)


def table(results: Sequence[Result]) -> str:
    rows = [
        [
            result.model,
            *(f"{share:.2%}" for share in (result.accuracy, result.f1, result.keras_accuracy)),
            *(f"{cost:,.0f}" for cost in (result.kilobytes, result.microseconds)),
        ]
        for result in results
    ]
    return aligned([["model", "accuracy", "macro F1", "Keras accuracy", "int8 kB", "µs a text"], *rows])


def plot(results: Sequence[Result], path: Path) -> None:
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
    add("--reuse", action="store_true", help="only measure the models in --out that had these texts and seed")
    arguments = parser.parse_args(argv)
    data, validation, test = shared.read_splits(arguments, partial(print, flush=True))
    if not test:
        # Validation texts have chosen each model's epoch, so they would flatter it.
        data, test = hold_out(data, Tokenizer(standard_rules()), 0.2, 5_000, arguments.seed)
        if not test:
            raise SentimentError(f"comparing needs --test, or at least {MIN_TEXTS_TO_SPLIT} different texts")
        print(f"Held out {len(test):,} texts to test on")

    start_tensorflow()
    out, results = arguments.out, []
    for name in dict.fromkeys(arguments.models):
        print(f"Working on {name}", flush=True)
        results.append(compare(name, data, validation, test, out / name, arguments.seed, arguments.reuse))
    write_text(out / "compare.json", json.dumps(list(map(asdict, results)), indent=2) + "\n")
    plot(results, out / "compare.png")
    print(f"\n{table(results)}\n\nWrote {out / 'compare.png'} and {out / 'compare.json'}")


if __name__ == "__main__":
    main()
