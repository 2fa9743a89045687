"""Compare new texts with those that a model was trained on, and say whether it is time to retrain."""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from math import sqrt
from pathlib import Path
from typing import Any

from tqdm import tqdm

from runtime.classifier import Classifier, Prediction
from runtime.cli.arguments import add_model_arguments, load_classifier
from runtime.cli.command import Arguments, aligned, command
from runtime.errors import SentimentError
from runtime.quality.profile import NewWords, profile
from runtime.streaming import chunks
from runtime.tables.options import ReadOptions
from runtime.tables.reader import read_texts

RETRAIN = 3  # the exit status: 1 is an error and 2 a wrong option
MIN_TEXTS = 50  # fewer are too far from a normal distribution for the allowances below
LISTED_WORDS = 20

# The changes that matter. docs/figures.md has the measurements behind them.
UNKNOWN_RISE, CONFIDENCE_FALL, LABEL_MOVE = 0.03, 0.05, 0.20
STANDARD_ERRORS = 3  # the allowance for chance, on top of each

Figures = Mapping[str, Any]


@dataclass(frozen=True)
class Sign:
    change: float  # positive is for the worse
    limit: float


@dataclass(frozen=True)
class Drift:
    drifted: list[str]  # the signs that are over their limits; none if there are too few texts
    signs: dict[str, Sign]
    training: Figures
    now: Figures
    new_words: dict[str, int]  # to the number of texts that have it, the commonest first


def drift(classifier: Classifier, texts: Iterable[str]) -> Drift:
    """Reads `texts` once, in constant memory."""
    training = classifier.manifest.profile
    if not training:
        raise SentimentError(
            "this model holds no figures to compare with, as it was imported or had no validation split: "
            "make one with `python -m train`, from 50 distinct texts or more, and export it"
        )
    new_words = NewWords(classifier.tokenizer)

    def predict() -> Iterator[Prediction]:
        for chunk in chunks(texts):
            new_words.count(chunk)
            yield from classifier.restrict(None).predict_batch(chunk)

    now = profile(predict(), classifier.manifest.labels)
    if not now["texts"]:
        raise SentimentError("there are no texts to compare: check --input and --text-column")
    signs = {
        "unknown": _shift(training, now, "unknown", 1, UNKNOWN_RISE),
        "confidence": _shift(training, now, "confidence", -1, CONFIDENCE_FALL),
        "labels": _label_move(training, now),
    }
    drifted = [name for name, sign in signs.items() if sign.change > sign.limit and now["texts"] >= MIN_TEXTS]
    return Drift(drifted, signs, training, now, new_words.commonest(LISTED_WORDS))


def _chance(training: Figures, now: Figures, deviation: float) -> float:
    """The standard error of the difference between a mean at training and the same mean now."""
    return deviation * sqrt(1 / training["texts"] + 1 / now["texts"])


def _shift(training: Figures, now: Figures, name: str, worse: int, matters: float) -> Sign:
    # The larger deviation, since a few texts can be alike by accident.
    chance = _chance(training, now, max(training[name]["deviation"], now[name]["deviation"]))
    return Sign(worse * (now[name]["mean"] - training[name]["mean"]), matters + STANDARD_ERRORS * chance)


def _mix(of: Figures) -> list[float]:
    """Each label's share, and last the share of the texts that get none."""
    return [*of["labels"].values(), max(1 - sum(of["labels"].values()), 0.0)]


def _label_move(training: Figures, now: Figures) -> Sign:
    """The share of the texts that would need another label to restore the mix: the total variation."""
    pairs = list(zip(_mix(training), _mix(now), strict=True))
    # By chance alone, every label moves by up to a standard error, which adds up over many labels.
    usual = sum(sqrt(share * (1 - share)) for share in map(max, pairs)) / 2
    chance = _chance(training, now, usual + (STANDARD_ERRORS - 1) * 0.5)
    return Sign(sum(abs(a - b) for a, b in pairs) / 2, LABEL_MOVE + chance)


def _report(result: Drift) -> str:
    training, now = result.training, result.now
    titles = {"unknown": "unknown words", "confidence": "confidence", "labels": "label mix"}

    def row(name: str, sign: Sign, means: Sequence[str], direction: int = 1) -> list[str]:
        return [titles[name], *means, *(f"{direction * x:+.1%}" for x in (sign.change, sign.limit))]

    rows = [
        ["", "training", "now", "change", "limit"],
        ["texts", *(f"{of['texts']:,}" for of in (training, now)), "", ""],
    ]
    for name, direction in (("unknown", 1), ("confidence", -1)):
        rows.append(
            row(name, result.signs[name], [f"{of[name]['mean']:.1%}" for of in (training, now)], direction)
        )
    rows.append(row("labels", result.signs["labels"], ["", ""]))
    for label, *shares in zip([*training["labels"], "no label"], _mix(training), _mix(now), strict=True):
        rows.append([f"  {label}", *(f"{share:.1%}" for share in shares), "", ""])

    parts = ["\n".join(map(str.rstrip, aligned(rows).split("\n")))]
    if result.new_words:
        # An imported tokenizer may keep characters that a terminal would obey.
        listed = (
            f"{word if word.isprintable() else ascii(word)} ({n:,})" for word, n in result.new_words.items()
        )
        parts.append(f"New words, and how many texts have them: {', '.join(listed)}")
    if result.drifted:
        parts.append(
            f"Time to retrain. Over the limit: {', '.join(map(titles.__getitem__, result.drifted))}."
        )
    elif now["texts"] < MIN_TEXTS:
        parts.append(f"Too few texts to tell: collect {MIN_TEXTS} or more.")
    else:
        parts.append("No drift.")
    return "\n\n".join(parts)


@command
def main(argv: Arguments) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m runtime.drift",
        description=__doc__,
        epilog=f"The exit status is {RETRAIN} when it is time to retrain, and 0 when it is not.",
    )
    parser.add_argument(
        "--input", type=Path, required=True, metavar="FILE", help="new texts; no labels needed"
    )
    parser.add_argument("--json", action="store_true", help="print one object, with shares as fractions")
    add_model_arguments(parser, abstains=False)
    ReadOptions.add_arguments(parser, labelled=False)
    arguments = parser.parse_args(argv)
    texts = read_texts(arguments.input, ReadOptions.from_arguments(arguments))
    classifier = load_classifier(arguments)
    with tqdm(texts, unit=" texts", disable=None, leave=False) as counted:
        result = drift(classifier, counted)
    print(json.dumps(asdict(result)) if arguments.json else _report(result), flush=True)
    if result.drifted:
        sys.exit(RETRAIN)


if __name__ == "__main__":
    main()
