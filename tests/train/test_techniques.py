"""Preprocessing options, word vectors, augmentation and ensembles."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from export.checkpoint import Checkpoint
from runtime import Classifier, SentimentError
from runtime.text.tokenizer import Tokenizer
from tests.train.tiny import endings, saved, trained, written
from train import models
from train.__main__ import main
from train.fitting.loop import Network
from train.options import WORD2VEC, apply_options
from train.text.augment import alter
from train.text.english import NEGATIONS
from train.text.rules import standard_rules
from train.text.wordnet import synonyms

PHRASES = [
    ("I loved it, it is not dull", "positive"),
    ("loving the loves", "positive"),
    ("it was dull and never loved", "negative"),
]


def embedding_of(checkpoint):
    (weights,) = (weights for weights in checkpoint.model.weights if weights.name == "embeddings")
    return weights.numpy()


def test_stop_words_stems_and_links_reach_the_exported_file(exported, tmp_path):
    result = trained("naive-bayes", PHRASES, stop_words=True, stem="english")
    ids = Classifier(exported(saved(result, tmp_path))).tokenizer.ids
    assert ids("It is not the www.example.com/dull one that I loved").tolist() == ids("not loving").tolist()
    assert len(ids("not never loves")) == 3


@pytest.mark.parametrize(
    ("pad", "cut", "short", "long"),
    [("pre", "post", [0, 7], [7, 8]), ("post", "pre", [7, 0], [8, 9])],
)
def test_padding_and_cutting_reach_the_exported_file(exported, tmp_path, pad, cut, short, long):
    result = trained("naive-bayes", PHRASES, length=2, pad=pad, cut=cut)
    classifier = Classifier(exported(saved(result, tmp_path)))
    rows = [np.array(ids, "<i4").tobytes() for ids in ([7], [7, 8, 9])]
    assert classifier.manifest.padding.stack(rows).tolist() == [short, long]
    label = classifier.predict("loving loves never was").label
    assert label == {"post": "positive", "pre": "negative"}[cut]


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("naive-bayes", {"ensemble": 2}, "--ensemble does not apply: naive-bayes is computed from counts"),
        ("bag-of-words", {"embeddings": "word2vec"}, "--embeddings does not apply"),
        ("flatten", {"stem": "english"}, "--stem does not apply.*--words"),
        ("average", {"cut": "pre"}, "--cut does not apply.*--length"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(name, values, message):
    with pytest.raises(SentimentError, match=message):
        apply_options(models.recipe_named(name), values)


@pytest.fixture
def vectors(tmp_path):
    """`adored` and `tedious` are in no training text, and lie beside words that are."""
    lines = ["Loved 9 9 9", "loved 1 0 0", "dull -1 0 0", "adored 1 0 0.1", "tedious -1 0 0.1", "it 0 1 0"]
    (tmp_path / "vectors.txt").write_text("\n".join([*lines, "0123456789 0 0 1"]))
    return tmp_path / "vectors.txt"


def test_frozen_vectors_stay_and_teach_unseen_words(vectors, exported, tmp_path, capsys):
    data = written(tmp_path / "a.jsonl", [("loved it", "positive"), ("it was dull", "negative")])
    frozen = "--embeddings", str(vectors), "--freeze-embeddings", "--epochs", "60"
    main(["--model", "average", "--data", data, "--out", str(tmp_path), *frozen])
    assert "and added 5 words" in capsys.readouterr().out
    classifier = Classifier(exported(tmp_path / "model.keras"))
    predictions = classifier.predict_batch(["adored it", "it was tedious"])
    assert [each.label for each in predictions] == ["positive", "negative"]

    table = embedding_of(Checkpoint.load(tmp_path / "model.keras"))
    loved, dull, was = table[classifier.tokenizer.ids("loved dull was")[1:]]
    assert (loved - dull).tolist()[1:] == [0, 0]
    assert not was.any()


def test_vectors_are_otherwise_narrowed_and_fine_tuned(vectors):
    options = {"embeddings": vectors, "embedding_size": 2}
    tuned, frozen = (
        embedding_of(trained("average", PHRASES, **options, freeze_embeddings=each).checkpoint)
        for each in (False, True)
    )
    assert tuned.shape[1] == 2
    assert 0 < np.abs(tuned - frozen).max() < 0.1


def test_vectors_that_cannot_serve_are_refused(vectors):
    with pytest.raises(SentimentError, match="--embedding-size 4 is more than the vectors' 3"):
        trained("average", PHRASES, embeddings=vectors, embedding_size=4)
    with pytest.raises(SentimentError, match="fewer than two words of the texts"):
        trained("average", [("muy bien", "a"), ("fatal", "b")], embeddings=vectors)


def test_word2vec_puts_words_of_like_company_together():
    rng = random.Random(0)
    topics = {topic: [f"{topic}{n}" for n in range(50)] for topic in ("cat", "car")}
    pairs = [(" ".join(rng.sample(topics[topic], 20)), topic) for topic in [*topics] * 200]
    values = {"embeddings": WORD2VEC, "freeze_embeddings": True, "embedding_size": 8, "epochs": 1}
    checkpoint = trained("average", pairs, **values).checkpoint
    ids = checkpoint.manifest.tokenizer().ids
    cats, cars = (embedding_of(checkpoint)[ids(" ".join(words))[1:]] for words in topics.values())
    assert (cats @ cats.T).min() > 0 > (cats @ cars.T).max()


CHOICES = {"film": ["movie"], "dull": ["tedious"], "the": [], "very": []}


@given(st.lists(st.sampled_from([*CHOICES, "not", "isnt", "name"]), max_size=40), st.integers())
def test_augmentation_leaves_negations_and_what_they_negate(words, seed):
    def negated(words):
        return [words[place : place + 4] for place, word in enumerate(words) if word in NEGATIONS]

    result = alter(words, CHOICES, random.Random(seed))
    assert negated(result) == negated(words)
    assert result.count("name") == words.count("name")
    assert set(result) <= {*words, "movie", "tedious"}


def test_augmentation_replaces_inserts_and_deletes():
    results = {" ".join(alter(["the", "name", "name", "film"], CHOICES, random.Random(n))) for n in range(50)}
    assert results == {
        *("the name name movie", "movie the name name film", "the name name movie film"),
        *("name name film", "the name name"),
    }


def test_no_synonym_is_a_negation_or_an_opposite():
    table = synonyms()
    assert "tedious" in table["boring"]
    assert not NEGATIONS & table.keys()
    opposites = (
        "terrible tremendous, terrible terrific, bad good, awful awesome, hate love, boring interesting"
    )
    for word, opposite in map(str.split, opposites.split(", ")):
        assert opposite not in table.get(word, ())


def test_the_negations_are_spelled_as_the_tokenizer_leaves_them():
    words = Tokenizer(standard_rules()).words("Don't CAN’T won't does n't ain't shan't")
    assert {word.decode() for word in words} <= NEGATIONS


def test_only_the_training_split_is_augmented(reviews, monkeypatch):
    seen, fit = [], Network.fit
    monkeypatch.setattr(
        Network, "fit", lambda self, corpus, *rest: seen.append(corpus) or fit(self, corpus, *rest)
    )
    result = trained("average", endings(reviews[:200]), augment=2)
    (training,), data = seen, result.draft.data
    encode = result.checkpoint.manifest.tokenizer().encode
    originals = [encode(text)[0] for text in data.texts]
    assert training.rows[: len(data)] == originals
    assert training.classes.tolist() == [label == "positive" for label in data.labels] * 3
    assert Counter(row in originals for row in training.rows[len(data) :])[False] > 330


def test_augmenting_another_language_is_refused():
    pairs = [("una película sin gracia, muy aburrida", "a"), ("me encantó, la mejor del año", "b")]
    with pytest.raises(SentimentError, match="--augment changes English words"):
        trained("average", pairs, augment=1, hash_buckets=50)


def test_an_ensemble_is_one_file_that_averages_its_members(reviews, exported, tmp_path):
    result = trained("average", endings(reviews[:500]), ensemble=2, learning_rate=0.02)
    checkpoint, texts = result.checkpoint, result.held_out.texts
    members = [Checkpoint(checkpoint.model.get_layer(f"member_{n}"), checkpoint.manifest) for n in (0, 1)]
    first, second = (member.scores(texts) for member in members)
    assert np.abs(first - second).max() > 0.01
    for format_ in ("tflite", "onnx"):
        predictions = Classifier(exported(saved(result, tmp_path), format_, "none")).predict_batch(texts)
        scores = [list(prediction.scores.values()) for prediction in predictions]
        np.testing.assert_allclose(scores, (first + second) / 2, atol=1e-4)
