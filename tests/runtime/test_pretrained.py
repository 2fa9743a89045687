"""What the pretrained model must understand, wherever the edges of its windows fall."""

import pytest

from runtime import Classifier
from runtime.classifier import PRETRAINED

LABELS = {
    "not bad at all": "positive",
    "it never crashes": "positive",
    "no problems with it": "positive",
    "it is slow but the pictures are beautiful": "positive",
    "not good at all": "negative",
    "it does not work": "negative",
    "looks great but broke in a week": "negative",
    "I have never been so disappointed": "negative",
}


@pytest.mark.parametrize(("text", "label"), LABELS.items())
def test_negation_and_contrast(text, label):
    openings = ("", "so", "and so", "and in short", "and all in all")
    predictions = Classifier().predict_batch(f"{opening} {text}" for opening in openings)
    assert [prediction.label for prediction in predictions] == [label] * len(openings)


def test_it_fits_a_megabyte():
    assert PRETRAINED.stat().st_size <= 1_000_000
