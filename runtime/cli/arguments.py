"""The options with which a command chooses its classifier."""

import argparse
import warnings
from pathlib import Path

from runtime.backends import BACKENDS
from runtime.classifier import Classifier
from runtime.cli.command import quiet


def add_model_arguments(parser: argparse.ArgumentParser, *, abstains: bool = True) -> None:
    group = parser.add_argument_group("the model")
    group.add_argument(
        "--model", type=Path, metavar="FILE", help="an exported file (default: the pretrained model)"
    )
    group.add_argument("--backend", choices=BACKENDS, help="the interpreter to run it on")
    group.add_argument("--threads", type=int, default=1, metavar="N", help="for batches (default: 1)")
    if abstains:
        group.add_argument(
            "--min-confidence", type=float, metavar="P", help="give no label below this probability"
        )
        group.add_argument(
            "--only", type=_names, metavar="LABEL,LABEL", help="choose among these of the model's labels"
        )
    parser.set_defaults(min_confidence=0.0, only=None)


def _names(listed: str) -> list[str]:
    return [name.strip() for name in listed.split(",")]


def load_classifier(arguments: argparse.Namespace) -> Classifier:
    """Load without the interpreter's log line, but with Python's warnings."""
    with warnings.catch_warnings(record=True) as caught, quiet():
        classifier = Classifier(
            arguments.model,
            backend=arguments.backend,
            threads=arguments.threads,
            min_confidence=arguments.min_confidence,
            only=arguments.only,
        )
    for warning in caught:
        warnings.showwarning(warning.message, warning.category, warning.filename, warning.lineno, line="")
    return classifier
