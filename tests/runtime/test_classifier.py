"""The pretrained file, on every backend here that runs it."""

import dataclasses
import json
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from runtime import Classifier, SentimentError, backends, modelfile
from runtime.classifier import PRETRAINED

CONTENT = PRETRAINED.read_bytes()
WORDS = ["good", "bad", "not", "the", "film", "was", "awful", "superb", "very", "zzzz", "!"]


@pytest.fixture(scope="module", params=backends.installed(CONTENT))
def classifier(request):
    return Classifier(backend=request.param)


def texts(count, longest=70):
    rng = random.Random(count)
    return [" ".join(rng.choices(WORDS, k=rng.randrange(longest))) for _ in range(count)]


def positive(predictions):
    return [prediction.scores["positive"] for prediction in predictions]


def with_manifest(tmp_path, change):
    """A properly sealed copy of the pretrained file, with its manifest changed."""
    members = modelfile.zip_members(CONTENT, PRETRAINED)
    manifest = json.loads(members["manifest.json"])
    change(manifest)
    graph = CONTENT[: CONTENT.rindex(b"PK\x03\x04", 0, CONTENT.index(b"manifest.json", len(CONTENT) // 2))]
    path = tmp_path / "changed.tflite"
    path.write_bytes(modelfile.with_members(graph, members | {"manifest.json": json.dumps(manifest)}))
    return path


def test_predicts(classifier):
    prediction = classifier.predict("A wonderful film, I loved it, qqqzzz!")
    assert prediction.label == "positive"
    assert prediction.confidence == prediction.scores["positive"] > 0.8
    assert sum(prediction.scores.values()) == pytest.approx(1)
    assert prediction.coverage == 6 / 7
    assert classifier.predict("Dull, awful and far too long.").label == "negative"
    with pytest.raises(dataclasses.FrozenInstanceError):
        prediction.label = "negative"


@pytest.mark.parametrize(
    "text",
    ["", " \n", "?!...", "这部电影很好看", "Это был ужасный фильм", "Elokuva oli todella huono ja tylsä"],
)
def test_an_unreadable_text_gets_no_label(classifier, text):
    prediction = classifier.predict(text)
    assert (prediction.label, prediction.confidence) == (None, 0)
    assert classifier.explain(text) == []


def test_min_confidence():
    usual = Classifier().predict("It was okay.")
    strict = Classifier(min_confidence=usual.confidence + 1e-4).predict("It was okay.")
    assert usual.label
    assert strict == dataclasses.replace(usual, label=None)


def test_a_missing_value_is_an_empty_text():
    pandas, classifier = pytest.importorskip("pandas"), Classifier()
    expected = classifier.predict_batch(["good", "", "", ""])
    column = pandas.Series(["good", None, float("nan"), pandas.NA], index=[7, 5, 3, 1])
    for values in (column, column.astype("string"), column.to_numpy(), column.tolist()):
        assert classifier.predict_batch(values) == expected
    for table in (column.to_frame("text"), {"text": ["good"]}):
        with pytest.raises(TypeError, match="one column"):
            classifier.predict_batch(table)


@pytest.mark.parametrize("count", [0, 1, 2, 7, 33, 300])
def test_a_batch_equals_one_text_at_a_time(classifier, count):
    batch = texts(count)
    expected = positive(map(classifier.predict, batch))
    assert positive(classifier.predict_batch(iter(batch))) == pytest.approx(expected, abs=1e-5)


def test_the_end_of_a_long_text_counts(classifier):
    start = "the film was shown on a monday " * 300
    assert classifier.predict(start + "superb wonderful " * 100).label == "positive"
    assert classifier.predict(start + "awful boring " * 100).label == "negative"


def test_threads_give_the_serial_results(classifier):
    batch = texts(200, longest=300)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(classifier.predict, batch)) == list(map(classifier.predict, batch))
    threaded = Classifier(backend=classifier.backend, threads=3)
    expected = positive(classifier.predict_batch(batch))
    assert positive(threaded.predict_batch(batch)) == pytest.approx(expected, abs=1e-6)
    with pytest.raises(SentimentError, match="split it up"):  # and no thread waits for ever for its turn
        threaded.predict_batch([*batch, "a" * 200_001])


def test_a_pickle_needs_no_file(tmp_path):
    path = tmp_path / "alone.tflite"
    path.write_bytes(CONTENT)
    original = Classifier(path, min_confidence=0.6)
    pickled = pickle.dumps(original)
    path.unlink()
    assert pickle.loads(pickled).predict_batch(texts(9)) == original.predict_batch(texts(9))


def test_explain(classifier):
    text = "A good cast in an awful film."
    effects = {item.word: item.effect for item in classifier.explain(text)}
    assert next(iter(effects)) == "awful"
    assert effects["good"] < 0
    whole, without = (classifier.predict(t).scores["negative"] for t in (text, text.replace("awful", "жук")))
    assert effects["awful"] == pytest.approx(whole - without, abs=1e-5)


def test_every_word_of_a_long_text_gets_an_effect(classifier):
    plain = (
        "on monday we took the early train to a small town by the river and walked from the station to our "
    )
    plain += "hotel where two rooms with a desk were booked for three nights in june "
    text = plain * 5 + "the food was awful " + plain * 5 + "awful"
    effects = classifier.explain(text)
    assert sorted(item.word for item in effects) == sorted(set(text.split()))
    assert effects[0].word == "awful"


def test_self_test(classifier, tmp_path):
    classifier.self_test()
    for change in (
        lambda manifest: manifest["rules"].update(normalize=False),
        lambda manifest: manifest["probes"][0]["scores"].reverse(),
    ):
        with pytest.raises(SentimentError, match="self-test failed"):
            Classifier(with_manifest(tmp_path, change), backend=classifier.backend).self_test()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "cut short"),
        (CONTENT[:-1], "cut short"),
        (CONTENT[:100_000], "cut short"),
        (b"text,label\n", "no file that edge-sentiment exported"),
        (CONTENT[:50_000] + bytes(200_000) + CONTENT[250_000:], "checksum is wrong"),
    ],
    ids=["empty", "one byte short", "truncated", "foreign", "zeroed"],
)
def test_a_bad_file_gets_one_error(tmp_path, content, message):
    (tmp_path / "bad.tflite").write_bytes(content)
    with pytest.raises(SentimentError, match=message):
        Classifier(tmp_path / "bad.tflite")


