"""Texts that go into every exported file with their right answers, for the self-test on a device."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from runtime.modelfile.manifest import Probe

if TYPE_CHECKING:
    from export.checkpoint import Checkpoint

PROBE_TEXTS = (
    "This is wonderful, I love it!",
    "IT ISN’T WORTH IT.<br />Dull &amp; slow :( see https://example.com/a?b=1",
    "Cafe\u0301 ＧＯＯＤ İstanbul ΟΔΟΣ Straße 很好吃 👍🏽",
    "The first half was a long wait for something to happen, but the last hour made up for all of it.",
)


def with_probes(checkpoint: Checkpoint) -> Checkpoint:
    """One probe is made of the vocabulary's commonest words, so that it suits a model in any language."""
    manifest, tokenizer = checkpoint.manifest, checkpoint.manifest.tokenizer()
    texts = [*PROBE_TEXTS, " ".join(manifest.vocabulary[:40:2])]
    answers = zip(texts, checkpoint.scores(texts).tolist(), strict=True)
    probes = [Probe(text, tokenizer.ids(text).tolist(), scores) for text, scores in answers]
    return replace(checkpoint, manifest=replace(manifest, probes=probes))
