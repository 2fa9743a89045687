"""Which words get an id."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import snowballstemmer

from runtime.text.tokenizer import Tokenizer
from train.text.english import NEGATIONS
from train.text.rules import MARKS

RESERVED = ("", "")  # id 0 pads and id 1 stands for unknown words: neither has a spelling

# Models get shared. Phone, card and account numbers come in groups of three digits or more, and what is
# longer than any word is a key or a text without its spaces. The rules have removed addresses and URLs.
_MAX_DIGITS = 2
_MAX_LETTERS = 24

_MAX_SPELLINGS = 8


def is_shareable(word: str) -> bool:
    return len(word) <= _MAX_LETTERS and sum(map(str.isdigit, word)) <= _MAX_DIGITS


def count_words(texts: Iterable[str], tokenizer: Tokenizer) -> Counter[str]:
    """In how many of the texts each word occurs, for the words that may enter a vocabulary."""
    counts: Counter[bytes] = Counter()
    for text in texts:
        counts.update(set(tokenizer.words(text)))
    spelled = ((word.decode("utf-8", "surrogatepass"), count) for word, count in counts.items())
    dropped = set(tokenizer.rules.stop_words)
    return Counter({word: count for word, count in spelled if is_shareable(word) and word not in dropped})


def commonest(counts: Counter[str], size: int, min_count: int, stem: str = "") -> Sequence[str]:
    """A vocabulary of at most `size` ids. Ties are alphabetical, so that its order spells out no text."""
    ranked = sorted(counts, key=lambda word: (-counts[word], word))
    words = [word for word in ranked if counts[word] >= min_count and word not in MARKS]
    return [*RESERVED, *MARKS, *(_by_stem(words, counts, stem) if stem else words)][:size]


def _by_stem(words: Sequence[str], counts: Counter[str], language: str) -> list[str]:
    """One entry for each stem, of its commonest spellings, so that a device needs no stemmer."""
    stemmer, groups = snowballstemmer.stemmer(language), defaultdict(list)
    for word in words:
        groups[word in NEGATIONS and word, stemmer.stemWord(word)].append(word)
    ranked = sorted(groups.values(), key=lambda group: -sum(counts[word] for word in group))
    return [" ".join(group[:_MAX_SPELLINGS]) for group in ranked]
