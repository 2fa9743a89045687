"""`python -m export.tflite`: one TFLite file that holds the graph and all that a device needs beside it."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from export import cli, pipeline
from export.check import Exported, share_equal
from export.options import MAX_MEDIAPIPE_LENGTH, MEDIAPIPE_LENGTH, require_choice
from export.sources import Name, checkpoint_named
from runtime import Classifier, SentimentError
from runtime.cli.command import Arguments, command

if TYPE_CHECKING:
    from export.checkpoint import Checkpoint

QUANTIZATIONS = "none", "float16", "int8"


def to_tflite(
    model: Name | None = None,
    *,
    quantize: str = "none",
    out: Name | None = None,
    check: Name | None = None,
    target: str | None = None,
    length: int | None = None,
    **options: Any,
) -> Exported:
    """Write one checked file. `model` is a checkpoint, a run's folder, "pretrained" or a Keras file.

    `options` are the command's others, as in `vocab="words.txt", max_length=200, labels=["bad", "good"]`.
    """
    require_choice("quantize", quantize, QUANTIZATIONS)
    require_choice("target", target, ("mediapipe", None))
    if length is not None and not (target and 0 < length <= MAX_MEDIAPIPE_LENGTH):
        raise SentimentError(
            f"--length goes with --target mediapipe, and is from 1 to {MAX_MEDIAPIPE_LENGTH:,}"
        )
    source = checkpoint_named(model)
    out = pipeline.name_output(source, quantize, ".mediapipe.tflite" if target else ".tflite", out)
    loaded = pipeline.load(source, check, **options)
    return (
        _export_for_mediapipe(loaded, quantize, out, length)
        if target
        else loaded.export(convert, quantize, out)
    )


def _export_for_mediapipe(loaded: pipeline.Loaded, quantize: str, out: Path, length: int | None) -> Exported:
    from export.formats import mediapipe

    adapted, sample = mediapipe.adapt(loaded.checkpoint, length), loaded.sample
    with tempfile.TemporaryDirectory() as folder:
        ordinary = loaded.export(convert, quantize, Path(folder, "ordinary.tflite"))
        predictions = Classifier(ordinary.path).predict_batch(sample.texts if sample else [])
    file = pipeline.export(adapted, mediapipe.convert, quantize, out, sample, exact=False)
    if sample:
        scores = [prediction.scores for prediction in Classifier(out).predict_batch(sample.texts)]
        labels = [max(each, key=each.__getitem__) for each in scores]  # MediaPipe never abstains
        agreement = share_equal(labels, [prediction.label for prediction in predictions])
        file = replace(file, ordinary_agreement=agreement, ordinary_accuracy=ordinary.file_accuracy)
    return replace(file, summary=loaded.summary)


def convert(checkpoint: Checkpoint, quantize: str) -> bytes:
    from export.formats.bundle import bundle
    from export.graph.lowering import lower

    return bundle(lower(checkpoint.model, checkpoint.manifest.padding), checkpoint.manifest, quantize)


def _describe_for_mediapipe(file: Exported) -> str:
    if file.ordinary_agreement is None:
        return "MediaPipe tokenizes in its own way, which changes some labels: --check PATH shows how many"
    return (
        f"In MediaPipe, {file.ordinary_agreement:.2%} of {file.texts:,} texts get the ordinary file's label\n"
        f"Accuracy: the ordinary file {file.ordinary_accuracy:.2%}, this file {file.file_accuracy:.2%}"
    )


@command
def main(argv: Arguments) -> None:
    parser = cli.make_parser("tflite", "one checked .tflite file", QUANTIZATIONS)
    parser.add_argument("--target", choices=["mediapipe"], help="for MediaPipe's TextClassifier, on iOS")
    parser.add_argument(
        "--length",
        type=int,
        metavar="WORDS",
        help=f"how much of a text MediaPipe reads (default: {MEDIAPIPE_LENGTH})",
    )
    arguments = parser.parse_args(argv)
    options = cli.read_keywords(arguments) | {"target": arguments.target, "length": arguments.length}
    file = to_tflite(cli.announce_model(arguments.model), **options)
    cli.print_result(file, _describe_for_mediapipe(file) if arguments.target else None)


if __name__ == "__main__":
    main()
