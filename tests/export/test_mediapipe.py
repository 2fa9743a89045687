import random
import zipfile
from dataclasses import replace

import pytest

from export import pipeline, sources, tflite
from export.checkpoint import Checkpoint
from export.formats import mediapipe
from harness.mediapipe_scores import PYTHON, mediapipe_scores
from runtime import Classifier, SentimentError
from runtime.modelfile.manifest import Manifest
from runtime.text.padding import Padding
from runtime.text.rules import Rules
from tests.export.foreign.models import BILSTM, SAVED, adopted, answers_of
from train.text.rules import standard_rules

WORDS = ["", "", "!", "good", "dont", "its", "café", "strasse", "καλοσ", "lamour", "👍", "<START>"]
STANDARD = Manifest(labels=["a", "b"], rules=standard_rules(), vocabulary=WORDS, padding=Padding(multiple=8))
PIECES = [
    *["good", "Good", "BAD", "awful", "don't", "Don’t", "it's", "café", "ΟΔΟΣ", "<br />", "<p>", "<br", "/>"],
    *["&amp;", "&quot;", "&eacute;", "<PAD>", "<START>", "<UNKNOWN>", "👍🏽", "❤️"],
    *"        !?.,-'’\\]^<&\t\n\r\x85\xa0\u200d\u0301好",
]


def adapted(manifest, length=None):
    return mediapipe.adapt(Checkpoint(None, manifest), length).manifest


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("good Good GOOD gOOd", [3, 3, 3, 1]),
        ("don't Don’t DON'T dont it's It’s", [4, 4, 4, 4, 5, 5]),
        ("good!<br /><br />Good?&quot;good&quot;\ngood", [3, 3, 3, 3]),
        ("Café Straße καλος L'amour 👍🏽", [6, 7, 8, 9, 10]),
    ],
)
def test_usual_spellings_keep_their_ids(text, ids):
    assert adapted(STANDARD).tokenizer().ids(text).tolist() == ids


def test_a_model_that_tells_capitals_apart_gets_no_more_spellings():
    vocabulary = adapted(replace(STANDARD, rules=Rules())).vocabulary
    assert vocabulary == ["<PAD>", "<UNKNOWN>", *WORDS[2:-1], ""]


def test_length():
    assert adapted(STANDARD).padding == Padding(length=512, multiple=8)
    assert adapted(STANDARD, 60).padding.length == 64
    fixed = replace(STANDARD, padding=Padding(length=20, cut="pre"))
    assert adapted(fixed).padding == Padding(length=20)
    with pytest.raises(SentimentError, match="always reads 20 words"):
        adapted(fixed, 64)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"rules": Rules(hash_buckets=10)}, "hashes words"),
        ({"rules": Rules(unknown_id=None)}, "leaves out"),
        ({"rules": Rules(distinct=True)}, "leaves out"),
        ({"rules": Rules(stop_words=["the"])}, "leaves out"),
        ({"padding": Padding(length=9, pad="pre")}, "pads on the left"),
        ({"vocabulary": ["", "", *"很好吃的", "ok"]}, "single characters"),
    ],
)
def test_rules_that_mediapipe_cannot_follow_are_refused(changes, reason):
    with pytest.raises(SentimentError, match=f"MediaPipe cannot run this model, because .*{reason}"):
        adapted(replace(STANDARD, **changes))


@pytest.mark.parametrize("arguments", [["--length", "64"], ["--target", "mediapipe", "--length", "0"]])
def test_a_bad_length_is_refused(arguments):
    with pytest.raises(SystemExit, match="--length goes with --target mediapipe, and is from 1 to 16,384"):
        tflite.main(arguments)


@pytest.mark.full
def test_a_loop_is_refused(tutorial_checkpoint, tmp_path):
    with pytest.raises(SystemExit, match="needs a loop"):
        tflite.main([str(tutorial_checkpoint), "--target", "mediapipe", "--out", str(tmp_path / "m.tflite")])
    assert list(tmp_path.iterdir()) == []


def assert_mediapipe_equals_our_runtime(path, reviews):
    if not PYTHON.exists():
        pytest.skip("needs .ci/install-mediapipe")
    rng = random.Random(0)
    odd = ["".join(rng.choices(PIECES, k=rng.randrange(25))) for _ in range(500)]
    a, b = "A wonderful film, I loved it!", "DULL, and it doesn’t end."
    texts = [a, b, a, "", *odd, *(text for text, _ in reviews[-200:])]
    actual = mediapipe_scores(path, texts)
    assert actual[0] == actual[2] != actual[1]
    for text, scores, ours in zip(texts, actual, Classifier(path).predict_batch(texts), strict=True):
        assert scores == pytest.approx(ours.scores, abs=1e-4), ascii(text)
    return actual


@pytest.mark.full
@pytest.mark.parametrize("quantize", ["none", "float16", "int8"])
def test_the_real_mediapipe_gives_the_checked_scores(quantize, reviews, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tflite.main([str(sources.PRETRAINED), "--target", "mediapipe", "--quantize", quantize])
    path = tmp_path / f"artifacts/pretrained.{quantize}.mediapipe.tflite".replace(".none", "")
    with zipfile.ZipFile(path) as archive:
        assert {member.compress_type for member in archive.infolist()} == {zipfile.ZIP_STORED}
    liked, disliked, *_ = assert_mediapipe_equals_our_runtime(path, reviews)
    assert liked["positive"] > 0.5 > disliked["positive"]


@pytest.mark.full
def test_an_imported_model(reviews, tmp_path):
    checkpoint = adopted(SAVED / BILSTM, **answers_of(BILSTM)["options"])
    pipeline.export(mediapipe.adapt(checkpoint), mediapipe.convert, "none", tmp_path / "m.tflite")
    assert_mediapipe_equals_our_runtime(tmp_path / "m.tflite", reviews)


@pytest.mark.full
def test_three_classes_with_a_start_id_and_few_delimiters(three_class_checkpoint, reviews, tmp_path):
    checkpoint = Checkpoint.load(three_class_checkpoint)
    rules = Rules(lower="ascii", characters=[(33, 47, "delete")], start_id=5)
    checkpoint = replace(checkpoint, manifest=replace(checkpoint.manifest, rules=rules))
    pipeline.export(mediapipe.adapt(checkpoint, 40), mediapipe.convert, "none", tmp_path / "m.tflite")
    scores, *_ = assert_mediapipe_equals_our_runtime(tmp_path / "m.tflite", reviews)
    assert sorted(scores) == ["horror", "negative", "positive"]
