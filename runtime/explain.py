"""Which words moved an answer: each word is hidden in turn, and the text is scored again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from runtime.backends.batching import GROUP_IDS
from runtime.text.padding import Padding
from runtime.text.splitter import utf8
from runtime.text.tokenizer import ID_BYTES, Tokenizer

# Hiding every word of a whole text takes time in the square of its length.
PASSAGE_WORDS = 256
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
        passages = [_what_fits(words, tokenizer, padding.length, from_end=padding.cut == "pre")]
    else:
        count = -(-len(words) // PASSAGE_WORDS)
        passages = [words[len(words) * i // count : len(words) * (i + 1) // count] for i in range(count)]
    effects: dict[bytes, float] = {}
    for passage in passages:
        share = len(passage) / sum(map(len, passages))
        distinct = list(dict.fromkeys(passage))
        rows = [tokenizer.look_up(passage)[0]]
        rows += [tokenizer.look_up([_HIDDEN if w == word else w for w in passage])[0] for word in distinct]
        step = max(GROUP_IDS // padding.width(len(passage)), 1)
        whole, *without = np.concatenate([score(rows[i : i + step]) for i in range(0, len(rows), step)])[
            :, column
        ]
        for word, rest in zip(distinct, without, strict=True):
            effects[word] = effects.get(word, 0.0) + float(whole - rest) * share
    ranked = sorted(effects.items(), key=lambda item: -abs(item[1]))
    return [WordEffect(word.decode("utf-8", "replace"), effect) for word, effect in ranked]


def _what_fits(words: list[bytes], tokenizer: Tokenizer, length: int, *, from_end: bool) -> list[bytes]:
    """Enough words from the end that the model keeps to fill its fixed length."""
    count = length
    while True:
        kept = words[-count:] if from_end else words[:count]
        if count >= len(words) or len(tokenizer.look_up(kept)[0]) >= length * ID_BYTES:
            return kept
        count *= 2
