"""Fit a model into a given size of int8 file."""

import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from runtime.errors import SentimentError

if TYPE_CHECKING:
    from export.checkpoint import Checkpoint
    from train.recipe import Recipe

_MIN_IDS = 100
_SPARE_BYTES = 500  # the figures that training stores differ in length from run to run


def parse(text: str) -> int:
    """Bytes, from the likes of `300kB` and `0.5 MB`."""
    if not (match := re.fullmatch(r"([0-9]*\.?[0-9]+) ?([km])(i?)b?", text.strip().lower())):
        raise ArgumentTypeError(f"write a size like 300kB or 0.5MB, not {text!r}")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** (1 if match[2] == "k" else 2))


def int8_bytes(checkpoint: "Checkpoint") -> int:
    from export.probes import with_probes
    from export.tflite import convert

    return len(convert(with_probes(checkpoint), "int8"))


def fitting(
    recipe: "Recipe", limit: int, unfitted: Callable[["Recipe"], "Checkpoint"], *, narrow: bool
) -> "Recipe":
    """The recipe with fewer ids and, if it may `narrow` them, shorter vectors, so that its file fits."""
    room, checkpoint = limit - _SPARE_BYTES, unfitted(recipe)
    size = int8_bytes(checkpoint)
    width = checkpoint.manifest.details["recipe"]["embedding"]
    if size > room and narrow and width > 4:
        # The vocabulary and the vectors give way alike.
        recipe = replace(recipe, embedding=4 * max(round(width * (room / size) ** 0.5 / 4), 1))
        size = int8_bytes(checkpoint := unfitted(recipe))
    words, buckets = len(checkpoint.manifest.vocabulary), recipe.rules.hash_buckets
    ids, id_bytes = words + buckets, size / (words + buckets)  # too many bytes, until two sizes are known
    while size > room:
        if ids <= _MIN_IDS:
            raise SentimentError(
                f"{recipe.name} takes {size / 1000:.0f} kB with only {ids} ids: "
                "raise --max-size, or lower --units or --length"
            )
        fewer = max(int(ids - (size - room) / id_bytes) - 10, _MIN_IDS)
        share = fewer / (words + buckets)
        rules = replace(recipe.rules, hash_buckets=int(buckets * share))
        recipe = replace(recipe, words=max(int(words * share), min(words, 2)), rules=rules)
        smaller = int8_bytes(unfitted(recipe))
        ids, size, id_bytes = fewer, smaller, max((size - smaller) / (ids - fewer), 1)
    return recipe
