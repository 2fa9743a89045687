"""What a set of texts looks like to a model. Training stores it, and `runtime.drift` compares with it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from heapq import nlargest
from math import sqrt

from runtime.classifier import Prediction
from runtime.modelfile.manifest import Moments, Profile
from runtime.text.tokenizer import Tokenizer

KEPT_WORDS = 50_000
MAX_WORD_BYTES = 100


def profile(predictions: Iterable[Prediction], labels: Sequence[str]) -> Profile:
    """In constant memory. Each figure is a mean over texts, so that a long text weighs as a short one."""
    unknown, confidence = _Sums(), _Sums()
    counts: Counter[str | None] = Counter()
    for each in predictions:
        unknown.add(1 - each.coverage)
        confidence.add(each.confidence)
        # The label before any `min_confidence`, which training does not know of.
        counts[max(each.scores, key=each.scores.__getitem__) if each.confidence else None] += 1
    texts = counts.total()
    shares = {label: round(counts[label] / max(texts, 1), 5) for label in labels}
    return Profile(
        texts=texts, unknown=unknown.moments(texts), confidence=confidence.moments(texts), labels=shares
    )


class _Sums:
    def __init__(self) -> None:
        self._sum = self._squares = 0.0

    def add(self, value: float) -> None:
        self._sum += value
        self._squares += value * value

    def moments(self, count: int) -> Moments:
        mean, square = self._sum / max(count, 1), self._squares / max(count, 1)
        return Moments(mean=round(mean, 5), deviation=round(sqrt(max(square - mean * mean, 0)), 5))


class NewWords:
    """The commonest words that a model does not know, from a stream of any length.

    A Misra-Gries summary: counts are exact up to `KEPT_WORDS` distinct words, and a little low beyond.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._counts: Counter[bytes] = Counter()

    def count(self, texts: Iterable[str]) -> None:
        seen: Counter[bytes] = Counter()
        for text in texts:
            seen.update(set(self._tokenizer.words(text)))
        for word, count in seen.items():
            if len(word) <= MAX_WORD_BYTES and not self._tokenizer.knows(word):
                self._counts[word] += count
        if len(self._counts) > KEPT_WORDS:
            # Taking as much from every word, rather than dropping the rarest, lets a late word catch up.
            cut = nlargest(KEPT_WORDS + 1, self._counts.values())[-1]
            self._counts = Counter({word: n - cut for word, n in self._counts.items() if n > cut})

    def commonest(self, size: int) -> dict[str, int]:
        """A word of one text alone is left out: it is a slip of the finger, or private."""
        ranked = sorted((-count, word) for word, count in self._counts.items() if count > 1)
        return {word.decode("utf-8", "surrogatepass"): -count for count, word in ranked[:size]}
