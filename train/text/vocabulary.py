"""Which words get an id. Models get shared, so a word that only one writer or one message has gets none."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import snowballstemmer

from runtime.text.tokenizer import CONTINUES, Tokenizer
from train.text.english import NEGATIONS
from train.text.rules import MARKS

RESERVED = ("", "")  # id 0 pads and id 1 stands for unknown words: neither has a spelling

# Phone, card and account numbers come in groups of three digits or more, and what is longer than any word is
# a key or a text without its spaces. The rules have removed addresses and URLs.
_MAX_DIGITS = 2
_MAX_LETTERS = 24
MIN_WITNESSES = 3  # texts that have a word, and owe it to none of the others
_NEAR_COPY = 0.5  # of the shorter text's words, that the longer one has too

_MAX_SPELLINGS = 8


@dataclass(frozen=True, slots=True)
class _Witness:
    """A text that has some word."""

    words: tuple[bytes, ...]  # all its distinct words
    phrases: tuple[int, ...]  # the hash of each run of three words that holds this word


def is_shareable(word: str) -> bool:
    return len(word) <= _MAX_LETTERS and sum(map(str.isdigit, word)) <= _MAX_DIGITS


def count_words(texts: Iterable[str], tokenizer: Tokenizer) -> Counter[str]:
    """In how many of the texts each word occurs, but for stop words and those that look like a secret."""
    counts: Counter[bytes] = Counter()
    for text in texts:
        counts.update(set(tokenizer.words(text)))
    spelled = ((word.decode("utf-8", "surrogatepass"), count) for word, count in counts.items())
    dropped = set(tokenizer.rules.stop_words)
    return Counter({word: count for word, count in spelled if is_shareable(word) and word not in dropped})


def count_shared_words(texts: Sequence[str], tokenizer: Tokenizer) -> Counter[str]:
    """`count_words`, for the words that may enter a model: those that several independent texts have.

    Two texts are one witness to a word if one is a near-copy of the other, or if both have the word in the
    same phrase, as quotes, templates and signatures do. A text's start and end count as words of a phrase.
    """
    counts = count_words(texts, tokenizer)
    candidates = {
        word.encode("utf-8", "surrogatepass"): word for word in counts if counts[word] >= MIN_WITNESSES
    }
    pending: dict[bytes, list[_Witness]] = {word: [] for word in candidates}
    interned: dict[bytes, bytes] = {}  # one string a word, not one a witness
    for text in texts:
        words = tokenizer.words(text)
        if pending.keys().isdisjoint(words):
            continue
        # A ticket's own number must not make a copy look new.
        words = [interned.setdefault(word, word) for word in words if word in pending or not word.isdigit()]
        distinct, padded = set(words), [b"", b"", *words, b"", b""]
        phrases: dict[bytes, set[int]] = defaultdict(set)
        for place, word in enumerate(words):
            if word in pending:
                phrases[word].update(
                    hash(tuple(padded[start : start + 3])) for start in range(place, place + 3)
                )
        kept = tuple(distinct)
        for word, own in phrases.items():
            if all(_is_independent(other, distinct, own) for other in pending[word]):
                pending[word].append(_Witness(kept, tuple(own)))
                if len(pending[word]) == MIN_WITNESSES:
                    del pending[word]
    return Counter({word: counts[word] for packed, word in candidates.items() if packed not in pending})


def _is_independent(other: _Witness, words: set[bytes], phrases: set[int]) -> bool:
    if not phrases.isdisjoint(other.phrases):
        return False
    # The word itself is in both.
    return len(words.intersection(other.words)) - 1 <= _NEAR_COPY * (min(len(words), len(other.words)) - 1)


def rank_words(counts: Counter[str], min_count: int) -> list[str]:
    """The commonest first. Ties are alphabetical, so that their order spells out no text."""
    ranked = sorted(counts, key=lambda word: (-counts[word], word))
    return [word for word in ranked if counts[word] >= min_count and word not in MARKS]


def commonest(
    counts: Counter[str], size: int, min_count: int, stem: str = "", more: Sequence[str] = ()
) -> list[str]:
    """A vocabulary of at most `size` ids. `more` words follow the counted ones."""
    words = rank_words(counts, min_count) + [
        word for word in more if word not in counts and word not in MARKS
    ]
    return [*RESERVED, *MARKS, *(_group_by_stem(words, counts, stem) if stem else words)][:size]


def count_whole_words(vocabulary: Sequence[str]) -> int:
    """How many entries come before the pieces, which end a vocabulary."""
    return next((id_ for id_, entry in enumerate(vocabulary) if entry.startswith(CONTINUES)), len(vocabulary))


def _group_by_stem(words: Sequence[str], counts: Counter[str], language: str) -> list[str]:
    """One entry for each stem, of its commonest spellings, so that a device needs no stemmer."""
    stemmer, groups = snowballstemmer.stemmer(language), defaultdict(list)
    for word in words:
        groups[word in NEGATIONS and word, stemmer.stemWord(word)].append(word)
    ranked = sorted(groups.values(), key=lambda group: -sum(counts[word] for word in group))
    return [" ".join(group[:_MAX_SPELLINGS]) for group in ranked]
