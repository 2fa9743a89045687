"""Sentences with negation and contrast, put together from phrases so that their labels are known."""

import random
import tomllib
from pathlib import Path

from train.split import Split

_OPPOSITE = {"positive": "negative", "negative": "positive"}

# For each list of phrases: the patterns that keep a phrase's label, and those that turn it round.
_PATTERNS = {
    "adjectives": (
        ("{thing} is {x}", "{thing} was {x}", "{thing} is {degree} {x}", "{degree} {x}", "{x}", "it's {x}"),
        (
            *("{thing} is not {x}", "{thing} wasn't {x}", "{thing} isn't {x} at all", "{thing} is never {x}"),
            *("not {x}", "not {x} at all", "{thing} is far from {x}", "{thing} was not very {x}"),
            *("I don't think {thing} is {x}", "I wouldn't call it {x}", "it's not at all {x}"),
        ),
    ),
    "feelings": (
        ("I am {x}", "I'm {degree} {x} with {thing}", "we were {x}", "{degree} {x}"),
        ("I am not {x}", "I wasn't {x} with {thing}", "not {x} at all", "we were not very {x}"),
    ),
    "verbs": (
        ("{thing} {present}", "{thing} {past}", "{present}", "{past}", "{thing} always {present}"),
        (
            *("{thing} doesn't {x}", "{thing} does not {x}", "{thing} did not {x}", "didn't {x} at all"),
            *(
                "{thing} never {present}",
                "{thing} never {past}",
                "{thing} won't {x}",
                "{thing} rarely {present}",
            ),
            "{thing} no longer {present}",
        ),
    ),
    "deeds": (
        ("I would {x}", "we will definitely {x}", "would {x}"),
        ("I would not {x}", "I won't {x}", "we will never {x}", "wouldn't {x}"),
    ),
    "nouns": (
        ("lots of {x}", "{thing} has plenty of {x}", "nothing but {x}", "there was so much {x}"),
        (
            "no {x}",
            "no {x} at all",
            "I have had no {x}",
            "{thing} has no {x}",
            "I haven't had any {x}",
            "zero {x}",
        ),
    ),
    "sentences": (("{x}",), ()),
}
_CONTRASTS = (
    *("{other} but {main}", "{other}, but {main}", "{other}, however {main}", "{other}, yet {main}"),
    *("although {other}, {main}", "{main}, even though {other}"),
)


def composed(count: int, seed: int = 0) -> Split:
    phrases, rng = tomllib.loads(Path(__file__).with_name("phrases.toml").read_text()), random.Random(seed)

    def pick(items: str) -> str:
        return rng.choice(items.split(",")).strip()

    def clause(label: str) -> str:
        (kind,) = rng.choices(list(_PATTERNS), (8, 1, 4, 1, 1, 5))
        plain, negated = _PATTERNS[kind]
        patterns, side = (negated, _OPPOSITE[label]) if negated and rng.random() < 0.35 else (plain, label)
        forms = pick(phrases[side][kind]).split("/")
        words = dict(zip(("x", "present", "past"), forms, strict=False))
        text = rng.choice(patterns).format(
            thing=pick(phrases["things"]), degree=pick(phrases["degrees"]), **words
        )
        return f"{text} {pick(phrases['endings'])}" if rng.random() < 0.25 else text

    def sentence(label: str) -> str:
        text, shape = clause(label), rng.random()
        if shape < 0.25:
            text = rng.choice(_CONTRASTS).format(main=text, other=clause(_OPPOSITE[label]))
        elif shape < 0.4:
            text += rng.choice((" and ", ", ")) + clause(label)
        opening = f"{pick(phrases['openings'])} " if rng.random() < 0.3 else ""
        return opening + text + rng.choice("...!")

    labels = rng.choices(list(_OPPOSITE), k=count)
    return Split(list(map(sentence, labels)), labels)
