"""`python -m train.pretrained`: rebuild the pretrained model."""

import argparse
from functools import partial
from pathlib import Path

from export.sources import ARTIFACTS, PRETRAINED, sample_beside
from export.startup import start_tensorflow
from runtime import classifier
from runtime.cli.command import Arguments, command
from runtime.errors import require
from runtime.labelled import read_labelled
from train.pretrained.corpora import Corpora


@command
def main(argv: Arguments) -> None:
    parser = argparse.ArgumentParser(prog="python -m train.pretrained", description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, metavar="DIR", help="the folder that docs/figures.md describes")
    add("--out", type=Path, default=ARTIFACTS / "pretrained", metavar="DIR", help="for the run's own files")
    add("--install", action="store_true", help="replace the package's pretrained model with the new one")
    arguments = parser.parse_args(argv)
    require("teacher", "torch", "transformers")
    corpora, show = Corpora.read(arguments.data), partial(print, flush=True)
    arguments.out.mkdir(parents=True, exist_ok=True)

    start_tensorflow()
    from export import pipeline, tflite
    from train.pretrained.curriculum import build
    from train.run import figures, save

    run = build(corpora, arguments.out, show)
    save(run, arguments.out)
    for name, split in corpora.validation.items():
        show(f"Validation, {name}: accuracy {figures(run.checkpoint, split)['accuracy']:.2%}")
    show(f"Wrote {arguments.out / 'model.keras'}")
    if arguments.install:
        sample = read_labelled([sample_beside(PRETRAINED)])
        pipeline.export(run.checkpoint, tflite.convert, "int8", classifier.PRETRAINED, sample)
        run.checkpoint.save(PRETRAINED)
        show(f"Wrote {PRETRAINED} and {classifier.PRETRAINED}")


if __name__ == "__main__":
    main()
