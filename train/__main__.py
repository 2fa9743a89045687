"""`python -m train`: fit a model to labelled texts."""

import argparse
import sys
from functools import partial
from pathlib import Path

from export.sources import ARTIFACTS, checkpoint_named
from export.startup import start_tensorflow
from runtime.command import Arguments, command
from train import arguments as shared
from train import models, options


def _parser() -> argparse.ArgumentParser:
    parser = shared.parser("python -m train", "Fit a model to labelled texts.", ARTIFACTS)
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--model", choices=models.NAMES, help="default: bilstm")
    start.add_argument(
        "--init", type=Path, metavar="MODEL", help="a checkpoint to fine-tune, or `pretrained`"
    )
    options.add_arguments(parser)
    return parser


@command
def main(argv: Arguments) -> None:
    arguments = _parser().parse_args(argv)
    changes = options.given(arguments, init=bool(arguments.init))
    init_path, out = arguments.init and checkpoint_named(arguments.init), arguments.out
    data, validation, test_split = shared.read_splits(arguments, partial(print, flush=True))

    start_tensorflow()
    from export.checkpoint import Checkpoint
    from train import finetune
    from train.fit import Interrupted
    from train.run import save, train

    init = Checkpoint.load(init_path) if init_path else None
    recipe = finetune.recipe_for(init) if init else models.recipe_named(arguments.model or "bilstm")
    try:
        run = train(options.applied(recipe, changes), data, validation, seed=arguments.seed, init=init)
    except Interrupted as stopped:
        stopped.checkpoint.save(out / "interrupted.keras")
        print(f"Stopped. The best weights so far are in {out / 'interrupted.keras'}", file=sys.stderr)
        raise
    metrics = save(run, out, test_split)

    if vectors := metrics.get("embeddings"):
        print(
            f"The vectors cover {vectors['covered']:,} of the vocabulary's {vectors['words']:,} words "
            f"({vectors['covered'] / vectors['words']:.1%}), and added {vectors['added']:,} words to it."
        )
    if not run.validation:
        print("There were too few texts to hold any out, so confidence is not calibrated.")
    for name in ("validation", "test"):
        if figures := metrics.get(name):
            print(f"{name.capitalize()}: accuracy {figures['accuracy']:.2%}, macro F1 {figures['f1']:.2%}")
    print(f"Wrote {out / 'model.keras'} and {out / 'metrics.json'}")


if __name__ == "__main__":
    main()
