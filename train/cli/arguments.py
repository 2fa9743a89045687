"""What the training commands share: the options for data, output and seed."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

from runtime.errors import require
from runtime.labelled import Examples, ReadOptions, read_labelled
from train.cli.options import between


def parser(prog: str, description: str | None, out: Path, *, test: bool = True) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(prog=prog, description=description)
    add = result.add_argument
    add("--data", type=Path, action="append", metavar="PATH", help="a table or class folders (default: IMDB)")
    add("--validation", type=Path, metavar="PATH", help="default: a stratified part of --data")
    if test:
        add("--test", type=Path, metavar="PATH", help="texts for the final figures")
    add("--out", type=Path, default=out, metavar="DIR", help=f"default: {out}")
    seeds = between(int, 0, 2**32 - 1)
    add("--seed", type=seeds, default=0, metavar="N", help="the same seed gives the same model (default: 0)")
    ReadOptions.add_arguments(result)
    return result


def read_splits(
    arguments: argparse.Namespace, show: Callable[[str], object]
) -> tuple[Examples, Examples | None, Examples | None]:
    """The training, validation and test texts. `show` gets an account of each."""
    require("train", "tensorflow", "platformdirs", "snowballstemmer")
    options = ReadOptions.from_arguments(arguments)

    def read(paths: Sequence[Path], like: Examples | None = None) -> Examples:
        examples = read_labelled(paths, options, known_labels=sorted(set(like.labels)) if like else None)
        show(examples.summary)
        return examples

    paths, test = arguments.data, getattr(arguments, "test", None)
    if not paths:
        from train.data import imdb

        training, imdb_test = imdb.fetch()
        paths, test = [training], test or (imdb_test if "test" in arguments else None)
    data = read(paths)
    splits = data, arguments.validation and read([arguments.validation], data), test and read([test], data)
    arguments.out.mkdir(parents=True, exist_ok=True)  # fail now rather than after training
    return splits
