"""Real Hugging Face models, which these tests download."""

import re

import numpy as np
import pytest

from runtime import Classifier
from runtime.errors import SentimentError
from runtime.labelled import Examples
from tests.train.tiny import endings, split, written
from train.__main__ import main

pytestmark = pytest.mark.full

CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TRANSLATOR = "google/flan-t5-small"
PROMPTS = "translate English to German:", "translate German to English:"


@pytest.fixture
def transformer():
    return pytest.importorskip("train.distil.transformer").Transformer


def test_labels_are_matched_by_name_or_by_mapping(transformer, tmp_path):
    texts = ["a lovely day \ud83d", "an awful day", "word " * 2000, ""]
    by_name = transformer(CLASSIFIER, Examples(["a", "b"], ["negative", "positive"]), {}, tmp_path, 0)(texts)
    assert by_name[:2].argmax(axis=1).tolist() == [1, 0]

    data = Examples(["a", "b"], ["glad", "sad"])
    mapped = transformer(CLASSIFIER, data, {"positive": "Glad", "negative": "sad"}, tmp_path, 0)(texts)
    np.testing.assert_array_equal(mapped, by_name[:, ::-1])
    with pytest.raises(SentimentError, match=r"NEGATIVE, POSITIVE.*glad, sad.*--teacher-labels"):
        transformer(CLASSIFIER, data, {}, tmp_path, 0)
    with pytest.raises(SentimentError, match="cannot load"):
        transformer(str(tmp_path), data, {}, tmp_path, 0)


def test_a_teacher_teaches_words_that_the_labelled_texts_lack(transformer, exported, tmp_path):
    things = ("film", "meal", "room", "song", "book", "trip", "game", "show")
    words = {"positive": ("good", "great", "nice", "fine"), "negative": ("bad", "awful", "poor", "dull")}
    pairs = [(f"a {word} {thing}", label) for label in words for word in words[label] for thing in things]
    data = written(tmp_path / "a.jsonl", pairs)
    held = [
        (f"{word} {thing}", label)
        for word, label in (("superb", "positive"), ("dire", "negative"))
        for thing in things
    ]
    more = tmp_path / "more.txt"
    more.write_text(
        "".join(f"the {thing} was {word}\n" for word in ("splendid", "wretched") for thing in things)
    )
    options = ["--validation", written(tmp_path / "b.jsonl", held), "--unlabelled", str(more)]
    main(["--data", data, *options, "--teacher", CLASSIFIER, "--out", str(tmp_path)])
    predictions = Classifier(exported(tmp_path / "model.keras")).predict_batch(["splendid", "wretched"])
    assert [(p.label, p.confidence > 0.8) for p in predictions] == [("positive", True), ("negative", True)]


def test_a_plain_encoder_is_fine_tuned_once(transformer, reviews, tmp_path):
    data, test = split(endings(reviews[:600], 200)), split(endings(reviews[-200:], 200))
    predicted = np.array(["negative", "positive"])[
        transformer(ENCODER, data, {}, tmp_path, 0)(test.texts).argmax(1)
    ]
    assert np.mean(predicted == test.labels) > 0.65
    (folder,) = tmp_path.glob("teacher-*")
    made = folder.stat().st_mtime_ns
    transformer(ENCODER, data, {}, tmp_path, 0)
    assert [path.stat().st_mtime_ns for path in tmp_path.glob("teacher-*")] == [made]


def test_back_translation(transformer, tmp_path, capsys):
    from train.distil.translation import paraphrase

    texts = [
        "The hotel is very nice. We enjoyed our stay.",
        "I did not like the food.",
        "The film was great fun.",
    ]
    found = paraphrase(texts, [(TRANSLATOR, prompt) for prompt in PROMPTS], tmp_path)
    assert found != texts
    assert "hotel" in found[0].lower()
    assert re.search("not|n't|never", found[1])

    data = written(tmp_path / "a.jsonl", zip(texts, ["good", "bad", "good"], strict=True))
    options = ["--translators", TRANSLATOR, TRANSLATOR, "--translation-prompts", *PROMPTS, "--epochs", "5"]
    options += ["--validation", data]
    main(["--data", data, "--augment", "back-translation", *options, "--out", str(tmp_path)])
    changed = sum(a != b for a, b in zip(found, texts, strict=True))
    assert f"paraphrased {changed} of 3 texts" in capsys.readouterr().out
