"""The classic models, from texts to every kind of file and backend."""

import random

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from export import onnx, pipeline, tflite
from runtime import Classifier, SentimentError
from tests.android.conftest import android_tools, jvm  # noqa: F401
from tests.android.test_java_classifier import ODD_TEXTS, assert_same
from tests.platforms.conftest import ROOT, Machine, agrees, tool  # noqa: F401
from tests.train.tiny import endings, saved, trained, written
from train import models
from train.__main__ import main

# Keras says so of its recurrent layers, which do obey the mask.
pytestmark = pytest.mark.filterwarnings("ignore:.*does not support masking")

QUICK = {"learning_rate": 0.01, "epochs": 3, "words": 2000}
OPTIONS = {
    "naive-bayes": {},
    "frequency-logistic": {},
    "bag-of-words": QUICK,
    "average": QUICK,
    "flatten": {"learning_rate": 0.01, "epochs": 3, "length": 48, "hash_buckets": 3000},
    "rnn": QUICK | {"length": 48},
    "lstm": QUICK | {"length": 48, "pad": "post"},
}
BACKENDS = {"tflite": ("litert", "numpy"), "onnx": ("onnxruntime",)}


def scores_of(classifier, texts):
    return np.array([list(prediction.scores.values()) for prediction in classifier.predict_batch(texts)])


@pytest.fixture(scope="module", params=OPTIONS)
def model(request, reviews, tmp_path_factory):
    """A checkpoint, and its checked files by format and quantization."""
    checkpoint = trained(request.param, endings(reviews[:2500]), **OPTIONS[request.param]).checkpoint
    folder, files = tmp_path_factory.mktemp(request.param), {}
    for format_, convert in (("tflite", tflite.convert), ("onnx", onnx.convert)):
        for quantize in ("none", "int8"):
            files[format_, quantize] = folder / f"{quantize}.{format_}"
            pipeline.export(checkpoint, convert, quantize, files[format_, quantize])
    return checkpoint, files


def test_no_model_is_left_out_here():
    assert {*OPTIONS, "bilstm", "tutorial-bilstm"} == set(models.NAMES)


def test_it_learns_and_every_file_and_backend_agrees(model, reviews):
    checkpoint, files = model
    texts, labels = zip(*endings(reviews[-300:]), strict=True)
    texts = [*texts, "", "zzqx", "the", "not good", reviews[0][0] * 5]
    expected = checkpoint.scores(texts)
    assert np.mean(expected[:300].argmax(1) == (np.array(labels) == "positive")) > 0.6
    for (format_, quantize), path in files.items():
        for backend in BACKENDS[format_]:
            differences = np.abs(scores_of(Classifier(path, backend=backend), texts) - expected)
            if quantize == "none":
                assert differences.max() < 1e-4, (backend, quantize)
            else:
                assert differences.mean() < 0.01, (backend, quantize)


@pytest.mark.full
def test_tflite_runtime_agrees(model, tool, agrees, reviews, tmp_path):  # noqa: F811
    oldest = Machine([tool("pythons/oldest") / "bin/python"], tmp_path, {"PYTHONPATH": str(ROOT)})
    texts = ["", "zzqx", *(text for text, _ in reviews[-20:])]
    agrees(oldest, [model[1]["tflite", "none"], model[1]["tflite", "int8"]], texts, "tflite-runtime", 1e-4)


@pytest.mark.full
def test_the_android_library_agrees(model, jvm, reviews):  # noqa: F811
    assert_same(jvm, model[1]["tflite", "int8"], [*ODD_TEXTS, *(text for text, _ in reviews[-20:])])


@pytest.mark.parametrize("third_class", [False, True])
def test_naive_bayes_is_scikit_learns(reviews, exported, tmp_path, third_class):
    pairs = [(text, "horror" if third_class and "horror" in text else label) for text, label in reviews[:400]]
    run = trained("naive-bayes", pairs)
    classifier = Classifier(exported(saved(run, tmp_path)))
    words = [word.encode() for word in classifier.manifest.vocabulary if word]
    counts = CountVectorizer(analyzer=classifier.tokenizer.words, vocabulary=words).transform
    texts = [text for text, _ in endings(reviews[-200:])]
    theirs = (
        MultinomialNB().fit(counts(run.draft.data.texts), run.draft.data.labels).predict_proba(counts(texts))
    )
    np.testing.assert_allclose(scores_of(classifier, texts), theirs, atol=1e-4)


def test_frequency_logistic_sees_only_the_sums_of_counts():
    """`sunny` and `bright` occur equally often in each class, and `warm` twice as often."""
    pairs = [("sunny warm", "yes"), ("bright warm", "yes"), ("rainy", "no"), ("cold rainy", "no")]
    checkpoint = trained("frequency-logistic", pairs).checkpoint
    texts = ["warm", "sunny bright", "the sunny, sunny https://example.com/rainy", "sunny", "raining cold"]
    warm, both, twice, once, cold = checkpoint.scores(texts)[:, 1]
    assert warm == pytest.approx(both) == pytest.approx(twice)
    assert warm > once > cold


def test_bag_of_words_prunes_and_ignores_repeats():
    fillers, sample = [f"filler{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"], random.Random(0).sample
    frames = [
        sample([*fillers[n % 13 :: 13], *sample(fillers, 8), "the", "not", "{}"], 13) for n in range(20)
    ]
    pairs = [(" ".join(frame).format(word), word) for word in ("fine", "poor") for frame in frames]
    checkpoint = trained("bag-of-words", pairs).checkpoint
    assert set(checkpoint.manifest.vocabulary) == {"", "!", "?", "not", "fine", "poor"}
    assert {"the", "fillera"} <= set(checkpoint.manifest.rules.stop_words)
    once, thrice, other = checkpoint.scores(["fine", "fine fine the fine", "poor"])[:, 0]
    assert once == thrice > other
    with pytest.raises(SentimentError, match="lower --polarity-cutoff"):
        trained("bag-of-words", pairs, polarity_cutoff=10)


def test_flatten_fits_ten_phrases_with_fifty_ids(exported, tmp_path):
    praise = ["Well done!", "Good work", "Great effort", "nice work", "Excellent!"]
    blame = ["Weak", "Poor effort!", "not good", "poor work", "Could have done better."]
    labels = ["good"] * 5 + ["bad"] * 5
    data = written(tmp_path / "a.jsonl", zip(praise + blame, labels, strict=True))
    sizes = "--hash-buckets", "49", "--length", "4", "--embedding-size", "8"
    main(["--model", "flatten", "--data", data, "--out", str(tmp_path), *sizes])
    classifier = Classifier(exported(tmp_path / "model.keras"))
    assert classifier.tokenizer.id_count == 50
    assert [prediction.label for prediction in classifier.predict_batch(praise + blame)] == labels
