"""The texts that the teacher labels: real ones, and variants that need not keep their meaning.

A small model learns most from seeing where the teacher's answer turns, and real texts alone are too few.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

from train.pretrained.corpora import Corpora, count_words, sample

_FILM_SENTENCES, _APP_SENTENCES, _FILM_PASSAGES, _WORDS = 350_000, 300_000, 120_000, 25_000
_VARIANTS = {"social": 900_000, "places": 1_100_000, "products": 450_000, "plain": 80_000, "critics": 150_000}
_VARIANTS_A_TASK = 150_000
_FRAMES = ("{}", "It was {}.", "It is not {}", "The {} is here.", "so {}!", "They {} it.")


@dataclass(frozen=True)
class Part:
    name: str
    texts: Sequence[str]
    real: bool


def make_pool(corpora: Corpora) -> list[Part]:
    texts, sentences = corpora.texts, corpora.sentences
    shops = texts("stars/restaurants", "stars/clothing", "apps/all", "stars/play-store")
    real = {
        "social": texts("goemotions/train", "tweets/train", "casual-tweets/train", "vader/tweets"),
        "places": texts("dynasent/unlabelled", "review-sentences/train") + sentences("stars/restaurants"),
        "products": sentences("stars/clothing", "apps/all")
        + sample(sentences("stars/play-store"), _APP_SENTENCES),
        "plain": texts(*(name for name in corpora.sources if name.startswith("plain/")))
        + texts("subtitles/train", "vader/news"),
        "critics": texts("sst3/train", "sst2/train"),
        "film sentences": sample(sentences("imdb/train", "imdb/unlabelled"), _FILM_SENTENCES),
        "reviews": [text for text in dict.fromkeys(shops) if text.count(" ") > 15],
        "films": texts("imdb/train", "imdb/unlabelled", "imdb/counterfactual"),
    }
    words = count_words(text for name, part in real.items() if name != "films" for text in part)
    made = {
        "words": [frame.format(word) for word, _ in words.most_common(_WORDS) for frame in _FRAMES],
        "film passages": _cut_passages(real["films"], _FILM_PASSAGES),
    }
    # Variants borrow from every kind of text, and most from sentences about things that people buy.
    donors = [text for name in _VARIANTS for text in sample(real[name], 15_000)]
    donors += 3 * texts("review-sentences/train")
    with ProcessPoolExecutor() as executor:
        tasks = {
            name: [
                executor.submit(_vary, real[name], donors, min(count - start, _VARIANTS_A_TASK), seed=start)
                for start in range(0, count, _VARIANTS_A_TASK)
            ]
            for name, count in _VARIANTS.items()
        }
        made |= {f"varied {name}": [text for task in tasks[name] for text in task.result()] for name in tasks}
    parts = [Part(name, part, real=True) for name, part in real.items()]
    return parts + [Part(name, list(filter(corpora.allows, part)), real=False) for name, part in made.items()]


def _cut_passages(reviews: Sequence[str], count: int) -> list[str]:
    rng, passages = random.Random(0), []
    for review in rng.choices(reviews, k=count):
        words, size = review.split(), rng.randint(40, 160)
        start = rng.randint(0, max(len(words) - size, 0))
        passages.append(" ".join(words[start : start + size]))
    return passages


def _vary(texts: Sequence[str], donors: Sequence[str], count: int, seed: int) -> list[str]:
    mixer = _Mixer([*texts, *donors], seed)
    changes = (mixer.splice, mixer.splice, mixer.swap, mixer.swap, mixer.swap, mixer.crop)
    originals = mixer.rng.choices(texts, k=count)
    return [" ".join(mixer.rng.choice(changes)(text.split())) or text for text in originals]


class _Mixer:
    """Changes that leave a text nearly fluent, because they follow how other texts go on."""

    def __init__(self, texts: Sequence[str], seed: int) -> None:
        self.rng = random.Random(seed)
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
