"""Which words moved an answer: each is hidden in turn, and the text is scored again."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from runtime.backends.batching import GROUP_IDS
from runtime.text.padding import Padding
from runtime.text.splitter import utf8
from runtime.text.tokenizer import ID_BYTES, Tokenizer

PASSAGE_WORDS = 256  # hiding every word of a whole text would take time in the square of its length
_HIDDEN = utf8("\udcff")  # a lone surrogate, which is in no vocabulary

Score = Callable[[Sequence[bytes]], np.ndarray]  # rows of packed ids to [rows, labels] probabilities


@dataclass(frozen=True, slots=True)
class WordEffect:
    word: str  # as the tokenizer spells it
    effect: float  # the label's probability with the word, minus its probability without


def word_effects(
    words: list[bytes], tokenizer: Tokenizer, padding: Padding, score: Score, column: int
) -> list[WordEffect]:
    """A long text is explained passage by passage, and each passage counts by its share of the words."""
    if padding.length:
        passages = [_what_fits(words, tokenizer, padding.length, from_end=padding.cut == "pre")]
    else:
        count = math.ceil(len(words) / PASSAGE_WORDS)
        passages = [words[len(words) * i // count : len(words) * (i + 1) // count] for i in range(count)]
    effects: dict[bytes, float] = defaultdict(float)
    total = sum(map(len, passages))
    for passage in passages:
        distinct = list(dict.fromkeys(passage))
        rows, probabilities = _hide_in_turn(distinct, passage, tokenizer), []
        while some := list(islice(rows, 1 + GROUP_IDS // padding.width(len(passage)))):
            probabilities += score(some)[:, column].tolist()
        whole, *without = probabilities
        for word, rest in zip(distinct, without, strict=True):
            effects[word] += (whole - rest) * len(passage) / total
    listed = [WordEffect(word.decode("utf-8", "replace"), effect) for word, effect in effects.items()]
    return sorted(listed, key=lambda each: -abs(each.effect))


def _hide_in_turn(tested: list[bytes], words: list[bytes], tokenizer: Tokenizer) -> Iterator[bytes]:
    """The text's ids, and then its ids with each tested word made unknown."""
    packed = bytearray()
    cuts: dict[bytes, list[int]] = {word: [] for word in tested}  # where its ids start and end, each time
    for word in words:
        start = len(packed)
        packed += tokenizer.pack(word)
        if word in cuts:
            cuts[word] += start, len(packed)
    hidden = tokenizer.pack(_HIDDEN)
    for places in ([], *cuts.values()):
        kept = zip([0, *places[1::2]], [*places[::2], len(packed)], strict=True)
        yield tokenizer.complete(hidden.join([packed[start:end] for start, end in kept]))


def _what_fits(words: list[bytes], tokenizer: Tokenizer, length: int, *, from_end: bool) -> list[bytes]:
    """Enough words from the end that the model keeps to fill its fixed length."""
    count = length
    while True:
        kept = words[-count:] if from_end else words[:count]
        if count >= len(words) or len(tokenizer.look_up(kept)[0]) >= length * ID_BYTES:
            return kept
        count *= 2
