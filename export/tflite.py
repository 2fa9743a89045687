"""`python -m export.tflite`: one TFLite file that holds the graph and all that a device needs beside it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from export import pipeline
from runtime import modelfile
from runtime.command import Arguments, command

if TYPE_CHECKING:
    from export.checkpoint import Checkpoint


def convert(checkpoint: Checkpoint, quantize: str) -> bytes:
    from export import flatbuffer, lowering, metadata

    manifest = checkpoint.manifest
    members = manifest.members()
    graph = lowering.lower(checkpoint.model, manifest.padding)
    content = flatbuffer.serialize(graph, quantize, metadata.model_metadata(list(members)))
    return modelfile.with_members(content, members | {metadata.LABELS: "\n".join(manifest.labels)})


@command
def main(argv: Arguments) -> None:
    arguments = pipeline.parser("tflite", ("none", "float16", "int8")).parse_args(argv)
    pipeline.run(arguments, ".tflite", convert)


if __name__ == "__main__":
    main()
