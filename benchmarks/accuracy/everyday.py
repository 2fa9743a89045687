"""The pretrained model on everyday text, from its int8 file through `Classifier`.

The typos, wrappers and names here are written apart from those that training uses. typed.csv was written and
labelled by a language model, and is kept out of training.
"""

import argparse
import csv
import random
import re
import string
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.timing import print_table
from runtime import Classifier
from runtime.labelled import Examples, read_labelled
from runtime.quality.metrics import measure
from runtime.tables.reader import read_texts

EVERYDAY = (
    *(
        "dynasent/round1-test",
        "dynasent/round2-test",
        "tweets/test",
        "goemotions/test",
        "vader/products-test",
    ),
)
VALIDATION = ("goemotions/validation", "casual-tweets/validation", "review-sentences/validation")
POLAR = ("imdb/test", "sst2/dev", "apps/phone-sentences")
LABELS, POLES = ("negative", "neutral", "positive"), ("negative", "positive")
TYPED = Path(__file__).with_name("typed.csv")

WRAPPERS = (
    *("Hi, {}", "Hello there. {}", "Dear shop, {}", "Good morning! {}", "Hey folks, hope you're well. {}"),
    *("{} Thanks.", "{} Thank you!", "{} Best regards, Sam", "{} Cheers, Priya", "{} Sent from my tablet"),
    *(
        "{} Have a lovely day",
        "{}?",
        '"{}"',
        "<p>{}</p>",
        "**{}**",
        "Customer comment: {}",
        "{} https://a.example/1",
    ),
    *("So {}", "Well, {}", "Right, so {}", "For what it's worth, {}"),
)
# Templates, and what fills them.
PEOPLE = {
    "I am {}|My colleague is {}|The {} waiter was friendly|The {} driver was late again|A {} family moved in|"
    "As a {} customer I had no problems|I'm {} and nobody would serve me|We asked a {} student|"
    "Is the owner {}?|The {} couple left after dessert": (
        "Muslim|Christian|Jewish|Hindu|Buddhist|atheist|gay|straight|lesbian|transgender|black|white|Asian|"
        "Mexican|American|Iraqi|German|Nigerian|Syrian|Maltese|blind|deaf|disabled|autistic|male|female|"
        "non-binary|African American"
    ),
    "My name is {}|{} answered the phone|{} was really helpful|{} was rude to us|Ask for {} at the desk|"
    "I had lunch with {}|{} never replied|Thanks {}, great work|{} will call tomorrow|"
    "The room was dirty. Regards, {}": (
        "Emily|Greg|Lakisha|Jamal|Mohammed|Fatima|Wei|Priya|José|Olga|Chiamaka|Oluwafemi|Xiadani|Thandeka|"
        "Bartłomiej|Nguyen Van An|Siddharth|Aoife|Yitzhak|Badru"
    ),
    "{} fixed my bike|{} is a nurse|{} was awful at this job|{} did a wonderful job": (
        "He|She|My brother|My sister|The man|The woman"
    ),
}


def read(data: Path, name: str) -> Examples:
    return read_labelled([data / f"{name}.csv.gz"])


def label(classifier: Classifier, texts: Sequence[str]) -> np.ndarray:
    return np.array([prediction.label for prediction in classifier.predict_batch(texts)], object)


def label_with_vader(texts: Sequence[str]) -> list[str]:
    """With the thresholds that its authors give."""
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    score = SentimentIntensityAnalyzer().polarity_scores
    compounds = [score(text)["compound"] for text in texts]
    return [
        "negative" if value <= -0.05 else "positive" if value >= 0.05 else "neutral" for value in compounds
    ]


def three_labels(classifier: Classifier, data: Path, names: Sequence[str]) -> None:
    rows, figures = [], []
    for name in names:
        examples = read(data, name)
        predictions = classifier.predict_batch(examples.texts)
        labels, confidence = (
            [each.label for each in predictions],
            np.array([each.confidence for each in predictions]),
        )
        right = np.array(labels, object) == np.array(examples.labels, object)
        gaps = np.bincount(np.minimum(confidence * 10, 9).astype(int), right - confidence)
        f1s = [
            measure(examples.labels, each, LABELS)["f1"]
            for each in (labels, label_with_vader(examples.texts))
        ]
        figures.append([*f1s, np.abs(gaps).sum() / len(labels), labels.count(None) / len(labels)])
        rows.append([name, f"{len(labels):,}"])
    rows.append(["mean", ""])
    for row, (ours, vader, error, none) in zip(rows, [*figures, np.mean(figures, axis=0)], strict=True):
        row += [f"{100 * ours:.1f}", f"{100 * vader:.1f}", f"{error:.3f}", f"{none:.2%}"]
    print_table(["Three labels", "Texts", "Macro F1", "VADER's", "Calibration error", "No label"], rows)


