"""A graph and its manifest as one sealed TFLite file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from export.formats import flatbuffer, metadata
from export.graph import Subgraph
from runtime import backends, modelfile
from runtime.modelfile.manifest import MEMBERS, Manifest, Probe


def bundle(
    graph: Subgraph,
    manifest: Manifest,
    quantize: str,
    input_process_units: Sequence[metadata.Table] = (),
    more_members: Mapping[str, str] = {},
    *,
    compress: bool = True,
) -> bytes:
    content = flatbuffer.serialize(graph, quantize, metadata.model_metadata(MEMBERS, input_process_units))
    members = replace(manifest, probes=_rescored(manifest, content)).members()
    members |= {metadata.LABELS: "\n".join(manifest.labels), **more_members}
    return modelfile.with_members(content, members, compress=compress)


def _rescored(manifest: Manifest, content: bytes) -> list[Probe]:
    """A device must reproduce this file's scores. Quantizing can move Keras's past the self-test's limit."""
    _, graph = backends.load(modelfile.with_members(content, {}), Path("the converted model"), None)
    rows = [np.array(probe.ids, "<i4").tobytes() for probe in manifest.probes]
    scores = [graph.prepare(manifest.padding.stack([row]))()[0].tolist() for row in rows]
    return [replace(probe, scores=own) for probe, own in zip(manifest.probes, scores, strict=True)]
