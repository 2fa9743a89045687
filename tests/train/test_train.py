import csv
import json
import subprocess
import sys
import zipfile
from collections import Counter

import numpy as np
import pytest

from export.checkpoint import Checkpoint
from runtime import Classifier
from runtime.labelled import Examples
from runtime.text.tokenizer import Tokenizer
from train.__main__ import main
from train.data.split import hold_out
from train.fitting import batches, calibrate
from train.text.rules import standard_rules

SECRETS = (
    "Mail zq.hidden@vaultmail.example or https://vault.example/zqtoken, "
    "call 555-014-7733, key 4111111111111111."
)


def write(path, pairs):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *pairs])
    return str(path)


@pytest.fixture(scope="module")
def trained(reviews, tmp_path_factory):
    """The folder and the result of the real command, on short reviews of which many hold secrets."""
    folder = tmp_path_factory.mktemp("command")
    pairs = [
        (f"{text[-300:]} {SECRETS * (i % 5 == 0)}", label) for i, (text, label) in enumerate(reviews[:2000])
    ]
    arguments = ["--data", write(folder / "a.csv", pairs), "--test", write(folder / "b.csv", reviews[-300:])]
    command = [sys.executable, "-m", "train", *arguments, "--seed", "3"]
    return folder, subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_the_command_is_quiet_and_writes_its_figures(trained):
    folder, result = trained
    assert (result.returncode, result.stderr) == (0, "")
    test = json.loads((folder / "artifacts/metrics.json").read_text())["test"]
    assert all(0.7 < test[name] < 1 for name in ("accuracy", "precision", "recall", "f1"))
    assert f"Test: accuracy {test['accuracy']:.2%}" in result.stdout


def test_the_same_seed_gives_the_same_model(trained, tmp_path):
    folder, _ = trained
    main(["--data", str(folder / "a.csv"), "--seed", "3", "--out", str(tmp_path)])
    first, second = (Checkpoint.load(out / "model.keras").model for out in (folder / "artifacts", tmp_path))
    for a, b in zip(first.get_weights(), second.get_weights(), strict=True):
        np.testing.assert_array_equal(a, b)


def test_no_model_holds_a_secret_or_a_text(trained, exported, reviews):
    checkpoint = trained[0] / "artifacts/model.keras"
    content = exported(checkpoint, "onnx").read_bytes()
    for path in (checkpoint, exported(checkpoint)):
        with zipfile.ZipFile(path) as archive:
            content += path.read_bytes() + b"".join(map(archive.read, archive.namelist()))
    assert b'"mail"' in content
    for secret in ("zq.hidden", "vaultmail", "zqtoken", '"7733"', '"555"', '"014"', "4111111111111111"):
        assert secret.encode() not in content
    assert not any(text[-40:].encode() in content for text, _ in reviews[:200])


def test_ctrl_c_keeps_the_earlier_model_and_the_best_weights(reviews, tmp_path, monkeypatch):
    real, calls = batches.padded, iter(range(20))

    def interrupted(*arguments):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(batches, "padded", interrupted)
    (tmp_path / "model.keras").write_text("earlier")
    with pytest.raises(SystemExit) as stop:
        main(["--data", write(tmp_path / "a.csv", reviews[:200]), "--out", str(tmp_path)])
    assert stop.value.code == 130
    assert (tmp_path / "model.keras").read_text() == "earlier"
    assert Checkpoint.load(tmp_path / "interrupted.keras").scores(["good"]).shape == (1, 2)


def test_ten_phrases_in_class_folders(tmp_path, exported):
    phrases = {
        "angry": ["this is outrageous", "I am furious", "how dare you"],
        "glad": ["well done", "great work", "so happy", "lovely news"],
        "sad": ["I miss her", "such a pity", "it made me cry"],
    }
    for label, texts in phrases.items():
        (tmp_path / "data" / label).mkdir(parents=True)
        for number, text in enumerate(texts):
            (tmp_path / "data" / label / f"{number}.txt").write_text(text)
    main(["--data", str(tmp_path / "data"), "--out", str(tmp_path)])
    classifier = Classifier(exported(tmp_path / "model.keras"))
    for label, texts in phrases.items():
        assert {prediction.label for prediction in classifier.predict_batch(texts)} == {label}


def test_bad_data_gets_one_message(tmp_path):
    one = write(tmp_path / "one.csv", [("good", "a"), ("fine", "a")])
    two = write(tmp_path / "two.csv", [("good", "a"), ("bad", "b")])
    other = write(tmp_path / "other.csv", [("good", "a"), ("so so", "c")])
    with pytest.raises(SystemExit, match="two classes or more"):
        main(["--data", one, "--out", str(tmp_path)])
    with pytest.raises(SystemExit, match=r"has c .*--labels"):
        main(["--data", two, "--test", other, "--out", str(tmp_path)])


def test_the_split_is_stratified_and_keeps_repeats_together():
    texts = [f"text {n}" for n in range(1000)]
    labels = ["a"] * 900 + ["b"] * 99 + ["c"]
    data = Examples([*texts, *(f"{text.upper()}." for text in texts)], labels * 2)
    training, validation = hold_out(data, Tokenizer(standard_rules()), 0.1, None, seed=0)
    assert Counter(validation.labels) == {"a": 180, "b": 20}
    assert len(training) == 1800
    assert not {text.lower().rstrip(".") for text in validation.texts} & set(training.texts)


def test_calibration_recovers_a_known_temperature():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, 20_000)
    classes = (rng.random(20_000) < 1 / (1 + np.exp(-logits))).astype(int)
    overconfident = 1 / (1 + np.exp(np.outer(logits, [3, -3])))
    assert calibrate.best_temperature(overconfident, classes) == pytest.approx(3, rel=0.05)


def test_a_trained_model_is_calibrated_and_seldom_abstains(default_checkpoint, exported, reviews):
    texts, labels = zip(*reviews[-3000:], strict=True)
    predictions = Classifier(exported(default_checkpoint)).predict_batch(texts)
    accuracy = np.mean([p.label == label for p, label in zip(predictions, labels, strict=True)])
    assert np.mean([p.confidence for p in predictions]) == pytest.approx(accuracy, abs=0.04)
    assert np.mean([p.label is None for p in predictions]) < 0.005
