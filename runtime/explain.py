"""Which words moved an answer: the likeliest are hidden in turn, and the text is scored again."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from runtime.text.padding import Padding
from runtime.text.splitter import utf8
from runtime.text.tokenizer import ID_BYTES, Tokenizer

TESTED_WORDS = 24  # hiding every word would take time in the square of a text's length
_WORDS_AT_ONCE = 50_000  # of all the rows that wait to be scored
_LEAST_SCORE = 1e-9  # keeps a logarithm finite
_HIDDEN = utf8("\udcff")  # a lone surrogate, which is in no vocabulary

Score = Callable[[Sequence[bytes]], np.ndarray]  # rows of packed ids to [rows, labels] probabilities


@dataclass(frozen=True, slots=True)
class WordEffect:
    word: str  # as the tokenizer spells it
    effect: float  # the label's probability with the word, minus its probability without


def word_effects(
    words: list[bytes], tokenizer: Tokenizer, padding: Padding, score: Score, column: int
) -> list[WordEffect]:
    if padding.length:  # a word on its own would cost as much as the whole text, so all are tested
        words = _what_fits(words, tokenizer, padding.length, from_end=padding.cut == "pre")
        tested = list(dict.fromkeys(words))
    else:
        tested = _choose(Counter(words), tokenizer, score)
    rows, probabilities = _hide_in_turn(tested, words, tokenizer), []
    while some := list(islice(rows, 1 + _WORDS_AT_ONCE // (len(words) + 1))):
        probabilities += score(some)[:, column].tolist()
    whole, *without = probabilities
    effects = [
        WordEffect(word.decode("utf-8", "replace"), whole - rest)
        for word, rest in zip(tested, without, strict=True)
    ]
    return sorted(effects, key=lambda each: -abs(each.effect))


def _choose(counts: Counter[bytes], tokenizer: Tokenizer, score: Score) -> list[bytes]:
    """The words worth testing: those that move the odds most on their own, and that the text repeats."""
    words = list(counts)
    if len(words) <= TESTED_WORDS:
        return words
    alone = score([tokenizer.complete(tokenizer.pack(word)) for word in (_HIDDEN, *words)])
    logs = np.log(alone + _LEAST_SCORE)
    logits = logs - logs.mean(axis=1, keepdims=True)
    weights = np.abs(logits[1:] - logits[0]).sum(axis=1) * np.sqrt(list(counts.values()))
    return [words[place] for place in np.argsort(-weights, kind="stable")[:TESTED_WORDS]]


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
