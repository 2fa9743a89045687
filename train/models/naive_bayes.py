"""Multinomial naive Bayes: class priors times word likelihoods with add-one smoothing, normalized."""

from dataclasses import replace
from typing import Any

import numpy as np

from runtime.text.padding import Padding
from train.models.counting import class_counts, linear_model
from train.recipe import Corpus, Recipe
from train.text.rules import standard_rules
from train.text.vocabulary import RESERVED


def build(recipe: Recipe, corpus: Corpus) -> Any:
    smoothed = class_counts(corpus) + 1
    likelihoods = smoothed / smoothed[len(RESERVED) :].sum(axis=0)
    priors = np.bincount(corpus.classes) / len(corpus.classes)
    return linear_model(recipe, corpus, np.log(likelihoods), np.log(priors))


RECIPE = Recipe(
    name="naive-bayes",
    build=build,
    padding=Padding(),
    rules=replace(standard_rules(), unknown_id=None),
    calibrate=False,  # its scores are the textbook's
)
