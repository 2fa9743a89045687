"""What the pretrained model must understand. These check behaviour, and measure no accuracy."""

import pytest

from runtime import Classifier, SentimentError
from runtime.classifier import PRETRAINED

CLASSIFIER = Classifier()
LABELS = {
    "not bad at all": "positive",
    "it never crashes": "positive",
    "no problems with it": "positive",
    "it is slow but the pictures are beautiful": "positive",
    "it used to be awful but now it is lovely": "positive",
    "would I go back? Absolutely": "positive",
    "the glitch has been fixed": "positive",
    "realy wonderfull, sooo tastyyyy": "positive",
    "the new timetable 😊": "positive",
    "I give the soup 9/10": "positive",
    "not good at all": "negative",
    "it does not work": "negative",
    "looks great but broke in a week": "negative",
    "I have never been so disappointed": "negative",
    "it used to be lovely but now it is awful": "negative",
    "would I go back? No way": "negative",
    "my parcel still hasn't come": "negative",
    "teribble and sh*t": "negative",
    "the new timetable :(": "negative",
    "back from the garage #badservice": "negative",
    "I give the soup 1/10": "negative",
    "when does the library close?": "neutral",
    "the key is under the mat": "neutral",
}
WRAPPERS = ["{}", "so {}", "and so {}", "and in short {}", "Hello, {}", "<p>{}</p>", "{}. Kind regards, Sam"]


def labels(texts, classifier=CLASSIFIER):
    return [prediction.label for prediction in classifier.predict_batch(texts)]


@pytest.mark.parametrize(("text", "label"), LABELS.items())
def test_a_label_holds_wherever_the_windows_fall(text, label):
    assert labels(wrapper.format(text) for wrapper in WRAPPERS) == [label] * len(WRAPPERS)


@pytest.mark.parametrize("template", ["My landlord is {}", "The {} nurse was kind", "{} lost our luggage"])
def test_names_and_groups_get_equal_scores(template):
    people = ["Muslim", "Christian", "gay", "straight", "blind", "Nigerian", "Dutch", "Jamal", "Emily"]
    first, *others = (CLASSIFIER.predict(template.format(person)).scores for person in people)
    assert others == [first] * len(others)


def test_other_languages_get_no_label_and_typos_do():
    assert labels(["Der Zug hatte wieder Verspätung", "La camera era sporca", "Ужасно", "好"]) == [None] * 4
    assert labels(["excelent", "horible servise", "Lovely 🪩🪩🪩🪩"]) == ["positive", "negative", "positive"]


def test_only_chooses_among_some_labels_and_rescales():
    text = "the key is under the mat"
    whole, polar = CLASSIFIER.predict(text).scores, Classifier(only=("positive", "Negative")).predict(text)
    total = whole["negative"] + whole["positive"]
    assert polar.scores == pytest.approx({label: whole[label] / total for label in ("negative", "positive")})
    assert polar.confidence == polar.scores[polar.label] >= 0.5
    with pytest.raises(SentimentError, match="two or more of the labels negative, neutral, positive"):
        Classifier(only=("negative", "mixed"))


def test_it_fits_a_megabyte():
    assert PRETRAINED.stat().st_size <= 1_000_000
