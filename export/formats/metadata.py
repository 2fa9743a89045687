"""The TFLITE_METADATA flatbuffer, which tells stock tools about the files in the appended ZIP.

The libraries that hold its generated code pin an old Python or NumPy, so the few tables that we need are
written by field number, from the schema `metadata_schema.fbs`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import flatbuffers

LABELS = "labels.txt"
DESCRIPTIONS, TENSOR_AXIS_LABELS, VOCABULARY = 1, 2, 5  # AssociatedFileType

# Field number to value. A dict is a table, a list is a vector of tables, and an int is a byte-sized enum.
Table = Mapping[int, Any]
_FEATURES = {0: 1, 1: {}}  # Content: the union's type is FeatureProperties


def associated_file(name: str, type_: int) -> Table:
    return {0: name, 2: type_}


def model_metadata(members: Sequence[str], input_process_units: Sequence[Table] = ()) -> bytes:
    ids = {0: "ids", 1: "Token ids, [batch, length]", 3: _FEATURES, 4: list(input_process_units)}
    labels = associated_file(LABELS, TENSOR_AXIS_LABELS)
    scores = {0: "scores", 1: "Probabilities, [batch, classes]", 3: _FEATURES, 6: [labels]}
    files = [associated_file(name, DESCRIPTIONS) for name in members]
    model = {0: "edge-sentiment", 1: "Text classifier", 3: [{2: [ids], 3: [scores]}], 6: files, 7: "1.2.1"}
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
