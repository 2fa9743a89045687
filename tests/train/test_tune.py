import json
import re
import shutil

import pytest

from runtime import Classifier
from tests.train.tiny import endings, written
from train.__main__ import main as train
from train.fitting import loop as fit
from train.tune import main

TRIAL = re.compile(r"Trial (\d+): accuracy .* macro F1 ([\d.]+)% on 400 texts, (\d+) kB: (.*)")


@pytest.fixture(scope="module")
def arguments(reviews, tmp_path_factory):
    data = written(tmp_path_factory.mktemp("data") / "a.jsonl", endings(reviews[:400]))
    return ["--data", data, "--model", "average", "--epochs", "2"]


def score_in(folder):
    return json.loads((folder / "metrics.json").read_text())["validation"]["f1"]


def test_a_search_stops_on_time_resumes_and_keeps_its_best(arguments, tmp_path, capsys, monkeypatch):
    arguments = [*arguments, "--out", str(tmp_path)]
    main([*arguments, "--trials", "1"])
    (first,) = TRIAL.findall(capsys.readouterr().out)
    assert first[3] == "--dropout 0.2 --embedding-size 16 --learning-rate 0.005 --units 16"

    with monkeypatch.context() as patch:  # the budget runs out in the middle of the second trial
        patch.setattr(fit, "time", type("Clock", (), {"monotonic": lambda: float("inf")}))
        main(arguments)
    printed = capsys.readouterr().out
    assert "Trial" not in printed
    assert "Best of 1" in printed

    main([*arguments, "--trials", "1"])
    printed = capsys.readouterr().out
    (second,) = TRIAL.findall(printed)
    assert second[3] != first[3]
    best = max(first, second, key=lambda trial: float(trial[1]))
    assert re.search(f"Best of 2: .* macro F1 {best[1]}%", printed)
    assert f"{score_in(tmp_path):.2%}" == f"{best[1]}%"

    train([*arguments, *second[3].split(), "--out", str(tmp_path / "again")])
    assert f"{score_in(tmp_path / 'again'):.2%}" == f"{second[1]}%"
    with pytest.raises(SystemExit, match="holds a search on other texts or options"):
        main([*arguments, "--stem"])


def test_the_best_model_fits_the_size(arguments, exported, tmp_path):
    main([*arguments, "--out", str(tmp_path), "--trials", "1", "--max-size", "30kB"])
    path = exported(tmp_path / "model.keras")
    assert 20_000 < path.stat().st_size <= 30_000
    assert Classifier(path).predict("the worst film").label


def test_what_cannot_be_searched_gets_one_message(arguments, reviews, tmp_path, monkeypatch, capsys):
    out = "--out", str(tmp_path / "out")
    few = written(tmp_path / "few.jsonl", reviews[:20])
    with pytest.raises(SystemExit, match="needs --validation, or at least 50"):
        main(["--data", few, *out])
    with pytest.raises(SystemExit, match="naive-bayes has nothing left to search"):
        main([*arguments[:2], *out, "--model", "naive-bayes"])
    with pytest.raises(SystemExit, match="no model was finished in time"):
        main([*arguments, *out, "--minutes", "0"])
    monkeypatch.setattr("train.fitting.search._MAX_TOO_LARGE", 1)
    with pytest.raises(SystemExit, match="raise --max-size"):  # and the search without a model is no obstacle
        main([*arguments, *out, "--max-size", "1kB"])
    assert "Trial 1: skipped" in capsys.readouterr().out
    shutil.copy(few, tmp_path / "out/study.log")
    with pytest.raises(SystemExit, match=r"study\.log is damaged"):
        main([*arguments, *out])
