"""`python -m export.tflite`: one TFLite file that holds the graph and all that a device needs beside it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from export import cli, pipeline
from export.check import Exported
from export.formats import mediapipe
from export.options import require_choice
from export.sources import Name, checkpoint_named
from runtime.cli.command import Arguments, command
from runtime.errors import SentimentError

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
    if length is not None and not (target and 0 < length <= mediapipe.MAX_LENGTH):
        raise SentimentError(
            f"--length goes with --target mediapipe, and is from 1 to {mediapipe.MAX_LENGTH:,}"
        )
    source = checkpoint_named(model)
    out = pipeline.name_output(source, quantize, ".mediapipe.tflite" if target else ".tflite", out)
    loaded = pipeline.load(source, check, **options)
    if target:
        loaded = replace(loaded, checkpoint=mediapipe.adapt(loaded.checkpoint, length))
    return loaded.export(mediapipe.convert if target else convert, quantize, out)


def convert(checkpoint: Checkpoint, quantize: str) -> bytes:
    from export.formats.bundle import bundle
    from export.graph.lowering import lower

    return bundle(lower(checkpoint.model, checkpoint.manifest.padding), checkpoint.manifest, quantize)


@command
def main(argv: Arguments) -> None:
    parser = cli.make_parser("tflite", "one checked .tflite file", QUANTIZATIONS)
    parser.add_argument("--target", choices=["mediapipe"], help="for MediaPipe's TextClassifier, on iOS")
    parser.add_argument(
        "--length",
        type=int,
        metavar="WORDS",
        help=f"how much of a text MediaPipe reads (default: {mediapipe.LENGTH})",
    )
    arguments = parser.parse_args(argv)
    options = cli.read_keywords(arguments) | {"target": arguments.target, "length": arguments.length}
    cli.print_result(to_tflite(cli.announce_model(arguments.model), **options))


if __name__ == "__main__":
    main()
