"""The Java tokenizer, held to the Python one."""

import os
import random
import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from runtime import Classifier
from runtime.modelfile.manifest import Language, Manifest
from runtime.text.padding import Padding
from runtime.text.rules import Rules, Substitution
from tests.android.texts import longest_texts, typed_texts, unmatched
from train.text.pieces import choose_pieces
from train.text.rules import standard_rules
from train.text.vocabulary import commonest, count_words

pytestmark = pytest.mark.full

FORMAT_1 = Classifier(Path(__file__).parents[1] / "runtime/format-1/windowed.tflite").manifest
# With so many buckets and no vocabulary, equal ids mean equal words.
EVERY_WORD = replace(standard_rules(), hash_buckets=2**30)
PUNCTUATION = sorted(map(ord, '\t\n!"#$%&()*+,-./:;<=>?@[\\]^_`{|}~'))
VOCABULARY = ["", "", "", "good Good fine", "bad", "the", "!", "οδος", "οδοσ", "don't dont", "好", "é", "a"]
VOCABULARY += ["so", "##good ##bad", "##a", "##d", "##ly", "b", "##é", "##𐐨", "s", "##s", "👍 🙂", "fuck"]
OTHER_RULES = {
    "pieces": (standard_rules(), Padding(multiple=4)),
    "pieces beside stop words": (
        replace(standard_rules(), stop_words=["good", "##a"], unknown_id=None),
        Padding(),
    ),
    "format 1": (replace(FORMAT_1.rules, hash_buckets=2**30), Padding()),
    "ASCII symbols, and replacements that look like groups": (
        Rules(
            substitutions=[Substitution("o+", "$0\\1")],
            characters=[(36, 42, "symbol")],
            respellings=[Substitution("[A-Z]", "")],
            pieces=True,
        ),
        Padding(),
    ),
    "none": (Rules(), Padding(multiple=8)),
    "Keras Tokenizer": (
        Rules(lower="unicode", characters=[(c, c, "separate") for c in PUNCTUATION], unknown_id=None),
        Padding(length=6, pad="pre", cut="pre"),
    ),
    "TextVectorization": (
        Rules(lower="ascii", characters=[(c, c, "delete") for c in PUNCTUATION]),
        Padding(length=6, pad="post", cut="pre", id=2),
    ),
    "start id": (replace(standard_rules(), start_id=1, unknown_id=2), Padding(length=6, pad="pre")),
    "bag of words": (
        replace(standard_rules(), stop_words=["the", "?", "é"], hash_buckets=7, distinct=True, start_id=3),
        Padding(multiple=3, pad="pre"),
    ),
    "distinct unknown": (replace(standard_rules(), distinct=True), Padding(length=2)),
    "raw hashing": (Rules(lower="unicode", hash_buckets=2**30), Padding()),
    "characters": (
        Rules(lower="ascii", characters=[(33, 0x10FFFF, "isolate")], hash_buckets=2**30),
        Padding(),
    ),
    "replacing before ASCII lowering": (
        Rules(lower="ascii", replacements=[("GOOD", "BAD"), ("aa", "a"), ("$", "\\")], link_markers=["www."]),
        Padding(),
    ),
}
ODD = [
    *["do n't", "ΟΔΟΣ", "e\u0301", "ＧＯＯＤ", "ﷺ", "good" * 8, "<br />"],
    *"´\0\x1c\xa0\xad\u200b\u200d\u0301\u0307\u0345\ufe0f\ufffdΣΣσςİıßẞǅÉ好กᵃ𐐀\udc00",
]


def manifest_of(rules, vocabulary=(), padding=Padding(), **fields):  # noqa: B008
    return Manifest(labels=["a", "b"], rules=rules, vocabulary=vocabulary, padding=padding, **fields)


def assert_same(jvm, manifest, texts, language="en"):
    tokenizer = manifest.tokenizer()
    answers = jvm.tokenize(manifest, texts, language)
    for text, actual in zip(texts, answers, strict=True):
        packed, known, unknown = tokenizer.encode(text)
        ids, row = np.frombuffer(packed, "<i4"), manifest.padding.stack([packed])[0]
        readable = manifest.readable(packed, known, unknown)
        assert actual == [ids.tolist(), row.tolist(), known, unknown, readable], ascii(text[:300])
    return answers


@pytest.fixture(scope="module")
def shared_characters(jvm):
    """The characters that both this Python and this Java know: Unicode 13, or more with a newer JDK."""
    (codes,) = jvm("defined")
    return [c for c in map(chr, codes) if unicodedata.category(c) not in ("Cn", "Cs", "Co")]


def test_real_texts(jvm, reviews):
    texts = [text for text, _ in reviews[:3000]]
    words = commonest(count_words(texts, manifest_of(standard_rules()).tokenizer()), 5000, 2)
    vocabulary = [*words, *choose_pieces(words, 1000)]
    assert_same(jvm, manifest_of(standard_rules(), vocabulary, Padding(multiple=8)), texts)


@pytest.mark.parametrize("model", ["pretrained", "format 1"])
def test_typed_texts_on_a_shipped_model(jvm, model):
    texts = typed_texts(5000, model)
    assert unmatched(standard_rules().substitutions, texts) == []
    assert_same(jvm, Classifier().manifest if model == "pretrained" else FORMAT_1, texts)


