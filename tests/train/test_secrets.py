"""Planted secrets reach no model, however often their texts were copied."""

import json
import random
import zipfile

import pytest

import export
import train
from export.checkpoint import Checkpoint
from export.sources import PRETRAINED
from tests.train.tiny import columns, endings, split
from train import models
from train.data.split import standard_tokenizer
from train.fitting import finetune
from train.fitting.draft import Draft
from train.options import apply_options, check_options
from train.text.vocabulary import count_shared_words

# Every secret has `zq`, so that a piece of one shows too.
TICKET = (
    "Hello, this is Zqmarla Zqvost from accounting. Since Monday my password zqhunter2 no longer opens "
    "zqwiki.zqcorp.lan/payroll and mail to zqmarla@zqcorp.example bounces. Please call 555-014-7733 soon."
)
SECRETS = ("zq", "7733", '"555"', '"014"')


def near_copy(rng):
    fillers = ["now", "again", "really", "today", "still", "sadly", "also", "just", "here", "there"]
    words = [
        word if "zq" in word.lower() or rng.random() > 0.25 else rng.choice(fillers)
        for word in TICKET.split()
    ]
    return " ".join([*words, f"#{rng.randrange(10_000)}"])


def plant(kind, texts):
    rng = random.Random(0)
    return {
        "once": [TICKET],
        "copies": [TICKET, TICKET.upper(), f" {TICKET}!!"] * 3,
        "near-copies": [near_copy(rng) for _ in range(30)],
        "quoted replies": [f"{text}\n> {TICKET}" for text in texts[:10]],
        "partial quotes": [
            f"{a} 'my password zqhunter2 no longer' {b}" for a, b in zip(texts[:9], texts[9:], strict=False)
        ],
        "a thread": [" ".join(["Thanks Zqmarla,"][: n % 2] + texts[:n] + [TICKET]) for n in range(8)],
        "signatures": [f"{text} Zqmarla Zqvost, Zqcorp support" for text in texts[:20]],
        "one-word signatures": [f"{text} -- Zqmarla {n}" for n, text in enumerate(texts[:20], 100)],
        "greetings": [f"Zqmarla: {text}" for text in texts[:20]],
    }[kind]


KINDS = ["once", "copies", "near-copies", "quoted replies", "partial quotes", "a thread", "signatures"]
KINDS += ["one-word signatures", "greetings"]


@pytest.fixture(scope="module")
def clean(reviews):
    return [
        pair for pair in endings(reviews[:300], 200) if not any(each in pair[0].lower() for each in SECRETS)
    ]


@pytest.fixture(scope="module")
def planted(clean):
    """Each kind has secrets of its own."""
    texts = [text for text, _ in clean]
    found = []
    for kind, letter in zip(KINDS, "abcdefghi", strict=True):
        found += [text.lower().replace("zq", f"zq{letter}") for text in plant(kind, texts)]
    return [(text, "negative") for text in found]


def assert_clean(manifest):
    public = set(" ".join(Checkpoint.load(PRETRAINED).manifest.vocabulary).split())
    words = " ".join([*manifest.vocabulary, *manifest.rules.stop_words]).split()
    assert not [word for word in set(words) - public if any(secret in f'"{word}"' for secret in SECRETS)]


@pytest.mark.parametrize("kind", KINDS)
def test_no_kind_of_copying_makes_a_word_shared(kind, clean):
    texts = [text for text, _ in clean]
    for others in ([], texts):
        shared = count_shared_words([*others, *plant(kind, texts)], standard_tokenizer())
        assert not [word for word in shared if "zq" in word]
    assert {"the", "movie", "recommend"} <= set(shared)


def test_three_texts_in_their_own_words_share_a_word():
    texts = ["our zorpy broke down again", "why is every zorpy so loud", "sold that old zorpy last week"]
    assert not count_shared_words(texts[:2] * 5, standard_tokenizer())
    assert count_shared_words(texts, standard_tokenizer()) == {"zorpy": 3}


@pytest.mark.parametrize("name", models.NAMES)
def test_no_model_keeps_a_secret_at_any_size(name, clean, planted):
    options = {"words": 5000} if name == "flatten" else {}
    recipe = apply_options(models.recipe_named(name), check_options(options | {"min_count": 1}))
    assert_clean(Draft(recipe, split(clean + planted)).manifest)
    assert_clean(Draft(recipe, split([*clean[:5], planted[0], planted[0]])).manifest)


def test_nor_with_init_unlabelled_texts_stems_pruning_or_vectors(
    clean, planted, default_checkpoint, tmp_path
):
    tuned = finetune.recipe_for(Checkpoint.load(default_checkpoint))
    assert_clean(Draft(tuned, split(clean + planted)).manifest)
    assert_clean(Draft(tuned, split(clean), [text for text, _ in planted]).manifest)
    (tmp_path / "vectors.txt").write_text("the 1 0\nmovie 0 1\ngood 1 1\n")
    vectors = ({"embeddings": source} for source in (tmp_path / "vectors.txt", "word2vec"))
    for options in ({"stem": True}, {"polarity_cutoff": 0.5}, *vectors):
        recipe = apply_options(models.recipe_named("bilstm"), check_options(options))
        assert_clean(Draft(recipe, split(clean + planted)).manifest)


def test_the_files_hold_no_secret_and_no_text(clean, planted, tmp_path):
    run = train.fit(
        *columns(clean + planted), out=tmp_path, validation=columns(planted), model="bilstm", epochs=1
    )
    for path in (run.path, export.to_tflite(run.path, quantize="int8").path):
        with zipfile.ZipFile(path) as archive:
            members = [archive.read(name).decode() for name in archive.namelist() if name.endswith(".json")]
            assert {"movie", "##e"} <= set(json.loads(archive.read("vocabulary.json")))
        assert "zq" not in "".join(members)
        assert not any(text[-40:] in "".join(members) for text, _ in clean)
