"""`python -m export.tflite`: one TFLite file that holds the graph and all that a device needs beside it."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from export import pipeline
from export.formats import mediapipe
from runtime.cli.command import Arguments, command

if TYPE_CHECKING:
    from export.checkpoint import Checkpoint


def convert(checkpoint: Checkpoint, quantize: str) -> bytes:
    from export.formats.bundle import bundle
    from export.graph.lowering import lower

    return bundle(lower(checkpoint.model, checkpoint.manifest.padding), checkpoint.manifest, quantize)


@command
def main(argv: Arguments) -> None:
    parser = pipeline.parser("tflite", ("none", "float16", "int8"))
    parser.add_argument(
        "--target",
        choices=["mediapipe"],
        help="write a file for MediaPipe's TextClassifier (iOS, web, Flutter)",
    )
    parser.add_argument(
        "--length",
        type=int,
        metavar="WORDS",
        help=f"how much of a text MediaPipe reads (default: {mediapipe.LENGTH})",
    )
    arguments = parser.parse_args(argv)
    if arguments.length is not None and not (
        arguments.target and 0 < arguments.length <= mediapipe.MAX_LENGTH
    ):
        parser.error(f"--length goes with --target mediapipe, and is from 1 to {mediapipe.MAX_LENGTH:,}")
    if arguments.target:
        adapt = partial(mediapipe.adapt, length=arguments.length)
        pipeline.run(arguments, ".mediapipe.tflite", mediapipe.convert, adapt)
        print("These figures are with MediaPipe's tokenizing, for Keras too")
    else:
        pipeline.run(arguments, ".tflite", convert)


if __name__ == "__main__":
    main()
