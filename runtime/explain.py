"""Which words moved an answer: each word is hidden in turn, and the text is scored again."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from runtime.backends.batching import GROUP_IDS
from runtime.text.padding import Padding
from runtime.text.splitter import utf8
from runtime.text.tokenizer import ID_BYTES, Tokenizer

# Hiding every word of a whole text takes time in the square of its length, so a longer one is cut up.
WHOLE_WORDS = 64
PASSAGE_WORDS = 32
CONTEXT_WORDS = 4  # are read on each side of a passage, so that no cut parts a word from its "not"
_HIDDEN = utf8("\udcff")  # a lone surrogate, which is in no vocabulary


@dataclass(frozen=True, slots=True)
class WordEffect:
    word: str  # as the tokenizer spells it
    effect: float  # the label's probability with the word, minus its probability without


def word_effects(
    words: list[bytes],
    tokenizer: Tokenizer,
    padding: Padding,
    score: Callable[[Sequence[bytes]], np.ndarray],
    column: int,
) -> list[WordEffect]:
    """A long text is explained passage by passage, and each passage counts by its share of the words."""
    if padding.length:
        words = _what_fits(words, tokenizer, padding.length, from_end=padding.cut == "pre")
    size = len(words) if padding.length or len(words) <= WHOLE_WORDS else PASSAGE_WORDS
    effects: dict[bytes, float] = defaultdict(float)
    for start in range(0, len(words), size or 1):
        passage, before = words[start : start + size], words[max(start - CONTEXT_WORDS, 0) : start]
        after = words[start + size : start + size + CONTEXT_WORDS]
        rows = _hide_in_turn(before, passage, after, tokenizer)
        step = max(GROUP_IDS // padding.width(len(rows[0]) // ID_BYTES), 1)
        scores = [score(rows[first : first + step])[:, column] for first in range(0, len(rows), step)]
        whole, *without = np.concatenate(scores).tolist()
        share = len(passage) / len(words)
        for word, rest in zip(dict.fromkeys(passage), without, strict=True):
            effects[word] += (whole - rest) * share
    ranked = sorted(effects, key=lambda word: -abs(effects[word]))
    return [WordEffect(word.decode("utf-8", "replace"), effects[word]) for word in ranked]


def _hide_in_turn(
    before: list[bytes], passage: list[bytes], after: list[bytes], tokenizer: Tokenizer
) -> list[bytes]:
    """The ids of all the words, and then those with each distinct word of the passage made unknown."""
    packed, hidden = list(map(tokenizer.pack, before + passage + after)), tokenizer.pack(_HIDDEN)
    variants: dict[bytes, list[bytes]] = defaultdict(packed.copy)
    for place, word in enumerate(passage, len(before)):
        variants[word][place] = hidden
    return [tokenizer.complete(b"".join(variant)) for variant in (packed, *variants.values())]


def _what_fits(words: list[bytes], tokenizer: Tokenizer, length: int, *, from_end: bool) -> list[bytes]:
    """Enough words from the end that the model keeps to fill its fixed length."""
    count = length
    while True:
        kept = words[-count:] if from_end else words[:count]
        if count >= len(words) or len(tokenizer.look_up(kept)[0]) >= length * ID_BYTES:
            return kept
        count *= 2
