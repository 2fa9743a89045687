"""`python -m export.onnx`: one ONNX file that holds the graph and all that a device needs beside it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from export import cli, pipeline
from export.check import Exported
from export.options import require_choice
from export.probes import rescore
from export.sources import Name, checkpoint_named
from runtime import modelfile
from runtime.cli.command import Arguments, command
from runtime.errors import require

if TYPE_CHECKING:
    from export.checkpoint import Checkpoint

QUANTIZATIONS = "none", "int8"


def to_onnx(
    model: Name | None = None,
    *,
    quantize: str = "none",
    out: Name | None = None,
    check: Name | None = None,
    **options: Any,
) -> Exported:
    """As `to_tflite`, for ONNX Runtime."""
    require_choice("quantize", quantize, QUANTIZATIONS)
    require("train", "tf2onnx", "onnx", "onnxruntime")
    source = checkpoint_named(model)
    out = pipeline.name_output(source, quantize, ".onnx", out)
    return pipeline.load(source, check, **options).export(convert, quantize, out)


def convert(checkpoint: Checkpoint, quantize: str) -> bytes:
    import onnx

    from export.formats import onnx_graph

    model = onnx_graph.translate(checkpoint.model, checkpoint.manifest.padding)
    if quantize == "int8":
        model = onnx_graph.quantize(model)
    onnx.helper.set_model_props(model, rescore(checkpoint.manifest, model.SerializeToString()).members())
    onnx.checker.check_model(model)
    # Protobuf merges messages that follow each other, so this entry can be the file's last bytes.
    ending = onnx.ModelProto()
    ending.metadata_props.add(key="checksum", value=modelfile.BLANK_SEAL)
    return modelfile.seal(model.SerializeToString() + ending.SerializeToString())


@command
def main(argv: Arguments) -> None:
    arguments = cli.make_parser("onnx", "one checked .onnx file", QUANTIZATIONS).parse_args(argv)
    cli.print_result(to_onnx(cli.announce_model(arguments.model), **cli.read_keywords(arguments)))


if __name__ == "__main__":
    main()
