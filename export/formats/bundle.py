"""A graph and its manifest as one sealed TFLite file.

Its TFLITE_METADATA tells stock tools about the files in the appended ZIP. The libraries that hold that
flatbuffer's generated code pin an old Python or NumPy, so we write it by the field numbers of
`metadata_schema.fbs`: a dict is a table, a list is a vector of tables, and an int is a byte-sized enum.
"""

from typing import Any

import flatbuffers

from export.formats import flatbuffer
from export.graph import Subgraph
from export.probes import rescore
from runtime import modelfile
from runtime.modelfile.manifest import MEMBERS, Manifest

LABELS, BERT_VOCABULARY = "labels.txt", "vocab.txt"
_DESCRIPTIONS, _TENSOR_AXIS_LABELS, _VOCABULARY = 1, 2, 5  # AssociatedFileType
_BERT_TOKENIZER = 4  # in the union ProcessUnitOptions
_FEATURES = {0: 1, 1: {}}  # Content: the union's type is FeatureProperties


def bundle(graph: Subgraph, manifest: Manifest, quantize: str, *, bert: bool = False) -> bytes:
    """With `bert`, the file asks MediaPipe for that tokenizer, and the graph has its three inputs."""
    content = flatbuffer.serialize(graph, quantize, _make_metadata(bert))
    members = rescore(manifest, modelfile.with_members(content, {})).members()
    members[LABELS] = "\n".join(manifest.labels)
    if bert:
        members[BERT_VOCABULARY] = "\n".join(manifest.vocabulary)
    return modelfile.with_members(content, members, compress=not bert)  # MediaPipe unpacks nothing


def _make_metadata(bert: bool) -> bytes:
    inputs = [{0: "ids", 1: "Token ids, [batch, length]", 3: _FEATURES}]
    labels = {0: LABELS, 2: _TENSOR_AXIS_LABELS}
    scores = {0: "scores", 1: "Probabilities, [batch, classes]", 3: _FEATURES, 6: [labels]}
    graph: dict[int, Any] = {2: inputs, 3: [scores]}
    if bert:
        inputs += [{0: name, 1: "Not read", 3: _FEATURES} for name in ("mask", "segment_ids")]
        graph[5] = [{0: _BERT_TOKENIZER, 1: {0: [{0: BERT_VOCABULARY, 2: _VOCABULARY}]}}]
    files = [{0: name, 2: _DESCRIPTIONS} for name in MEMBERS]
    model = {0: "edge-sentiment", 1: "Text classifier", 3: [graph], 6: files, 7: "1.2.1"}
    builder = flatbuffers.Builder()
    builder.Finish(_write(builder, model), b"M001")
    return bytes(builder.Output())


def _write(builder: flatbuffers.Builder, value: Any) -> int:
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, list):
        items = [_write(builder, item) for item in value]
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            builder.PrependUOffsetTRelative(item)
        return builder.EndVector()
    offsets = {slot: _write(builder, field) for slot, field in value.items() if not isinstance(field, int)}
    builder.StartObject(max(value, default=-1) + 1)
    for slot, field in value.items():
        if slot in offsets:
            builder.PrependUOffsetTRelativeSlot(slot, offsets[slot], 0)
        else:
            builder.PrependUint8Slot(slot, field, 0)
    return builder.EndObject()