def test_every_flipped_bit_is_noticed(tmp_path):
    rng = random.Random(0)
    for place in [*rng.sample(range(len(CONTENT)), 40), *range(-100, 8, 3)]:
        damaged = bytearray(CONTENT)
        damaged[place] ^= 1 << rng.randrange(8)
        (tmp_path / "bad.tflite").write_bytes(damaged)
        with pytest.raises(SentimentError):
            Classifier(tmp_path / "bad.tflite")


def test_other_mistakes_are_named(tmp_path):
    with pytest.raises(SentimentError, match=r"format version 3 .* upgrade"):
        Classifier(with_manifest(tmp_path, lambda manifest: manifest.update(format=3, novelty=1)))
    with pytest.raises(SentimentError, match="no model file"):
        Classifier(tmp_path / "missing.tflite")
    with pytest.raises(SentimentError, match="choose litert or tflite-runtime or numpy"):
        Classifier(backend="onnxruntime")
    with pytest.raises(SentimentError, match="between 0 and 1"):
        Classifier(min_confidence=80)
    with pytest.raises(TypeError, match="use predict for one"):
        Classifier().predict_batch("one text")


def test_the_runtime_stays_light():
    code = "import sys, runtime; runtime.Classifier().predict('good'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "runtime.classifier" in loaded
    assert not {"tensorflow", "keras", "export", "train", "tqdm", "urllib.request"} & set(loaded)
