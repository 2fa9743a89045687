"""`python -m train`: fit a model to labelled texts."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from export.sources import ARTIFACTS, checkpoint_named
from export.startup import start_tensorflow
from runtime.command import Arguments, command
from runtime.errors import SentimentError, require
from runtime.labelled import ReadOptions, read_labelled
from train import models
from train.split import Split


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m train", description="Fit a model to labelled texts.")
    add = parser.add_argument
    add("--data", type=Path, action="append", metavar="PATH", help="a table or class folders (default: IMDB)")
    add("--validation", type=Path, metavar="PATH", help="default: a stratified part of --data")
    add("--test", type=Path, metavar="PATH", help="texts for the final figures")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--model", choices=models.NAMES, help="default: bilstm")
    start.add_argument(
        "--init", type=Path, metavar="MODEL", help="a checkpoint to fine-tune, or `pretrained`"
    )
    add("--out", type=Path, default=ARTIFACTS, metavar="DIR", help="default: artifacts")
    add("--seed", type=int, default=0, metavar="N", help="the same seed gives the same model (default: 0)")
    ReadOptions.add_arguments(parser)
    return parser


def _read(paths: Sequence[Path], options: ReadOptions, like: Split | None = None) -> Split:
    examples = read_labelled(paths, options, known_labels=sorted(set(like.labels)) if like else None)
    print(examples.summary, flush=True)
    return Split(examples.texts, examples.labels)


@command
def main(argv: Arguments) -> None:
    arguments = _parser().parse_args(argv)
    require("train", "tensorflow", "platformdirs")
    if not 0 <= arguments.seed < 2**32:
        raise SentimentError(f"--seed must be from 0 to {2**32 - 1}, not {arguments.seed}")
    init_path = arguments.init and checkpoint_named(arguments.init)
    if not arguments.data:
        from train import imdb

        training, test = imdb.fetch()
        arguments.data, arguments.test = [training], arguments.test or test
    options = ReadOptions.from_arguments(arguments)
    data = _read(arguments.data, options)
    validation, test_split = (
        path and _read([path], options, data) for path in (arguments.validation, arguments.test)
    )
    out = arguments.out
    out.mkdir(parents=True, exist_ok=True)  # fail now rather than after training

    start_tensorflow()
    from export.checkpoint import Checkpoint
    from train import finetune
    from train.fit import Interrupted
    from train.run import save, train

    init = init_path and Checkpoint.load(init_path)
    recipe = finetune.recipe_for(init) if init else models.recipe_named(arguments.model or "bilstm")
    try:
        run = train(recipe, data, validation, seed=arguments.seed, init=init)
    except Interrupted as stopped:
        stopped.checkpoint.save(out / "interrupted.keras")
        print(f"Stopped. The best weights so far are in {out / 'interrupted.keras'}", file=sys.stderr)
        raise
    metrics = save(run, out, test_split)

    if not run.validation:
        print("There were too few texts to hold any out, so confidence is not calibrated.")
    for name in ("validation", "test"):
        if figures := metrics.get(name):
            print(f"{name.capitalize()}: accuracy {figures['accuracy']:.2%}, macro F1 {figures['f1']:.2%}")
    print(f"Wrote {out / 'model.keras'} and {out / 'metrics.json'}")


if __name__ == "__main__":
    main()