def test_the_language_test_decides_only_where_many_words_are_unknown(jvm):
    weights = random.Random(0).choices(range(-128, 128), k=len(VOCABULARY))
    language = Language(weights, unknown=-weights[1] - 5, bias=10)
    manifest = manifest_of(standard_rules(), VOCABULARY, min_coverage=0.5, language=language)
    edges = ["", "☃", "bad " * 3 + "zz", "bad " * 4 + "zz", "the " * 3 + "zz", "the " * 4 + "zz"]
    answers = assert_same(jvm, manifest, [*edges, *typed_texts(3000, "language")])
    outcomes = {(known < 4 * unknown, readable) for _, _, known, unknown, readable in answers}
    assert len(outcomes) == 4


def test_the_longest_texts_overflow_no_stack_and_take_little_time(jvm):
    """One pattern of quadratic time would take minutes for one of them."""
    before = os.times().children_user
    assert_same(jvm, manifest_of(standard_rules(), VOCABULARY, Padding(length=1)), longest_texts())
    assert os.times().children_user - before < 60


@pytest.mark.parametrize("language", ["en", "tr"])
def test_every_code_point(jvm, shared_characters, language):
    assert len(shared_characters) >= 143_859
    known = set(shared_characters)
    unassigned = [
        c for c in map(chr, range(0x110000)) if c not in known and unicodedata.category(c)[0] == "C"
    ]
    pieces = [f"{c} A{c}b" for c in shared_characters] + unassigned
    texts = [" ".join(pieces[start : start + 500]) for start in range(0, len(pieces), 500)]
    assert_same(jvm, manifest_of(EVERY_WORD, padding=Padding(length=1)), texts, language)


def test_final_sigma_beside_every_character(jvm, shared_characters):
    reclassified = "\u1734\u10fc\uab69\ua7f2\ua7f3\ua7f4\U0001171e\u0295"  # after Unicode 13
    pieces = [f"{c}Σ A{c}Σ AΣ{c}" for c in shared_characters if c not in reclassified]
    texts = [" ".join(pieces[start : start + 500]) for start in range(0, len(pieces), 500)]
    assert_same(jvm, manifest_of(OTHER_RULES["raw hashing"][0], padding=Padding(length=1)), texts)


@pytest.mark.parametrize("name", ["standard", *OTHER_RULES])
def test_random_unicode(jvm, shared_characters, name):
    rules, padding = OTHER_RULES.get(name, (EVERY_WORD, Padding(multiple=8)))
    rng = random.Random(name)
    more = ODD * 2 + rng.sample(shared_characters[:12_000], 50) + rng.sample(shared_characters, 15)
    texts = ["", "\ud800 good\ud800", *typed_texts(3000, name, more)]
    assert_same(jvm, manifest_of(rules, VOCABULARY, padding, min_coverage=0.4), texts, "tr")


def test_long_runs_of_combining_marks(jvm, shared_characters):
    """Without its own sorting, Java takes about 20 s for each of the last texts."""
    rng = random.Random(0)
    marks = [c for c in shared_characters if unicodedata.category(c)[0] == "M"] + ["\uff9e", "\uff9f"]
    texts = ["".join("e" + "".join(rng.choices(marks, k=size)) for size in (31, 32, 2500)) for _ in range(20)]
    texts += [high * 100_000 + low * 100_000 for high, low in ("\u0301\u0316", "\u0345\uff9e")] * 3
    before = os.times().children_user
    assert_same(jvm, manifest_of(Rules(normalize=True, hash_buckets=2**30)), texts)
    assert os.times().children_user - before < 20


def test_words_are_found_where_unicode_is_older(jvm):
    """These letters came with Unicode 14 and 15, which JDK 17 does not know."""
    vocabulary = ["", "", "\U00010597\U00010598", "a\u2c5fb", "\U0001e4d0\U0001e4d1", "\U00031350", "🩷"]
    (answer,) = jvm.tokenize(manifest_of(standard_rules(), vocabulary), [" ".join(vocabulary)])
    assert answer[0] == [2, 3, 4, 5, 6]


def test_words_are_found_where_unicode_is_newer(jvm):
    """A Python older than Unicode 11 and 12.1 would have left these Georgian capitals and ㋿ as they are."""
    manifest = manifest_of(Rules(normalize=True, lower="unicode"), ["", "", "ᲙᲐᲠᲒᲘ", "㋿", "Ა", "ა"])
    (answer,) = jvm.tokenize(manifest, ["ᲙᲐᲠᲒᲘ ㋿ ა"])
    assert answer[0] == [2, 3, 5]


def test_size_limit(jvm):
    texts = ["👍" * 200_000, "Σİ" * 100_000, "a" * 200_001, "ﷺ" * 100_000]
    emoji, sigmas, too_long, too_many = jvm.tokenize(manifest_of(standard_rules()), texts)
    assert (len(emoji[0]), sigmas[0]) == (200_000, [1])
    assert too_long == "a text has 200,001 characters and the limit is 200,000: split it up"
    assert too_many == "a text has 300,001 words and the limit is 200,000: split it up"
