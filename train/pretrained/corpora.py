"""The public data that the pretrained model learns from, without any text of a test or validation split."""

import csv
import gzip
import random
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from runtime.errors import SentimentError
from runtime.labelled import Examples
from runtime.tables.reader import read_texts
from train.pretrained.grammar import LABELS, NEGATIVE, NEUTRAL, POSITIVE

TEST_SPLITS = (
    *(
        "dynasent/round1-test",
        "dynasent/round2-test",
        "tweets/test",
        "goemotions/test",
        "vader/products-test",
    ),
    *("imdb/test", "sst2/dev", "apps/phone-sentences", "emotion/train", "emotion/test"),
)
EVERYDAY_VALIDATION = ("goemotions", "casual-tweets", "review-sentences")

_LABELLED = (
    *("goemotions/train", "casual-tweets/train", "review-sentences/train", "tweets/train", "sst3/train"),
    *("vader/tweets", "vader/news", "subtitles/train", "sst2/train", "apps/all", "imdb/train"),
    *("imdb/counterfactual", "stars/play-store", "stars/restaurants", "stars/clothing"),
    *("plain/assistant", "plain/wikipedia", "plain/bookings"),
)
_UNLABELLED = ("dynasent/unlabelled", "plain/banking", "imdb/unlabelled")
_HELD_OUT = {"tweets/train": 3_000, "imdb/train": 2_000, "vader/news": 1_000, "apps/all": 1_500}
_STARS = {"1": NEGATIVE, "2": NEGATIVE, "3": "", "4": POSITIVE, "5": POSITIVE}  # three stars mean mixed
_ESCAPE = re.compile(r"\\u([0-9a-f]{4})")  # the tweets have `\u002c` for a comma
_SPLIT_OFF = re.compile(r" (?=n't|'(?:s|m|d|ll|re|ve)\b|[.,!?;:](?: |$))")  # as SST and others are stored
_NO_WORDING = re.compile(r"<br />|@\w+|[\s!-/:-@\[-`{-~’\ufe0f]")
_WORD = re.compile(r"[^\W\d_]+")
_SENTENCE_END = re.compile(r"(?:<br />|\n)+|(?<=[.!?])\s+|(?<=[a-z][.!?])(?=[A-Z][a-z ])")
_MAX_SENTENCE_WORDS = 40


@dataclass(frozen=True)
class Scored:
    texts: Sequence[str]
    scores: np.ndarray  # [texts, labels] probabilities


@dataclass(frozen=True)
class Corpora:
    sources: dict[str, Examples]  # a text without a label has ""
    validation: dict[str, Examples]
    given: dict[str, Scored]  # sentences that larger models have labelled, by model
    foreign: list[str]
    lexicon: frozenset[str]  # words that carry sentiment
    barred: frozenset[str]  # the wordings of the texts that nothing may learn from

    def texts(self, *names: str) -> list[str]:
        return [text for name in names for text in self.sources[name].texts]

    def allows(self, text: str) -> bool:
        return _wording(text) not in self.barred

    def sentences(self, texts: Iterable[str]) -> list[str]:
        """Each sentence of these texts once."""
        parts = (part.strip() for text in texts for part in _SENTENCE_END.split(text))
        short = dict.fromkeys(part for part in parts if part and part.count(" ") < _MAX_SENTENCE_WORDS)
        return list(filter(self.allows, short))


def read_corpora(folder: Path, never: Sequence[Path] = ()) -> Corpora:
    """`never` names more files of texts to keep out."""
    sources = {name: read_set(folder, name) for name in (*_LABELLED, *_UNLABELLED)}
    validation = {name: read_set(folder, f"{name}/validation") for name in EVERYDAY_VALIDATION}
    for name, count in _HELD_OUT.items():
        validation[name.removesuffix("/train")] = _take_runs(sources[name], count)
    kept_out = [*(read_set(folder, name) for name in TEST_SPLITS), *validation.values()]
    barred = {_wording(text) for examples in kept_out for text in examples.texts}
    barred |= {_wording(text) for path in never for text in read_texts(path)}
    for name, source in sources.items():
        sources[name] = source.subset(
            i for i, text in enumerate(source.texts) if _wording(text) not in barred
        )

    foreign = list(read_set(folder, "foreign/train").texts)
    sources["stars/play-store"], foreign_reviews = _part_by_language(sources, foreign)
    lexicon = frozenset(read_set(folder, "lexicons/vader").texts)
    given = {"roberta": list[dict[str, str]](), "minilm": []}
    for row in _read_rows(folder, "model-labelled/sentences"):
        if _wording(row["text"]) not in barred:
            given["roberta" if "roberta" in row["teacher"].lower() else "minilm"].append(row)
    scored = {name: _as_scored(rows) for name, rows in given.items()}
    return Corpora(sources, validation, scored, foreign + foreign_reviews, lexicon, frozenset(barred))


def _read_rows(folder: Path, name: str) -> list[dict[str, str]]:
    path = folder / f"{name}.csv.gz"
    if not path.is_file():
        raise SentimentError(f"there is no file {path}: docs/reference/pretrained.md lists what --data holds")
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _as_scored(rows: Sequence[dict[str, str]]) -> Scored:
    scores = np.array([[row[label] for label in LABELS] for row in rows], np.float32)
    return Scored([row["text"] for row in rows], scores)


def one_hot(labels: Sequence[str], doubt: float = 0.0) -> np.ndarray:
    """Each other label gets the probability `doubt`."""
    rows = np.eye(len(LABELS), dtype=np.float32)[[LABELS.index(label) for label in labels]]
    return rows * (1 - len(LABELS) * doubt) + doubt


def read_set(folder: Path, name: str) -> Examples:
    rows = _read_rows(folder, name)
    unlabelled = NEUTRAL if name.startswith("plain/") else ""
    labels = [_STARS[row["stars"]] if "stars" in row else row.get("label", unlabelled) for row in rows]
    texts = [_ESCAPE.sub(lambda code: chr(int(code[1], 16)), row["text"]) for row in rows]
    return Examples([_SPLIT_OFF.sub("", text) for text in texts], labels)


def sample(items: Sequence[str], count: int) -> list[str]:
    return random.Random(0).sample(items, min(count, len(items)))


def _wording(text: str) -> str:
    """Equal for texts that differ only in case, spacing, punctuation and handles."""
    return _NO_WORDING.sub("", text.lower()) or text


def _take_runs(source: Examples, count: int, runs: int = 20) -> Examples:
    """The files are in order of film, app or topic, so runs of rows are about ones that training lacks."""
    period = len(source) // runs + 1
    return source.subset(place for place in range(len(source)) if place % period < count // runs)


def _part_by_language(sources: dict[str, Examples], foreign: Sequence[str]) -> tuple[Examples, list[str]]:
    """The Play Store's reviews that are plainly English, and those that plainly are not."""
    english = count_words(
        text
        for name in ("apps/all", "goemotions/train", "casual-tweets/train")
        for text in sources[name].texts
    )
    abroad = count_words(foreign)
    usual = {word for word, count in english.items() if count >= 3 and count > abroad[word] / 4}
    reviews, kept, others = sources["stars/play-store"], [], []
    for place, text in enumerate(reviews.texts):
        words = _WORD.findall(text.lower())
        known = sum(word in usual for word in words)
        if known >= 0.7 * len(words):
            kept.append(place)
        elif len(words) >= 4 and known <= 0.3 * len(words):
            others.append(text)
    return reviews.subset(kept), others


def count_words(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in _WORD.findall(text.lower()))
