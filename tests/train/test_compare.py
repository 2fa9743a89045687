import json

import pytest
from matplotlib.image import imread

from runtime import Classifier, SentimentError
from tests.train.tiny import endings, written
from train import compare


@pytest.fixture(autouse=True)
def brief_timing(monkeypatch):
    monkeypatch.setattr(compare, "_TIMING_SECONDS", 0.02)


def test_the_table_measures_the_files_and_reuse_skips_training(reviews, tmp_path, capsys, monkeypatch):
    data, unseen = written(tmp_path / "a.jsonl", endings(reviews[:600])), endings(reviews[-200:])
    arguments = ["--data", data, "--test", written(tmp_path / "b.jsonl", unseen), "--out", str(tmp_path)]
    compare.main([*arguments, "--models", "naive-bayes", "frequency-logistic"])
    printed = [line.split() for line in capsys.readouterr().out.splitlines()]
    results = json.loads((tmp_path / "compare.json").read_text())
    assert [result["model"] for result in results] == ["naive-bayes", "frequency-logistic"]
    for result in results:
        path = tmp_path / result["model"] / "model.int8.tflite"
        predict = Classifier(path).predict
        accuracy = sum(predict(text).label == label for text, label in unseen) / 200
        assert (result["accuracy"], result["kilobytes"]) == (accuracy, path.stat().st_size / 1000)
        assert 1 < result["microseconds"] < 100_000
        assert [result["model"], f"{accuracy:.2%}"] in [row[:2] for row in printed]
    assert imread(tmp_path / "compare.png").std() > 0

    def refuse(*_, **__):
        raise SentimentError("it was trained")

    monkeypatch.setattr(compare, "fit_splits", refuse)
    with pytest.raises(SystemExit, match=r"^error: lstm: it was trained$"):
        compare.main([*arguments, "--reuse", "--models", "lstm", "naive-bayes"])
    (reused,) = json.loads((tmp_path / "compare.json").read_text())
    assert reused["accuracy"] == results[0]["accuracy"]
    with pytest.raises(SystemExit, match="naive-bayes: it was trained"):
        compare.main([*arguments, "--reuse", "--models", "naive-bayes", "--seed", "1"])


def test_without_test_texts_a_fifth_is_held_out(reviews, tmp_path):
    arguments = ["--out", str(tmp_path), "--models", "naive-bayes", "--data"]
    compare.main([*arguments, written(tmp_path / "a.jsonl", endings(reviews[:200]))])
    metrics = json.loads((tmp_path / "naive-bayes/metrics.json").read_text())
    assert (metrics["texts"], metrics["validation"]["count"], metrics["test"]["count"]) == (159, 159, 41)
    with pytest.raises(SystemExit, match="needs --test, or at least 50"):
        compare.main([*arguments, written(tmp_path / "b.jsonl", reviews[:20])])
