"""Runs that take a second or two."""

from dataclasses import replace

from runtime.labelled import Examples
from train import models
from train.data.outputs import write_examples
from train.data.split import hold_out
from train.fitting.trainer import train
from train.options import apply_options, check_options


def endings(pairs, characters=300):
    """A review's verdict often comes last."""
    return [(text[-characters:], label) for text, label in pairs]


def columns(pairs):
    return tuple(zip(*pairs, strict=True))


def split(pairs):
    return Examples(*columns(pairs))


def trained(name, pairs, **options):
    """One fit, without folds. A tenth of many texts is held out."""
    recipe = apply_options(replace(models.recipe_named(name), min_steps=0), check_options(options))
    return train(recipe, *hold_out(split(pairs), 0.1 if len(pairs) >= 50 else 0, None, 0))


def saved(result, folder):
    result.checkpoint.save(folder / "model.keras")
    return folder / "model.keras"


def written(path, pairs):
    write_examples(path, pairs)
    return str(path)
