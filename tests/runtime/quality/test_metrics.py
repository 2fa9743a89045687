import json

import pytest

from runtime import Prediction
from runtime.quality.metrics import interval, measure, thresholds


def test_scores_of_a_worked_example():
    scores = measure(["a", "a", "a", "b", "b"], ["a", "a", "b", "b", None], ["a", "b"])
    assert json.loads(json.dumps(scores)) == {
        "accuracy": 0.6,
        "interval": pytest.approx([0.2307, 0.8824], abs=1e-4),
        "precision": 0.75,
        "recall": pytest.approx(7 / 12),
        "f1": pytest.approx(0.65),
        "count": 5,
        "abstained": 1,
        "classes": {
            "a": {"precision": 1.0, "recall": pytest.approx(2 / 3), "f1": 0.8, "support": 3},
            "b": {"precision": 0.5, "recall": 0.5, "f1": 0.5, "support": 2},
        },
        "confusion": [[2, 1], [0, 1]],
    }


def test_a_label_that_never_occurs_does_not_lower_the_averages():
    assert measure(["a", "b"], ["a", "b"], ["a", "b", "c"])["f1"] == 1.0
    assert measure(["a", "b"], ["a", "c"], ["a", "b", "c"])["f1"] == pytest.approx(1 / 3)


def test_nothing_scores_zero_and_not_nan():
    assert measure([], [], ["a", "b"])["accuracy"] == 0.0
    assert measure(["a"], [None], ["a", "b"])["precision"] == 0.0


def test_wilsons_interval_is_wide_for_few_texts():
    assert interval(6, 6) == pytest.approx([0.6097, 1], abs=1e-4)
    assert interval(0, 10) == pytest.approx([0, 0.2775], abs=1e-4)
    assert interval(0, 0) == [0, 1]


def test_thresholds_count_the_answers_and_the_right_ones():
    answers = [("a", 0.9), ("b", 0.8), ("a", 0.6), (None, 0.0)]
    rows = thresholds("aaaa", [Prediction(label, p, {}, 1.0) for label, p in answers], [0, 0.8, 0.95])
    assert [(row["answered"], row["right"]) for row in rows] == [(3, 2), (2, 1), (0, 0)]
    assert (rows[1]["share_answered"], rows[1]["share_right"]) == (0.5, 0.5)
