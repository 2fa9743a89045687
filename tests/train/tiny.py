"""Runs that take a second or two."""

from dataclasses import replace

from runtime.labelled import Examples
from train import models, run
from train.cli import options
from train.data.outputs import write_examples


def endings(pairs, characters=300):
    """A review's verdict often comes last."""
    return [(text[-characters:], label) for text, label in pairs]


def split(pairs):
    return Examples(*zip(*pairs, strict=True))


def trained(name, pairs, **values):
    """`values` are options of the command."""
    return run.train(options.applied(replace(models.recipe_named(name), min_steps=0), values), split(pairs))


def saved(result, folder):
    result.checkpoint.save(folder / "model.keras")
    return folder / "model.keras"


def written(path, pairs):
    write_examples(path, pairs)
    return str(path)
