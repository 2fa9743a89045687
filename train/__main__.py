"""`python -m train`: fit a model to labelled texts."""

import argparse
import sys
from functools import partial
from pathlib import Path

from export.sources import ARTIFACTS, checkpoint_named
from export.startup import start_tensorflow
from runtime.cli.command import Arguments, command
from runtime.errors import SentimentError
from train import models
from train.cli import arguments as shared
from train.cli import options
from train.distil.options import Teaching
from train.fitting import size


def _parser() -> argparse.ArgumentParser:
    parser = shared.parser("python -m train", "Fit a model to labelled texts.", ARTIFACTS)
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--model", choices=models.NAMES, help="default: bilstm")
    start.add_argument(
        "--init", type=Path, metavar="MODEL", help="a checkpoint to fine-tune, or `pretrained`"
    )
    parser.add_argument(
        "--max-size", type=size.parse, metavar="SIZE", help="of the int8 TFLite file, such as 300kB"
    )
    options.add_arguments(parser)
    Teaching.add_arguments(parser)
    return parser


@command
def main(argv: Arguments) -> None:
    arguments = _parser().parse_args(argv)
    changes = options.given(arguments, init=bool(arguments.init))
    Teaching.check(arguments)
    if arguments.translators:
        del changes["augment"]
    if arguments.init and arguments.max_size:
        raise SentimentError("--init keeps the earlier model's words and layers: leave out --max-size")
    init_path, out = arguments.init and checkpoint_named(arguments.init), arguments.out
    show, seed = partial(print, flush=True), arguments.seed
    data, validation, test_split = splits = shared.read_splits(arguments, show)
    teaching = Teaching.from_arguments(arguments, splits, show)

    start_tensorflow()
    from export.checkpoint import Checkpoint
    from train.fitting import finetune
    from train.fitting.loop import Interrupted
    from train.run import divided, save, train, unfitted

    init = Checkpoint.load(init_path) if init_path else None
    assistant = finetune.recipe_for(init) if init else models.recipe_named("bilstm")
    recipe = options.applied(models.recipe_named(arguments.model) if arguments.model else assistant, changes)
    data, validation = divided(recipe, data, validation, seed)
    if arguments.max_size:
        sized = partial(unfitted, data=data, validation=validation, more_texts=teaching.unlabelled)
        recipe = size.fitting(recipe, arguments.max_size, sized, narrow="embedding_size" not in changes)
        show(f"To fit --max-size: at most {recipe.words:,} words, with vectors of {recipe.embedding} numbers")
    trained = partial(train, data=data, validation=validation, seed=seed, init=init)
    try:
        lessons = teaching.lessons(recipe, data, validation, partial(trained, assistant), seed, show)
        if lessons:
            from train.distil.lessons import eased  # only teachers need its SciPy and scikit-learn

            recipe = eased(recipe, data, lessons, changes)
        run = trained(recipe, lessons=lessons)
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
    print(f"Wrote {out / 'model.keras'}, {out / 'metrics.json'} and {out / 'report.html'}")


if __name__ == "__main__":
    main()
