"""Logistic regression on 1 and, for each class, the sum of the text's words' counts in that class."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from runtime.text.padding import Padding
from train.models.counting import class_counts, linear_model
from train.recipe import Corpus, Recipe
from train.text.english import stop_words
from train.text.rules import standard_rules


def build(recipe: Recipe, corpus: Corpus) -> Any:
    counts = class_counts(corpus)
    sums = np.array([counts[np.frombuffer(row, "<i4")].sum(axis=0) for row in corpus.rows])
    scale = sums.std() or 1.0
    # The sums rise and fall together and the signal is in their small difference: hence a weak penalty.
    fitted = LogisticRegression(C=100, solver="newton-cholesky", class_weight="balanced")
    fitted.fit(sums / scale, corpus.classes)
    slopes, bias = fitted.coef_.T / scale, fitted.intercept_
    if len(bias) == 1:
        slopes, bias = slopes * [0, 1], bias * [0, 1]
    # A weighted sum of sums of counts is one sum of weighted counts.
    return linear_model(recipe, corpus, counts @ slopes, bias)


RECIPE = Recipe(
    name="frequency-logistic",
    build=build,
    padding=Padding(),
    rules=replace(standard_rules(), stop_words=stop_words(), unknown_id=None),
    stem="english",
)
