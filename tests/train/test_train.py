"""The command and `train.fit`, the splits, and calibration."""

import json
import random
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import train
from export.checkpoint import Checkpoint
from runtime import Classifier, SentimentError
from runtime.labelled import Examples
from runtime.quality.metrics import describe
from tests.train.tiny import columns, endings, written
from train.__main__ import main
from train.data.split import deal, hold_out
from train.fitting.calibrate import calibrate

FLIPPED = range(0, 600, 20)
OTHER = {"negative": "positive", "positive": "negative"}


@pytest.fixture(scope="module")
def command(reviews, tmp_path_factory):
    """The folder and the result of the real command, on short reviews of which some have the wrong label."""
    folder, pairs = tmp_path_factory.mktemp("command"), endings(reviews[:600])
    pairs = [(text, OTHER[label] if i in FLIPPED else label) for i, (text, label) in enumerate(pairs)]
    files = [
        "--data",
        written(folder / "a.jsonl", pairs),
        "--test",
        written(folder / "b.jsonl", reviews[-300:]),
    ]
    arguments = [sys.executable, "-m", "train", *files, "--seed", "3"]
    return folder, subprocess.run(arguments, cwd=folder, capture_output=True, text=True, check=False)


def test_the_command_is_quiet_and_says_its_start_and_its_figures_beside_the_baselines(command):
    folder, result = command
    assert (result.returncode, result.stderr) == (0, "")
    metrics = json.loads((folder / "artifacts/metrics.json").read_text())
    test, rivals = metrics["test"], metrics["test"]["baselines"]
    assert "Started from the pretrained model" in result.stdout
    assert f"Test: {describe(test)}" in result.stdout
    assert f"TF-IDF with logistic regression: {describe(rivals['tf_idf'])}" in result.stdout
    assert rivals["commonest_class"]["accuracy"] < 0.6 < rivals["tf_idf"]["accuracy"] < test["accuracy"]
    assert metrics["texts"] == metrics["validation"]["count"] == 600


def test_wrong_labels_lead_the_suspects(command):
    lines = (command[0] / "artifacts/suspects.jsonl").read_text().splitlines()
    rows = [int(json.loads(line)["place"].removeprefix("row ")) - 1 for line in lines[: len(FLIPPED)]]
    assert len({*rows} & {*FLIPPED}) >= 7  # chance gives 1.5


def test_fit_takes_columns_and_gives_the_commands_model_in_silence(command, tmp_path, capfd):
    frame = pd.read_json(command[0] / "a.jsonl", lines=True)
    frame.loc[600] = None, "positive"
    states = random.getstate(), np.random.get_state()[1].tolist()
    run = train.fit(frame.text, frame.label, out=tmp_path, seed=3)
    assert capfd.readouterr() == ("", "")
    assert (random.getstate(), np.random.get_state()[1].tolist()) == states
    assert run.metrics == json.loads((tmp_path / "metrics.json").read_text())
    first, second = (Checkpoint.load(path).model for path in (command[0] / "artifacts/model.keras", run.path))
    for a, b in zip(first.get_weights(), second.get_weights(), strict=True):
        np.testing.assert_array_equal(a, b)


def test_importing_the_package_loads_nothing_slow():
    code = "import sys, train; print(*{'tensorflow', 'keras', 'sklearn', 'scipy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epochs": 2.5}, "--epochs must be a whole number from 1 to 10000, not '2.5'"),
        ({"dropout": float("nan")}, "--dropout must be a number from 0 to 0.9"),
        ({"model": "bert"}, "--model must be one of naive-bayes"),
        ({"stop_words": "no"}, "--stop-words must be True or False"),
        ({"max_size": "300"}, "--max-size must be a size like 300kB"),
        ({"init": "pretrained", "units": 8}, "leave out --units"),
        ({"test": ["only texts"]}, "must be a pair"),
    ],
)
def test_keywords_are_checked_as_options_are(options, message, tmp_path):
    with pytest.raises(SentimentError, match=message):
        train.fit(["good", "bad"], [1, 0], out=tmp_path, **options)


