"""The texts that the teacher labels: real ones, and variants that need not keep their meaning.

A small model learns most from seeing where the teacher's answer turns, and real texts alone are too few.
"""

import random
from collections import defaultdict
from collections.abc import Sequence

from train.pretrained.corpora import Corpora, count_words, sample

_VARIANTS = {"places": 200_000, "products": 30_000, "critics": 50_000}
_WORDS, _FRAMES = 15_000, ("{}", "It was {}.", "It is not {}", "They {} it.")
_SHORT = 22  # words


def make_pool(corpora: Corpora) -> dict[str, list[str]]:
    texts, sentences = corpora.texts, corpora.sentences
    film_sentences = sentences(sample(texts("imdb/train", "imdb/unlabelled"), 20_000))
    real = {
        "social": texts("goemotions/train", "tweets/train", "casual-tweets/train", "vader/tweets"),
        "places": texts("dynasent/unlabelled", "review-sentences/train"),
        "products": sentences(sample(texts("stars/clothing", "apps/all", "stars/restaurants"), 15_000)),
        "critics": texts("sst3/train"),
        "film sentences": sample([text for text in film_sentences if text.count(" ") < _SHORT], 60_000),
    }
    words = count_words(text for part in real.values() for text in part).most_common(_WORDS)
    made = {"words": [frame.format(word) for word, _ in words for frame in _FRAMES]}
    # Variants borrow from every kind of text, and most from sentences about things that people buy.
    donors = [text for part in real.values() for text in sample(part, 15_000)]
    donors += 3 * texts("review-sentences/train")
    made |= {f"varied {name}": _vary(real[name], donors, count) for name, count in _VARIANTS.items()}
    return real | {name: list(filter(corpora.allows, part)) for name, part in made.items()}


def cut_passages(reviews: Sequence[str], count: int) -> list[str]:
    rng, passages = random.Random(0), []
    for review in rng.choices(reviews, k=count):
        words, size = review.split(), rng.randint(40, 125)
        start = rng.randint(0, max(len(words) - size, 0))
        passages.append(" ".join(words[start : start + size]))
    return passages


def _vary(texts: Sequence[str], donors: Sequence[str], count: int) -> list[str]:
    mixer = _Mixer([*texts, *donors])
    changes = (mixer.splice, mixer.splice, mixer.swap, mixer.swap, mixer.swap, mixer.crop)
    originals = mixer.rng.choices(texts, k=count)
    return [" ".join(mixer.rng.choice(changes)(text.split())) or text for text in originals]


class _Mixer:
    """Changes that leave a text nearly fluent, because they follow how other texts go on."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.rng = random.Random(0)
        self._tails: dict[str, list[tuple[list[str], int]]] = defaultdict(list)  # a word to where it stands
        self._fillers: dict[tuple[str, str], list[str]] = defaultdict(list)  # two words to those between
        for words in map(str.split, texts):
            for place, word in enumerate(words):
                self._tails[word].append((words, place))
                self._fillers[_around(words, place)].append(word)

    def splice(self, words: list[str]) -> list[str]:
        """The start of this text, and the end of another from a word that both have."""
        if not words:
            return words
        place = self.rng.randrange(len(words))
        other, start = self.rng.choice(self._tails[words[place]])
        spliced = words[:place] + other[start:]
        return self.swap(spliced) if spliced == words else spliced

    def swap(self, words: list[str]) -> list[str]:
        """Some words replaced by others that were seen between the same neighbours."""
        swapped = words.copy()
        for place in range(len(words)):
            if self.rng.random() < 0.45:
                swapped[place] = self.rng.choice(self._fillers.get(_around(swapped, place)) or [words[place]])
        return self.crop(words) if swapped == words else swapped

    def crop(self, words: list[str]) -> list[str]:
        size = round(len(words) * self.rng.uniform(0.3, 0.8))
        start = self.rng.randint(0, len(words) - size)
        return words[start : start + size]


def _around(words: Sequence[str], place: int) -> tuple[str, str]:
    before = words[place - 1] if place else ""
    after = words[place + 1] if place + 1 < len(words) else ""
    return before, after
