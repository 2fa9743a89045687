"""Rebuild the pretrained model from public data. The same command resumes."""

import argparse
from pathlib import Path

import export
from export.sources import ARTIFACTS, PRETRAINED
from export.startup import start_tensorflow
from runtime import classifier
from runtime.cli.command import Arguments, command
from runtime.errors import require
from train.pretrained.corpora import read_corpora


def rebuild(data: Path, out: Path, *, never: list[Path], install: bool) -> list[Path]:
    """Returns the files that it wrote."""
    require("teacher", "torch", "transformers")
    corpora = read_corpora(data, never)
    out.mkdir(parents=True, exist_ok=True)
    start_tensorflow()
    from train.pretrained.build import build

    checkpoint, path = build(corpora, out), out / "model.keras"
    checkpoint.save(path)
    if not install:
        return [path]
    export.to_tflite(path, quantize="int8", out=classifier.PRETRAINED)
    checkpoint.save(PRETRAINED)
    return [path, PRETRAINED, classifier.PRETRAINED]


@command
def main(argv: Arguments) -> None:
    parser = argparse.ArgumentParser(prog="python -m train.pretrained", description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, metavar="DIR", help="see docs/reference/pretrained.md")
    add("--out", type=Path, default=ARTIFACTS / "pretrained", metavar="DIR", help="for the run's own files")
    add("--never", type=Path, action="append", default=[], metavar="FILE", help="more texts to keep out")
    add("--install", action="store_true", help="replace the package's pretrained model with the new one")
    for path in rebuild(**vars(parser.parse_args(argv))):
        print(f"Wrote {path}")


if __name__ == "__main__":
    main()
