"""Texts to test a model with: those that its file holds for a device's self-test, and made-up ones."""

from __future__ import annotations

import random
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from runtime import backends
from runtime.modelfile.manifest import Manifest, Probe
from runtime.text.tokenizer import pack_id

if TYPE_CHECKING:
    from export.checkpoint import Checkpoint

PROBE_TEXTS = (
    "This is wonderful, I love it!",
    "IT ISN’T WORTH IT.<br />Dull &amp; slow :( see https://example.com/a?b=1",
    "Cafe\u0301 ＧＯＯＤ İstanbul ΟΔΟΣ Straße 很好吃 👍🏽",
    "The first half was a long wait for something to happen, but the last hour made up for all of it.",
    "Sooooo goooood, yesss! Absolutly wonderfull #neveragain&nbsp;;-) <3 ^_^",
    "@shop 1.5/5, f***ing sh*t. We'll write to help@example.org or www.example.net/help",
)


def with_probes(checkpoint: Checkpoint) -> Checkpoint:
    """One probe is made of the vocabulary's commonest words, so that it suits a model in any language."""
    manifest, tokenizer = checkpoint.manifest, checkpoint.manifest.tokenizer()
    texts = [*PROBE_TEXTS, " ".join(list_common_words(manifest)[:40:2])]
    answers = zip(texts, checkpoint.scores(texts).tolist(), strict=True)
    probes = [Probe(text, tokenizer.ids(text).tolist(), scores) for text, scores in answers]
    return replace(checkpoint, manifest=replace(manifest, probes=probes))


def rescore(manifest: Manifest, content: bytes) -> Manifest:
    """A device must reproduce the file's own scores, which quantizing has moved away from Keras's."""
    _, graph = backends.load(content, Path("the converted model"), None)
    probes = []
    for probe in manifest.probes:
        ids = manifest.padding.stack([b"".join(map(pack_id, probe.ids))])
        probes.append(replace(probe, scores=graph.prepare(ids)()[0].tolist()))
    return replace(manifest, probes=probes)


def make_up_texts(manifest: Manifest) -> list[str]:
    """Common words at random, in lengths around the first window edges and around a fixed length."""
    words, padding, chance = list_common_words(manifest), manifest.padding, random.Random(0)
    edge = padding.length or 16 * padding.multiple
    lengths = [*range(1, 2 * padding.multiple + 10), max(edge - 1, 1), edge, edge + 1]
    return [" ".join(chance.choices(words, k=length)) for length in lengths]


def list_common_words(manifest: Manifest) -> list[str]:
    """One spelling for each of the first ids, without the marks and `##` pieces."""
    spellings = [entry.partition(" ")[0] for entry in manifest.vocabulary[:2000]]
    return [word for word in spellings if word.isalpha() and word == word.lower()] or list("abcdefgh")
