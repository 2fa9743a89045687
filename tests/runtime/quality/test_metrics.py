import json

import pytest

from runtime.quality.metrics import measure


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
