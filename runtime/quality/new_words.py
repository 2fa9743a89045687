"""The commonest words that a model does not know, from a stream of any length."""

from collections import Counter
from collections.abc import Iterable
from heapq import nlargest

from runtime.text.tokenizer import Tokenizer

KEPT_WORDS = 50_000
MAX_WORD_BYTES = 100


class NewWords:
    """A Misra-Gries summary. Counts are exact up to `KEPT_WORDS` distinct words, and a little low beyond."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._counts: Counter[bytes] = Counter()

    def count(self, texts: Iterable[str]) -> None:
        seen: Counter[bytes] = Counter()
        for text in texts:
            seen.update(set(self._tokenizer.words(text)))
        for word, count in seen.items():
            if len(word) <= MAX_WORD_BYTES and self._tokenizer.look_up([word])[1]:
                self._counts[word] += count
        if len(self._counts) > KEPT_WORDS:
            # Taking as much from every word, rather than dropping the rarest, lets a late word catch up.
            cut = nlargest(KEPT_WORDS + 1, self._counts.values())[-1]
            self._counts = Counter({word: n - cut for word, n in self._counts.items() if n > cut})

    def commonest(self, size: int) -> dict[str, int]:
        """A word of one text alone is left out: it is a slip of the finger, or private."""
        ranked = sorted((-count, word) for word, count in self._counts.items() if count > 1)
        return {word.decode("utf-8", "surrogatepass"): -count for count, word in ranked[:size]}
