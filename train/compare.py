"""Train several kinds of model on the same texts, and measure their int8 TFLite files."""

import json
import random
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import export
from export.sources import ARTIFACTS
from runtime import Classifier
from runtime.bench import TEXTS, bench
from runtime.cli.command import Arguments, aligned, command
from runtime.errors import SentimentError
from runtime.quality.metrics import measure
from runtime.tables.atomic import replacing
from train import cli, fit_splits, models
from train.data.outputs import CHECKPOINT, METRICS, is_ours, refuse_foreign, write_text
from train.data.split import MIN_TEXTS_TO_RANK, Splits, fingerprint, hold_out

FILE = "model.int8.tflite"
_TIMING_SECONDS = 2


@dataclass(frozen=True)
class Result:
    model: str
    accuracy: float
    interval: Sequence[float]
    f1: float
    keras_accuracy: float
    texts: int
    kilobytes: float
    microseconds: float  # the median of one text, from string to label


def compare(splits: Splits, out: Path, options: Mapping[str, Any], *, reuse: bool = False) -> Result:
    """The row of the model that the options name. Its checkpoint, its report and its file go into `out`."""
    assert splits.test
    stamp, checkpoint = out / "trained-on.txt", out / CHECKPOINT

    def identify() -> str:
        return fingerprint(
            [splits.data, splits.validation, splits.test], sorted(options.items()), checkpoint.read_bytes()
        )

    if not (reuse and stamp.exists() and is_ours(checkpoint) and stamp.read_text() == identify()):
        fit_splits(splits, out, options)
        write_text(stamp, identify())
    path = export.to_tflite(checkpoint, quantize="int8").path
    classifier, texts = Classifier(path), splits.test.texts
    guesses = [prediction.label for prediction in classifier.predict_batch(texts)]
    figures = measure(splits.test.labels, guesses, classifier.labels)
    return Result(
        model=options["model"],
        accuracy=figures["accuracy"],
        interval=figures["interval"],
        f1=figures["f1"],
        keras_accuracy=json.loads((out / METRICS).read_text())["test"]["accuracy"],
        texts=len(texts),
        kilobytes=path.stat().st_size / 1000,
        microseconds=microseconds(classifier, texts),
    )


def microseconds(classifier: Classifier, texts: Sequence[str]) -> float:
    sample = random.Random(0).sample(texts, min(len(texts), TEXTS))
    return bench(classifier, sample, _TIMING_SECONDS)["median_ms"] * 1000


def write(results: Sequence[Result], out: Path) -> None:
    write_text(out / "compare.json", json.dumps(list(map(asdict, results)), indent=2) + "\n")
    _plot(results, out / "compare.png")


def table(results: Sequence[Result]) -> list[list[str]]:
    """The header, and a row for each result."""
    rows = [
        ["model", "accuracy", "95% interval", "macro F1", "Keras accuracy", "texts", "int8 kB", "µs a text"]
    ]
    for each in results:
        quality = f"{each.accuracy:.2%}", "{:.1%} to {:.1%}".format(*each.interval), f"{each.f1:.2%}"
        counts = (f"{count:,.0f}" for count in (each.texts, each.kilobytes, each.microseconds))
        rows.append([each.model, *quality, f"{each.keras_accuracy:.2%}", *counts])
    return rows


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
        figure.savefig(temporary, dpi=100, metadata={"Software": "edge-sentiment"})


def _with_test(splits: Splits, seed: int) -> Splits:
    """Validation texts have chosen each model's epoch or calibration, so they would flatter it."""
    if splits.test:
        return splits
    if len(set(splits.data.texts)) < MIN_TEXTS_TO_RANK:
        raise SentimentError(f"comparing needs --test, or at least {MIN_TEXTS_TO_RANK} different texts")
    data, test = hold_out(splits.data, 0.2, 5_000, seed)
    return Splits(data, splits.validation, test)


@command
def main(argv: Arguments) -> None:
    parser = cli.make_parser("python -m train.compare", __doc__, ARTIFACTS / "compare", ["test", "seed"])
    add, names = parser.add_argument, models.NAMES
    add("--models", nargs="+", choices=names, default=names, metavar="NAME", help=f"of {', '.join(names)}")
    add("--reuse", action="store_true", help="only measure the models in --out of these texts and seed")
    arguments = parser.parse_args(argv)
    options, out = {"seed": 0} | cli.read_options(arguments), arguments.out
    refuse_foreign([out / "compare.json", out / "compare.png"])
    splits = _with_test(cli.read_splits(arguments), options["seed"])

    results, failures = [], []
    for name in dict.fromkeys(arguments.models):
        print(f"Working on {name}", flush=True)
        try:
            results.append(compare(splits, out / name, options | {"model": name}, reuse=arguments.reuse))
        except SentimentError as error:  # the other models' rows are still worth having
            failures.append(f"{name}: {error}")
    if results:
        write(results, out)
        print(f"\n{aligned(table(results))}\n\nWrote {out / 'compare.png'} and {out / 'compare.json'}")
    if failures:
        raise SentimentError("\n".join(failures))


if __name__ == "__main__":
    main()
