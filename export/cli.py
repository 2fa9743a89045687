"""What the export commands share: their arguments, and what they print."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from export import sources
from export.check import Exported
from export.options import IMPORT_ONLY, SIDES, TOKENIZERS
from runtime.labelled import ReadOptions


def make_parser(
    name: str, result: str, quantizations: Sequence[str], out: str = "FILE"
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"python -m export.{name}", description=f"Export a model as {result}."
    )
    add = parser.add_argument
    add(
        "model",
        nargs="?",
        help="a checkpoint, a run's folder, `pretrained`, or a .keras or .h5 file of your own "
        "(default: artifacts/model.keras if it exists, else the pretrained model)",
    )
    add(
        "--quantize",
        choices=quantizations,
        default="none",
        help="how to store weights (default: %(default)s)",
    )
    add("--out", metavar=out, help="default: named after the model and the quantization")
    add("--check", metavar="PATH", help="labelled texts to check on (default: training's sample)")
    add = parser.add_argument_group(
        "a Keras model of your own", "Name its outputs, in order, with --labels negative,positive."
    ).add_argument
    add("--vocab", metavar="FILE", help="a Tokenizer's JSON, a word index or a word list")
    add("--tokenizer", choices=TOKENIZERS, help="what a word index or word list came from")
    add("--num-words", type=int, metavar="N", help="as in training (default: the embedding's rows)")
    add("--padding", choices=SIDES, help="as given to pad_sequences, whose default is pre")
    add("--truncating", choices=SIDES, help="as given to pad_sequences, whose default is pre")
    add("--max-length", type=int, metavar="N", help="the length that texts were padded and cut to")
    ReadOptions.add_arguments(parser)
    return parser


def announce_model(name: str | None) -> Path:
    source = sources.checkpoint_named(name)
    print(f"Exporting {'the pretrained model' if source == sources.PRETRAINED else source}", flush=True)
    return source


def read_keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    """The options of `make_parser`, as `to_tflite` and its like take them."""
    own = {name: getattr(arguments, name) for name in ("quantize", "out", "check", *IMPORT_ONLY)}
    return own | vars(ReadOptions.from_arguments(arguments))


def print_result(file: Exported, figures: str | None = None) -> None:
    if file.summary:
        print(file.summary)
    print(f"Wrote {file.path} ({file.size / 1000:,.0f} kB)")
    print(figures or _describe_figures(file))


def _describe_figures(file: Exported) -> str:
    agreement = f"{file.agreement:.2%} of labels, scores within {file.largest_difference:.1g}"
    if file.keras_accuracy is None:
        return f"Agreement with Keras on {file.texts:,} made-up texts: {agreement}"
    return (
        f"Agreement with Keras on {file.texts:,} texts: {agreement}\n"
        f"Accuracy: Keras {file.keras_accuracy:.2%}, this file {file.file_accuracy:.2%}"
    )
