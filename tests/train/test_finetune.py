from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from export.checkpoint import Checkpoint
from runtime.labelled import Examples
from train import run
from train.fitting import finetune


@pytest.fixture(scope="module")
def earlier(default_checkpoint):
    return Checkpoint.load(default_checkpoint)


def tuned(earlier, pairs, **changes):
    recipe = replace(finetune.recipe_for(earlier), **changes)
    return run.train(recipe, Examples(*zip(*pairs, strict=True)), init=earlier).checkpoint


def test_a_full_vocabulary_gives_up_its_rarest_unused_words():
    old, counts = ["", "", "a", "b", "c", "d"], Counter("adxyzw")
    new = ["", "", "a", "x", "y", "z", "w"]
    assert finetune.extended(old, counts, new, 7) == ["", "", "a", "z", "y", "d", "x"]


def test_it_starts_from_the_earlier_answers(earlier, reviews):
    pairs = [("zorpy", "negative"), ("glimful", "positive"), ("meh", "neutral")]
    start = tuned(earlier, pairs, learning_rate=0.0, epochs=1, min_steps=0)
    assert list(start.manifest.labels) == ["negative", "neutral", "positive"]
    texts = ["the worst film ever made", "a wonderful story", "qqq"]
    negative, _, positive = start.scores(texts).T
    np.testing.assert_allclose(positive / (negative + positive), earlier.scores(texts)[:, 1], atol=1e-5)


def test_it_learns_new_words_and_keeps_what_it_knew(earlier, reviews):
    words = {"negative": "zorpy", "positive": "glimful"}
    pairs = [(f"item {n} is {word}", label) for n in range(40) for label, word in words.items()]
    later = tuned(earlier, pairs)
    assert later.scores(["so zorpy", "so glimful"]).argmax(1).tolist() == [0, 1]
    assert len(later.manifest.vocabulary) == len(earlier.manifest.vocabulary)
    texts, labels = zip(*reviews[-500:], strict=True)
    assert np.mean(later.scores(texts).argmax(1) == (np.array(labels) == "positive")) > 0.7
