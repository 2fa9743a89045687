"""`python -m export.onnx`: one ONNX file that holds the graph and all that a device needs beside it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from export import pipeline
from runtime import modelfile
from runtime.cli.command import Arguments, command
from runtime.errors import require

if TYPE_CHECKING:
    from export.checkpoint import Checkpoint


def convert(checkpoint: Checkpoint, quantize: str) -> bytes:
    import onnx

    from export.formats import onnx_graph

    model = onnx_graph.translate(checkpoint.model, checkpoint.manifest.padding)
    if quantize == "int8":
        model = onnx_graph.quantized(model)
    onnx.helper.set_model_props(model, checkpoint.manifest.members())
    onnx.checker.check_model(model)
    # Protobuf merges messages that follow each other, so this entry can be the file's last bytes.
    ending = onnx.ModelProto()
    ending.metadata_props.add(key="checksum", value=modelfile.BLANK_SEAL)
    return modelfile.seal(model.SerializeToString() + ending.SerializeToString())


@command
def main(argv: Arguments) -> None:
    arguments = pipeline.parser("onnx", ("none", "int8")).parse_args(argv)
    require("train", "tf2onnx", "onnx", "onnxruntime")
    pipeline.run(arguments, ".onnx", convert)


if __name__ == "__main__":
    main()
