"""The Java classifier on LiteRT's real kernels, held to the Python one."""

import json
import random
import zipfile
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest

from export import tflite
from runtime import Classifier, modelfile
from runtime.classifier import PRETRAINED
from runtime.labelled import Examples
from runtime.modelfile.manifest import FORMAT_VERSION
from tests.android.texts import typed_texts
from tests.export.foreign.models import MODELS, SAVED, adopted, answers_of
from train import models, run

pytestmark = pytest.mark.full

ODD_TEXTS = [
    "",
    " !?",
    "这部电影很好看",
    "good zzqx",
    "good zzqx qqzx xxqz",
    "\0\x85\udc00 👍",
    "bad " * 20_000,
]


def assert_same(jvm, path, texts, threads=1, min_confidence=0.0, only=()):
    classifier = Classifier(path, min_confidence=min_confidence, only=only or None)
    *answers, closed = jvm("classify", path, threads, min_confidence, *only, lines=texts)
    for text, actual in zip(texts, answers, strict=True):
        expected = asdict(classifier.predict(text))
        assert actual["scores"] == pytest.approx(expected["scores"], abs=1e-4), text
        assert actual | {"scores": 0} == pytest.approx(expected | {"scores": 0}, abs=1e-4), text
    assert closed == "this classifier is closed: load the model again"
    return answers


@pytest.mark.parametrize("quantize", ["none", "float16", "int8"])
@pytest.mark.parametrize("model", ["default", "tutorial", "three_class"])
def test_answers_equal_pythons(jvm, exported, reviews, request, model, quantize):
    path = exported(request.getfixturevalue(f"{model}_checkpoint"), "tflite", quantize)
    words = reviews[0][0].split()
    every_length = [" ".join(words[:size]) for size in range(35)]
    assert_same(jvm, path, [*ODD_TEXTS, *every_length, *(text for text, _ in reviews[-100:])])
    assert jvm("load", path) == [list(Classifier(path).labels)] * 3


@pytest.mark.parametrize("name", [name for name in models.NAMES if "bilstm" not in name])
def test_each_classic_model(jvm, exported, reviews, name, tmp_path):
    """Between them they hash words, drop stop words and repeats, and give one id to several spellings."""
    recipe = models.recipe_named(name)
    recipe = replace(recipe, epochs=min(recipe.epochs, 1), min_steps=0)
    run.train(recipe, Examples(*zip(*reviews[:300], strict=True))).checkpoint.save(tmp_path / "model.keras")
    texts = [*ODD_TEXTS, *(text for text, _ in reviews[-50:])]
    answers = assert_same(jvm, exported(tmp_path / "model.keras"), texts)
    assert np.ptp([answer["scores"]["positive"] for answer in answers]) > 0.001


@pytest.mark.filterwarnings("ignore:.*does not support masking")
@pytest.mark.parametrize("name", MODELS)
def test_an_imported_model_gives_its_sources_ids_and_scores(jvm, name, tmp_path):
    source, path = answers_of(name), tmp_path / "model.tflite"
    labels = "xyz"[: len(source["scores"][0])]
    path.write_bytes(tflite.convert(adopted(SAVED / name, labels, **source["options"]), "none"))
    answers = assert_same(jvm, path, [*source["texts"], *ODD_TEXTS])[: len(source["texts"])]
    scores = [[answer["scores"][label] for label in labels] for answer in answers]
    np.testing.assert_allclose(scores, source["scores"], rtol=0, atol=1e-5)
    rows = [row for _, row, *_ in jvm.tokenize(Classifier(path).manifest, source["texts"])]
    assert rows == source["ids"]


def test_abstains(jvm, exported, default_checkpoint, reviews):
    texts = ["", "这部电影很好看", *(text for text, _ in reviews[-100:])]
    answers = assert_same(jvm, exported(default_checkpoint), texts, min_confidence=0.8)
    assert [(answer["label"], answer["confidence"]) for answer in answers[:2]] == [(None, 0), (None, 0)]
    assert {answer["label"] for answer in answers[2:]} == {None, "negative", "positive"}


