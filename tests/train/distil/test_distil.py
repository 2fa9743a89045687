import json
import re
from contextlib import suppress
from itertools import islice

import numpy as np
import pytest

from export.checkpoint import Checkpoint
from runtime.errors import SentimentError
from runtime.labelled import Examples
from tests.train.tiny import split, written
from train.__main__ import main
from train.distil import answers, committee
from train.distil.nbsvm import Nbsvm
from train.options import check_options
from train.text.augment import vary


def test_nbsvm_reads_reviews(reviews):
    test = split(reviews[-1000:])
    predicted = np.array(["negative", "positive"])[Nbsvm(split(reviews[:3000]))(test.texts).argmax(axis=1)]
    assert np.mean(predicted == test.labels) > 0.86


def test_nbsvm_reads_word_order_within_each_text_and_many_classes():
    data = split([("a b c", "x"), ("c b a", "y"), ("b a c", "z")] * 3)
    teacher = Nbsvm(data)
    assert teacher(["b a c", "a b c", "c b a"]).argmax(axis=1).tolist() == [2, 0, 1]
    np.testing.assert_allclose(teacher(["a", "b c", ""])[1], teacher(["b c"])[0])


def test_the_committee_ignores_a_teacher_that_knows_nothing():
    rng = np.random.default_rng(0)
    truth, noise = rng.normal(0, 2, (2, 3000, 3))
    labels = ["abc"[place] for place in (truth + rng.gumbel(size=truth.shape)).argmax(axis=1)]
    teachers = [lambda texts: 2 * truth, lambda texts: noise]
    weights = committee.weights(teachers, Examples([""] * 3000, labels), "abc")
    np.testing.assert_allclose(weights, [0.5, 0], atol=0.05)


def test_variants_keep_words_whole_and_cut_scripts_without_spaces():
    found = list(islice(vary(["one two three four five", "这部电影很好看"], seed=0), 200))
    assert {word for text in found for word in text.split() if word.isascii()} == {
        *("one", "two", "three", "four", "five")
    }
    assert "电影很" in found


def test_answers_resume_and_belong_to_one_model(tmp_path):
    texts, asked = [f"{n:03}" * 1000 for n in range(100)], []

    def answer(chunk, most=100):
        if len(asked) + len(chunk) > most:
            raise KeyboardInterrupt
        asked.extend(chunk)
        return [int(text[:3]) for text in chunk]

    with suppress(KeyboardInterrupt):
        answers.cached(tmp_path, "model", lambda chunk: answer(chunk, 50), texts, "")
    assert 0 < len(asked) <= 50
    assert answers.cached(tmp_path, "model", answer, [*texts, texts[7]], "") == [*range(100), 7]
    assert sorted(asked) == texts
    assert answers.cached(tmp_path, "other", lambda chunk: ["new"], texts[:1], "") == ["new"]

    (tmp_path / "answers.sqlite").write_text("damaged" * 100)
    with pytest.raises(SentimentError, match="delete it"):
        answers.cached(tmp_path, "model", answer, texts, "")


@pytest.mark.full
def test_unlabelled_texts_teach_new_words_within_a_size(reviews, exported, tmp_path, capsys):
    ends = [(text[-250:], label) for text, label in reviews]
    unlabelled = tmp_path / "more.jsonl"
    more = [
        *(text.replace(" the ", " zorpy ") for text, _ in ends[600:3000]),
        *(text.upper() for text, _ in ends[-20:]),
    ]
    unlabelled.write_text("".join(json.dumps({"text": text}) + "\n" for text in more))
    data, test = written(tmp_path / "a.jsonl", ends[:600]), written(tmp_path / "b.jsonl", ends[-1000:])
    options = ["--unlabelled", str(unlabelled), "--max-size", "100kB", "--out", str(tmp_path)]
    main(["--data", data, "--test", test, *options])

    repeats = int(re.search(r"2,420 unlabelled texts read: (\d+) repeat", capsys.readouterr().out)[1])
    assert repeats == 20 + 2400 - len(set(more[:2400]))
    assert "zorpy" in Checkpoint.load(tmp_path / "model.keras").manifest.vocabulary
    assert json.loads((tmp_path / "metrics.json").read_text())["test"]["accuracy"] > 0.68
    assert 95_000 < exported(tmp_path / "model.keras").stat().st_size <= 100_000


@pytest.mark.parametrize(("text", "count"), [("300kB", 300_000), ("0.5 MB", 500_000), ("2KiB", 2048)])
def test_sizes(text, count):
    assert check_options({"max_size": text}) == {"max_size": count}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--max-size", "5kB"], "raise --max-size"),
        (["--max-size", "20kB", "--init", "pretrained"], "raise --max-size"),
        (["--augment", "back-translation"], "--translators"),
        (["--teacher-labels", "a=b"], "needs --teacher"),
        (["--unlabelled", "a.jsonl"], "no text that the labelled data lacks"),
        (["--unlabelled", "b.jsonl", "--model", "naive-bayes"], "another --model"),
    ],
)
def test_options_that_cannot_work(options, message, reviews, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path / "b.jsonl", reviews[20:40])
    with pytest.raises(SystemExit, match=message):
        main(["--data", written(tmp_path / "a.jsonl", reviews[:20]), *options])