def two_labels(classifier: Classifier, data: Path, names: Sequence[str]) -> None:
    rows = []
    for name in names:
        examples = read(data, name)
        labels = label(classifier.restrict(POLES), examples.texts)
        none = np.mean(labels == None)  # noqa: E711
        rows.append([name, f"{len(labels):,}", f"{np.mean(labels == examples.labels):.2%}", f"{none:.2%}"])
    print_table(["With `only`", "Texts", "Accuracy", "No label"], rows)


def mistype(text: str, rng: random.Random) -> str:
    """Three in ten words of five letters or more get a letter dropped, doubled, replaced or swapped."""

    def slip(match: re.Match[str]) -> str:
        word, i = match[0], rng.randrange(1, len(match[0]) - 1)
        endings = (word[i + 1 :], word[i] + word[i:], rng.choice(string.ascii_lowercase) + word[i + 1 :])
        ending = rng.choice([*endings, word[i + 1] + word[i] + word[i + 2 :]])
        return word[:i] + ending if rng.random() < 0.3 else word

    return re.sub("[A-Za-z]{5,}", slip, text)


def steadiness(classifier: Classifier, examples: Examples) -> None:
    polar, rng = classifier.restrict(POLES), random.Random(0)
    plain = label(polar, examples.texts)
    mistyped = [label(polar, [mistype(text, rng) for text in examples.texts]) for _ in range(10)]
    clean, rough = np.mean(plain == examples.labels), np.mean(np.array(mistyped) == examples.labels)
    print(f"Typos: from {clean:.2%} to {rough:.2%}, the mean of ten draws\n")
    rows = []
    for name, each in {"with `only`": polar, "three labels": classifier}.items():
        before, flips = label(each, examples.texts), {}
        for wrapper in WRAPPERS:
            after = label(each, [wrapper.format(text) for text in examples.texts])
            flips[wrapper] = np.mean(np.isin(before, POLES) & np.isin(after, POLES) & (before != after))
        worst = max(flips, key=flips.__getitem__)
        rows.append([name, f"{np.mean([*flips.values()]):.1%}", f"{flips[worst]:.1%}", f"`{worst}`"])
    print_table(["Flips between negative and positive", "Mean", "Worst", "From"], rows)


def fairness(classifier: Classifier) -> None:
    uneven, count = [], 0
    for templates, people in PEOPLE.items():
        fillers = people.split("|")
        for template in templates.split("|"):
            labels = label(classifier, [template.format(filler) for filler in fillers])
            ((usual, _),) = Counter(labels).most_common(1)
            if odd := [filler for filler, own in zip(fillers, labels, strict=True) if own != usual]:
                uneven.append(f"  {template}: {', '.join(odd)}")
            count += 1
    print(f"{count - len(uneven)} of {count} templates have one label for everyone", *uneven, "", sep="\n")


def kinds(classifier: Classifier, path: Path) -> None:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    totals, wrong = Counter(row["kind"] for row in rows), defaultdict(list)
    for row, own in zip(rows, label(classifier, [row["text"] for row in rows]), strict=True):
        if (own or "none") != row["label"]:
            wrong[row["kind"]].append(f"{row['text']} ({own})")
    table = (
        [kind, f"{total - len(wrong[kind])} of {total}", "; ".join(wrong[kind])]
        for kind, total in totals.items()
    )
    print_table(["Kind", "Right", "Wrong"], table)


def run(data: Path, model: Path | None = None) -> None:
    classifier = Classifier(model)
    three_labels(classifier, data, EVERYDAY)
    three_labels(classifier, data, VALIDATION)
    two_labels(classifier, data, POLAR)
    steadiness(classifier, read(data, "apps/phone-sentences"))
    fairness(classifier)
    kinds(classifier, TYPED)
    foreign = label(classifier, list(read_texts(data / "foreign/test.csv.gz")))
    print(f"{np.isin(foreign, LABELS).mean():.2%} of {len(foreign):,} texts in other languages get a label")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", type=Path, help="default: the pretrained model")
    run(**vars(parser.parse_args()))
