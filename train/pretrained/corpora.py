"""The public data that the pretrained model learns from, without any text of a test split."""

import random
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from runtime.labelled import Examples, ReadOptions, read_labelled
from runtime.tables.reader import read_texts
from runtime.text.tokenizer import Tokenizer
from train.data.split import wording
from train.pretrained.sentences import opinions, sentences
from train.text.rules import standard_rules

_TEST_SPLITS = ("imdb/test", "sst2/dev", "apps/phone-sentences", "tweets/test")
_TWO_LABELS = ReadOptions(labels={"negative": "negative", "positive": "positive"})
_ESCAPE = re.compile(r"\\u([0-9a-f]{4})")  # the tweets have `\u002c` for a comma


@dataclass(frozen=True)
class Corpora:
    reviews: Examples
    edited: Examples  # reviews that were changed just enough to flip their labels
    short: dict[str, Examples]  # by source
    validation: dict[str, Examples]
    unlabelled: list[str]  # reviews
    app_sentences: list[str]
    film_sentences: list[str]

    @classmethod
    def read(cls, folder: Path) -> Self:
        words = partial(wording, Tokenizer(standard_rules()))

        def unseen(texts: Iterable[str]) -> list[str]:
            return [text for text in texts if words(text) not in barred]

        def labelled(name: str) -> Examples:
            rows = read_labelled([folder / f"{name}.csv.gz"], _TWO_LABELS)
            split = Examples(
                [_ESCAPE.sub(lambda m: chr(int(m[1], 16)), text) for text in rows.texts], rows.labels
            )
            return split.subset(i for i, text in enumerate(split.texts) if words(text) not in barred)

        barred = {words(text) for name in _TEST_SPLITS for text in read_texts(folder / f"{name}.csv.gz")}
        # These files are in order of film and of app, so runs of rows are about ones that training lacks.
        imdb, imdb_held = _without_runs(labelled("imdb/train"), 2_000)
        apps, apps_held = _without_runs(labelled("apps/all"), 2_000)
        sst, sst_held = _without_sentences(labelled("sst2/train"), 600)
        barred |= {words(text) for split in (imdb_held, apps_held, sst_held) for text in split.texts}
        unlabelled = unseen(read_texts(folder / "imdb/unlabelled.csv.gz"))
        return cls(
            reviews=imdb,
            edited=labelled("imdb/counterfactual"),
            short={"sst": sst, "apps": apps, "tweets": labelled("tweets/train")},
            validation={"imdb": imdb_held, "sst": sst_held, "apps": apps_held},
            unlabelled=unlabelled,
            app_sentences=unseen(sentences(apps.texts)),
            film_sentences=unseen(opinions([*imdb.texts, *unlabelled])),
        )


def _parted(data: Examples, held: Sequence[bool]) -> tuple[Examples, Examples]:
    places = range(len(data))
    return data.subset(i for i in places if not held[i]), data.subset(i for i in places if held[i])


def _without_runs(data: Examples, count: int, runs: int = 10) -> tuple[Examples, Examples]:
    return _parted(data, [place % (len(data) // runs + 1) < count // runs for place in range(len(data))])


def _without_sentences(phrases: Examples, count: int) -> tuple[Examples, Examples]:
    """SST's rows are sentences and their parts. Hold out whole sentences, and drop their parts."""
    whole = [i for i, text in enumerate(phrases.texts) if text.endswith(".") and text.count(" ") > 8]
    everything = "\n".join(phrases.texts[i] for i in whole)
    whole = [i for i in whole if everything.count(phrases.texts[i]) == 1]
    held = phrases.subset(random.Random(0).sample(whole, count))
    joined = " \n ".join(["", *held.texts, ""])
    return _parted(phrases, [f" {text} " in joined for text in phrases.texts])[0], held
