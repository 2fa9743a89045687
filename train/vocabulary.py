"""Which words get an id."""

from collections import Counter
from collections.abc import Iterable, Sequence

from runtime.tokenizer import Tokenizer
from train.text_rules import MARKS

RESERVED = ("", "")  # id 0 pads and id 1 stands for unknown words: neither has a spelling

# Models get shared. Phone, card and account numbers come in groups of three digits or more, and what is
# longer than any word is a key or a text without its spaces. The rules have removed addresses and URLs.
_MAX_DIGITS = 2
_MAX_LETTERS = 24


def is_shareable(word: str) -> bool:
    return len(word) <= _MAX_LETTERS and sum(map(str.isdigit, word)) <= _MAX_DIGITS


def count_words(texts: Iterable[str], tokenizer: Tokenizer) -> Counter[str]:
    """In how many of the texts each word occurs, for the words that may enter a vocabulary."""
    counts: Counter[bytes] = Counter()
    for text in texts:
        counts.update(set(tokenizer.words(text)))
    spelled = ((word.decode("utf-8", "surrogatepass"), count) for word, count in counts.items())
    return Counter({word: count for word, count in spelled if is_shareable(word)})


def commonest(counts: Counter[str], size: int, min_count: int) -> Sequence[str]:
    """A vocabulary of at most `size` ids. Ties are alphabetical, so that its order spells out no text."""
    ranked = sorted(counts, key=lambda word: (-counts[word], word))
    words = [word for word in ranked if counts[word] >= min_count and word not in MARKS]
    return [*RESERVED, *MARKS, *words][:size]
