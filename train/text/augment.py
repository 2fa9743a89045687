"""More texts from the training texts: altered copies that keep their labels, and parts for teachers."""

import random
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from runtime.errors import SentimentError
from runtime.text.splitter import utf8
from runtime.text.tokenizer import Tokenizer
from train.recipe import Corpus
from train.text.english import NEGATIONS, stop_words
from train.text.wordnet import synonyms

SHARE = 0.1  # of a text's words, that one copy alters
NEGATION_REACH = 3  # the words after a negation that stay as they are, and together
MIN_LISTED = 0.25  # our lists hold 49% of the words of English tweets, and 14% of those of Spanish ones
_WORD = re.compile(r"\s*(?:[!-\u07ff]+|\S)")  # or one character of a script without spaces
_PHRASE_WORDS = 8  # at most, or up to half of a long text


def augment(corpus: Corpus, texts: Sequence[str], tokenizer: Tokenizer, copies: int, seed: int) -> Corpus:
    """The corpus of `texts`, followed by `copies` altered copies of it."""
    if not copies:
        return corpus
    # Only the words of these two lists change.
    choices: dict[str, list[str]] = {word: [] for word in stop_words()}
    for word, others in synonyms().items():
        choices[word] = [other for other in others if tokenizer.knows(utf8(other))]
    _require_english(texts, tokenizer, choices)
    rng, rows = random.Random(seed), list(corpus.rows)
    for _ in range(copies):
        for text in texts:
            words = alter([word.decode() for word in tokenizer.words(text)], choices, rng)
            rows.append(tokenizer.look_up(list(map(utf8, words)))[0])
    return replace(corpus, rows=rows, classes=np.tile(corpus.classes, copies + 1))


def _require_english(texts: Sequence[str], tokenizer: Tokenizer, listed: Container[str]) -> None:
    """In another language, an English-looking word may be a negation, like the Spanish `sin`."""
    sample = texts[:: len(texts) // 1000 + 1]
    english = [word.decode() in listed for text in sample for word in tokenizer.words(text)]
    if sum(english) <= MIN_LISTED * len(english):
        raise SentimentError("--augment changes English words, and these texts have too few: leave it out")


def alter(words: Sequence[str], choices: Mapping[str, Sequence[str]], rng: random.Random) -> list[str]:
    """One of the three changes, to words that `choices` lists with their synonyms."""
    negations = [place for place, word in enumerate(words) if word in NEGATIONS]
    negated = {place + step for place in negations for step in range(NEGATION_REACH + 1)}
    free = [place for place, word in enumerate(words) if word in choices and place not in negated]
    swappable = [place for place in free if choices[words[place]]]
    count = max(round(SHARE * len(words)), 1)
    change = rng.choice(("replace", "insert", "delete")) if swappable else "delete"

    slots = [[word] for word in words]
    if change == "delete":
        for place in rng.sample(free, min(count, len(free), len(words) // 4)):
            slots[place] = []
    else:
        for place in rng.sample(swappable, min(count, len(swappable))):
            synonym = rng.choice(choices[words[place]])
            if change == "replace":
                slots[place] = [synonym]
            else:
                slots[rng.choice(free)].insert(0, synonym)
    return [word for slot in slots for word in slot]


def vary(texts: Sequence[str], seed: int) -> Iterator[str]:
    """Endless parts of texts, parts of two texts joined, and texts with words left out.

    They need not keep their meaning, as a teacher reads each anew.
    """
    rng = random.Random(seed)

    def cut(words: list[str]) -> list[str]:
        size = round(len(words) * rng.uniform(0.3, 0.7))
        start = rng.randint(0, len(words) - size)
        return words[start : start + size]

    while True:
        first, second = (_WORD.findall(text) for text in rng.choices(texts, k=2))
        kinds = cut(first), [*cut(first), " ", *cut(second)], [word for word in first if rng.random() > 0.25]
        yield "".join(rng.choice(kinds)).strip()


def draw_phrases(text: str, count: int, rng: random.Random) -> list[str]:
    """Runs of words, from anywhere in the text."""
    words, phrases = _WORD.findall(text), []
    for _ in range(count):
        size = rng.randint(2, max(_PHRASE_WORDS, len(words) // 2))
        start = rng.randint(0, max(len(words) - size, 0))
        phrases.append("".join(words[start : start + size]).strip())
    return phrases