@pytest.mark.parametrize("name", ["1/windowed", "1/windowed.int8", "1/looped.int8", "2/pieces.int8"])
def test_the_frozen_files_of_each_format(jvm, reviews, name):
    path = Path(__file__).parents[1] / f"runtime/format-{name}.tflite"
    assert_same(jvm, path, [*ODD_TEXTS, *typed_texts(100, name), *(text for text, _ in reviews[:30])])


def test_only_chooses_among_some_labels(jvm, exported, three_class_checkpoint, reviews):
    path, texts = exported(three_class_checkpoint), [*ODD_TEXTS, *(text[:400] for text, _ in reviews[:100])]
    for answer in assert_same(jvm, path, texts, min_confidence=0.55, only=["POSITIVE", "horror"]):
        assert answer["scores"].keys() == {"horror", "positive"}
        assert sum(answer["scores"].values()) == pytest.approx(1)
    for wrong in (["positive"], ["positive", "Positive"], ["positive", "negative", "neutral"]):
        with pytest.raises(RuntimeError, match="IllegalArgumentException: only takes two or more of the"):
            jvm("classify", path, 1, 0, *wrong)


def test_typed_texts_and_every_width_on_the_pretrained_model(jvm, reviews):
    words = " ".join(text for text, _ in reviews[:5]).split()
    every_length = [" ".join(words[:size]) for size in random.Random(0).sample(range(300), 300)]
    assert_same(jvm, PRETRAINED, [*ODD_TEXTS, *typed_texts(1000, "pretrained"), *every_length])


def test_eight_threads_on_the_pretrained_model(jvm, reviews):
    texts = [text for text, _ in reviews[:1000]]
    assert (
        assert_same(jvm, PRETRAINED, texts, threads=8) == jvm("classify", PRETRAINED, 1, 0, lines=texts)[:-1]
    )


def test_bad_files_are_refused(jvm, tmp_path):
    content = PRETRAINED.read_bytes()
    members = modelfile.zip_members(content, PRETRAINED)
    with zipfile.ZipFile(PRETRAINED) as archive:
        graph = content[: archive.infolist()[0].header_offset]

    def edited(graph=graph, **changes):
        return modelfile.with_members(graph, members | {"manifest.json": json.dumps(manifest | changes)})

    manifest = json.loads(members["manifest.json"])
    probe, later = manifest["probes"][0], FORMAT_VERSION + 1
    bad_pattern = manifest["rules"] | {"substitutions": [{"pattern": "(", "replacement": ""}]}
    cases = [
        (b"", "IOException: the model is cut short"),
        (content[:-1000], "IOException: the model is cut short"),
        (graph, "no .tflite file that edge-sentiment exported"),
        (edited(graph=b"not a TFLite graph"), "no .tflite file that edge-sentiment exported"),
        (content[:100_000] + bytes(1000) + content[101_000:], "IOException: the model is damaged"),
        (edited(format=later), f"has format version {later} and this library reads up to {FORMAT_VERSION}"),
        (edited(rules=bad_pattern), "IOException: the model has no valid manifest"),
        (edited(language={"weights": [1], "unknown": 0, "bias": 0}), "has no valid manifest"),
        (edited(rules={}), "IOException: the model has no valid manifest"),
        (edited(graph=b"\xff\xff\xff\x7fTFL3"), "IOException: LiteRT cannot load the model"),
        (edited(probes=[probe | {"ids": [1]}]), "IllegalStateException: self-test failed"),
        (
            edited(probes=[probe | {"scores": [1] * len(probe["scores"])}]),
            "IllegalStateException: self-test failed",
        ),
    ]
    paths = [tmp_path / f"{number}.tflite" for number in range(len(cases))]
    for path, (bad, _) in zip(paths, cases, strict=True):
        path.write_bytes(bad)
    expected = [message for _, message in cases for _way in range(3)]
    for message, actual in zip(expected, jvm("load", *paths), strict=True):
        assert message in actual
