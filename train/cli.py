"""What the training commands share: their arguments, and the reading of the files that those name."""

import argparse
from collections.abc import Container, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from runtime.errors import SentimentError, require
from runtime.labelled import MAX_ROWS, Examples, ReadOptions, read_labelled
from runtime.tables.reader import read_texts
from train.data import imdb
from train.data.split import Splits
from train.options import GROUPS, OPTIONS, check_options, flag


def make_parser(
    prog: str, description: str | None, out: Path, names: Container[str]
) -> argparse.ArgumentParser:
    """`names` are the options that the command takes, with `test` and `unlabelled` if it reads those."""
    parser = argparse.ArgumentParser(prog=prog, description=description)
    add = parser.add_argument
    add("--data", type=Path, action="append", metavar="PATH", help="a table or class folders (default: IMDB)")
    add("--validation", type=Path, metavar="PATH", help="default: parts of --data")
    if "test" in names:
        add("--test", type=Path, metavar="PATH", help="texts for the final figures")
    if "unlabelled" in names:
        add("--unlabelled", type=Path, action="append", metavar="PATH", help="more texts, for teachers")
    add("--out", type=Path, default=out, metavar="DIR", help=f"default: {out}")
    ReadOptions.add_arguments(parser)
    for title, options in GROUPS.items():
        group = parser.add_argument_group(title)
        for name, option in options.items():
            if name in names:
                group.add_argument(flag(name), help=option.help, **option.syntax)
    return parser


def read_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return check_options({name: value for name, value in vars(arguments).items() if name in OPTIONS})


def read_splits(arguments: argparse.Namespace) -> Splits:
    """Prints an account of each file."""
    require("train", "tensorflow", "platformdirs")
    options = ReadOptions.from_arguments(arguments)

    def read(paths: Sequence[Path], like: Examples | None = None) -> Examples:
        examples = read_labelled(paths, options, known_labels=sorted(set(like.labels)) if like else None)
        print(examples.summary, flush=True)
        return examples

    paths, test = arguments.data, getattr(arguments, "test", None)
    if not paths:
        training, imdb_test = imdb.fetch()
        paths, test = [training], test or (imdb_test if "test" in arguments else None)
    data, unlabelled = read(paths), None
    if more := getattr(arguments, "unlabelled", None):
        unlabelled = list(islice((text for path in more for text in read_texts(path, options)), MAX_ROWS + 1))
        if len(unlabelled) > MAX_ROWS:
            raise SentimentError(f"--unlabelled has over {MAX_ROWS:,} texts: use a sample")
    validation = arguments.validation and read([arguments.validation], data)
    return Splits(data, validation, test and read([test], data), unlabelled)
