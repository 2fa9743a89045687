import random
import zipfile
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import pytest

from export import pipeline, tflite
from export.checkpoint import Checkpoint
from export.formats import mediapipe
from harness.mediapipe_scores import PYTHON, mediapipe_scores
from runtime import Classifier, SentimentError
from runtime.modelfile.manifest import Manifest
from runtime.text.padding import Padding
from runtime.text.rules import Rules
from tests.export.cases import checkpoint_of
from tests.export.foreign.models import BILSTM, SAVED, adopted, answers_of
from train.text.rules import standard_rules

FORMAT_1 = Path(__file__).parents[1] / "runtime/format-1/windowed.keras"
WORDS = [
    *["", "", "!", "good gud", "dont", "it", "its", "we", "will", "film", "amour", "lamour", "café", "καλοσ"],
    *["👍", "🙂", "🙁", "❤", "out", "of", "10", "shit", "好", "す", "ご"],
    *(start + letter for start in ("", "##") for letter in "abcdefghijklmnopqrstuvwxyz"),
]
STANDARD = Manifest(
    labels=["x", "y", "z"], rules=standard_rules(), vocabulary=WORDS, padding=Padding(multiple=8)
)
TEXTS = [
    "",
    "good Good gOOd, GUD... film!!",
    "don't Don’t DON'T dont it's It’s we'll film's l'amour 'good'",
    'good!<br /><br />Good&quot;good&quot;\n"good" &amp; film',
    "CAFÉ ΚΑΛΟΣ καλος 好好 すご",
    "good👍🏽👍 ❤️ 🦩 film",
    "good :) film :-( <3 ;D 10/10 sh*t",
    "@some_one good @Shop film #good",
    "good https://ab.co/a-b?c=d. Film http://t.co/xyz we",
    "goof flim unheard filmmmm",
    "good film, " * 20,
]
PIECES = [
    *["good", "Good", "BAD", "awful", "don't", "Don’t", "it's", "café", "ΟΔΟΣ", "<br />", "<p>", "<br", "/>"],
    *["&amp;", "&quot;", "[PAD]", "[CLS]", "[UNK]", "##", "👍🏽", "❤️", ":)", "http://"],
    *"        !?.,-_@'’…\\]^<&\t\n\v\r\x85\xa0\u200d\u0301好",
]


def adapted(manifest, length=None):
    return mediapipe.adapt(Checkpoint(None, manifest), length).manifest


def export_random_model(manifest, path):
    """Its scores change with every id, and with every id's place."""
    padding = Padding(length=32)
    model = checkpoint_of(padding, [keras.layers.Embedding(len(WORDS), 2), keras.layers.Flatten()]).model
    checkpoint = mediapipe.adapt(Checkpoint(model, replace(manifest, padding=padding)))
    pipeline.export(checkpoint, mediapipe.convert, "none", path)
    return checkpoint


@pytest.mark.parametrize(
    "changes", [{}, {"pieces": False, "start_id": 5}, {"pieces": False, "unknown_id": None}]
)
def test_the_graph_mends_mediapipes_tokens(changes, tmp_path):
    words = [word for word in WORDS if not (changes and word.startswith("##"))]
    manifest = replace(STANDARD, rules=replace(STANDARD.rules, **changes), vocabulary=words)
    checkpoint = export_random_model(manifest, tmp_path / "m.tflite")
    # Without pieces, the model finds `films` unknown, and MediaPipe reads `film`.
    texts = [text.replace("film's", "") if changes else text for text in TEXTS]
    predictions = Classifier(tmp_path / "m.tflite").predict_batch(texts)
    for text, prediction, expected in zip(texts, predictions, checkpoint.scores(texts), strict=True):
        np.testing.assert_allclose(list(prediction.scores.values()), expected, atol=1e-5, err_msg=text)


def test_the_command_compares_with_the_ordinary_file(default_checkpoint, tmp_path, capsys):
    out, sample = tmp_path / "m.tflite", tmp_path / "texts.csv"
    # The ordinary file gives the last text no label, and MediaPipe does.
    sample.write_text(
        "text,label\nIt's great!,positive\nThe worst,negative\nAwful,positive\nΚαλή ταινία,negative"
    )
    options = f"--target mediapipe --quantize int8 --length 64 --check {sample} --out {out}"
    tflite.main([str(default_checkpoint), *options.split()])
    printed = capsys.readouterr().out
    assert "In MediaPipe, 75.00% of 4 texts get the ordinary file's label" in printed
    assert "Accuracy: the ordinary file " in printed
    assert "Keras" not in printed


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
        ({"rules": Rules(distinct=True)}, "leaves out repeated"),
        ({"padding": Padding(length=9, pad="pre")}, "pads on the left"),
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
    texts = [a, b, a, *TEXTS, *odd, *(text for text, _ in reviews[-200:])]
    actual = mediapipe_scores(path, texts)
    assert actual[0] == actual[2] != actual[1]
    for text, scores, ours in zip(texts, actual, Classifier(path).predict_batch(texts), strict=True):
        assert scores == pytest.approx(ours.scores, abs=1e-4), ascii(text)
    return actual


@pytest.mark.full
@pytest.mark.parametrize("quantize", ["none", "float16", "int8"])
def test_the_real_mediapipe_gives_the_checked_scores(quantize, reviews, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tflite.main(["pretrained", "--target", "mediapipe", "--quantize", quantize])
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
def test_a_model_that_shows_any_wrong_id(reviews, tmp_path):
    export_random_model(replace(STANDARD, rules=replace(STANDARD.rules, start_id=5)), tmp_path / "m.tflite")
    assert_mediapipe_equals_our_runtime(tmp_path / "m.tflite", reviews)


@pytest.mark.full
def test_a_model_of_format_1(reviews, tmp_path):
    file = tflite.to_tflite(FORMAT_1, target="mediapipe", out=tmp_path / "m.tflite")
    assert_mediapipe_equals_our_runtime(file.path, reviews)
