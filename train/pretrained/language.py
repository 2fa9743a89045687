"""The test that tells English as it is typed from other languages."""

import random
import string
import unicodedata
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from runtime.modelfile.manifest import PLAINLY_READABLE, Language
from runtime.text.tokenizer import Tokenizer
from train.pretrained.corpora import Corpora, sample
from train.pretrained.grammar import LABELS, Grammar
from train.pretrained.noise import add_typos, roughen

_ENGLISH = (
    *("goemotions/train", "tweets/train", "casual-tweets/train", "review-sentences/train", "sst2/train"),
    *("subtitles/train", "vader/tweets", "vader/news", "plain/bookings", "plain/wikipedia"),
)
_COMPOSED, _GIBBERISH = 150_000, 3_000
_FOREIGN_WEIGHT = 0.5  # below 1, as refusing an English text is the worse mistake
_SCALE = 16  # weights are stored as whole numbers


def fit_language(corpora: Corpora, tokenizer: Tokenizer) -> Language:
    grammar = Grammar(2, dict.fromkeys(LABELS, ("",)))
    rng = grammar.rng
    english = [*corpora.texts(*_ENGLISH), *filter(corpora.allows, grammar.compose(_COMPOSED).texts)]
    english += corpora.sentences(sample(corpora.texts("stars/play-store", "apps/all"), 60_000))
    english += [add_typos(roughen(text, grammar, polar=True), rng) for text in english]
    english += [_crop(text, rng) for text in sample(english, 100_000) if "#" in text]
    foreign = [*corpora.foreign, *map(_strip_accents, corpora.foreign)]
    foreign += [_crop(text, rng) for text in 3 * foreign]
    foreign += ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(6, 14))) for _ in range(_GIBBERISH)]
    foreign = [
        text + " " + grammar.pick("emojis", LABELS[2 * rng.randrange(2)]) * (rng.random() < 0.15)
        for text in foreign
    ]

    own, other = _count_ids(english, tokenizer), _count_ids(foreign, tokenizer)
    is_english = np.repeat([True, False], [own.shape[0], other.shape[0]])
    model = LogisticRegression(
        C=1, solver="liblinear", class_weight={True: 1, False: _FOREIGN_WEIGHT}, random_state=0
    )
    model.fit(sparse.vstack([own, other]), is_english)
    *weights, unknown = np.clip(np.round(_SCALE * model.coef_[0]), -128, 127).astype(int).tolist()
    return Language(weights, unknown, round(_SCALE * model.intercept_[0]))


def _count_ids(texts: Sequence[str], tokenizer: Tokenizer) -> sparse.csr_matrix:
    """A row for each text that would be tested: its count of each id, and last of its unknown words."""
    rows = []
    for packed, known, unknown in map(tokenizer.encode, texts):
        if known < PLAINLY_READABLE * unknown:
            ids = np.frombuffer(packed, "<i4")
            # Unlisted emoji have the unknown id too, and must not count against a text.
            rows.append(np.r_[ids[ids != tokenizer.rules.unknown_id], [tokenizer.id_count] * unknown])
    columns, ends = np.concatenate(rows).astype(np.int32), np.cumsum([0, *map(len, rows)])
    counts = sparse.csr_matrix((np.ones(len(columns)), columns, ends), (len(rows), tokenizer.id_count + 1))
    counts.sum_duplicates()
    return counts


def _crop(text: str, rng: random.Random) -> str:
    words, size = text.split(), rng.randint(2, 6)
    start = rng.randint(0, max(len(words) - size, 0))
    return " ".join(words[start : start + size])


def _strip_accents(text: str) -> str:
    return "".join(each for each in unicodedata.normalize("NFD", text) if not unicodedata.combining(each))