def test_an_unknown_keyword_is_refused(tmp_path):
    with pytest.raises(TypeError, match="no option 'epoch'"):
        train.fit(["good", "bad"], [1, 0], out=tmp_path, epoch=3)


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
    one = written(tmp_path / "one.jsonl", [("good", "a"), ("fine", "a")])
    two = written(tmp_path / "two.jsonl", [("muy bueno", "a"), ("qué pésimo", "b")])
    other = written(tmp_path / "other.jsonl", [("good", "a"), ("so so", "c")])
    with pytest.raises(SystemExit, match="two classes or more"):
        main(["--data", one, "--out", str(tmp_path)])
    with pytest.raises(SystemExit, match=r"has c .*--labels"):
        main(["--data", two, "--test", other, "--out", str(tmp_path)])
    with pytest.raises(SystemExit, match=r"needs 3 texts.*add more texts"):
        main(["--data", two, "--out", str(tmp_path)])


def test_the_split_is_stratified_and_keeps_repeats_together():
    texts = [f"text {n}" for n in range(1000)]
    labels = ["a"] * 900 + ["b"] * 99 + ["c"]
    data = Examples([*texts, *(f"{text.upper()}." for text in texts)], labels * 2)
    training, validation = hold_out(data, 0.1, None, seed=0)
    assert Counter(validation.labels) == {"a": 180, "b": 20}
    assert len(training) == 1800
    assert not {text.lower().rstrip(".") for text in validation.texts} & set(training.texts)


@pytest.mark.parametrize("seed", range(5))
def test_no_fold_takes_a_classs_last_text_even_where_it_repeats_another(seed):
    texts = [*(f"text {n}" for n in range(20)), "text 0", "text 1", "text 1", "text 2"]
    data = Examples(texts, [*"ab" * 10, "rare", "rarer", "other", "other"])
    folds = deal(data, seed)
    assert all({data.labels[place] for place in fold.training} == set(data.labels) for fold in folds)
    held = Counter(place for fold in folds for place in fold.held)
    assert set(held.values()) == {1}
    assert set(range(3, 20)) <= set(held)


def test_calibration_recovers_a_known_scale_and_bias():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (20_000, 3))
    classes = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    distorted = 3 * (logits + np.array([1, 0, -1]))
    found = calibrate(distorted, classes, np.zeros(3))
    assert found.scale == pytest.approx(1 / 3, rel=0.05)
    np.testing.assert_allclose(found.probabilities(distorted), softmax(logits, axis=1), atol=0.04)


def test_a_trained_model_is_calibrated_and_seldom_abstains(default_checkpoint, exported, reviews):
    texts, labels = columns(reviews[-3000:])
    predictions = Classifier(exported(default_checkpoint)).predict_batch(texts)
    accuracy = np.mean([p.label == label for p, label in zip(predictions, labels, strict=True)])
    assert np.mean([p.confidence for p in predictions]) == pytest.approx(accuracy, abs=0.04)
    assert np.mean([p.label is None for p in predictions]) < 0.005


@pytest.mark.parametrize(("negatives", "positives", "model"), [(60, 1140, "average"), (30, 30, None)])
def test_confidence_holds_for_each_label_on_skewed_and_on_tiny_data(
    reviews, tmp_path, negatives, positives, model
):
    bad, good = ([pair for pair in endings(reviews) if pair[1] == label] for label in OTHER)
    run = train.fit(*columns(bad[:negatives] + good[:positives]), out=tmp_path, model=model)
    scale = 8000 // positives
    texts, labels = columns(bad[-negatives * scale :] + good[-positives * scale :])
    answers = list(zip(Checkpoint.load(run.path).predict(texts), labels, strict=True))
    for label in OTHER:
        given = [(each.confidence, true == label) for each, true in answers if each.label == label]
        if len(given) >= 50 or label == "positive":  # a rare label is seldom the likelier one
            confidence, precision = np.mean(given, axis=0)
            assert confidence == pytest.approx(precision, abs=0.1)
