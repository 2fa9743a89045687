"""The kinds of model. Each name has a module here that defines `RECIPE`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from train.recipe import Recipe

NAMES = (
    "naive-bayes",
    "frequency-logistic",
    "bag-of-words",
    "average",
    "flatten",
    "rnn",
    "lstm",
    "tutorial-bilstm",
    "bilstm",
)


def recipe_named(name: str) -> Recipe:
    return import_module(f"{__name__}.{name.replace('-', '_')}").RECIPE
