"""Sentences with negation and contrast, put together from phrases so that their labels are known."""

import random
import tomllib
from pathlib import Path

from runtime.labelled import Examples

_OPPOSITE = {"positive": "negative", "negative": "positive"}
_KINDS = {"adjectives": 8, "feelings": 2, "verbs": 4, "deeds": 1, "nouns": 1, "sentences": 5}  # how often


def composed(count: int, seed: int = 0) -> Examples:
    phrases, rng = tomllib.loads(Path(__file__).with_name("phrases.toml").read_text()), random.Random(seed)

    def pick(items: str) -> str:
        return rng.choice(items.split(",")).strip()

    def clause(label: str) -> str:
        (kind,) = rng.choices(list(_KINDS), list(_KINDS.values()))
        turned = kind in phrases["turning"] and rng.random() < 0.35
        pattern, side = (
            pick(phrases["turning" if turned else "keeping"][kind]),
            _OPPOSITE[label] if turned else label,
        )
        forms = pick(phrases[side][kind]).split("/")
        words = dict(zip(("x", "present", "past"), forms, strict=False))
        text = pattern.format(thing=pick(phrases["things"]), degree=pick(phrases["degrees"]), **words)
        return f"{text} {pick(phrases['endings'])}" if rng.random() < 0.25 else text

    def sentence(label: str) -> str:
        text, shape = clause(label), rng.random()
        if shape < 0.25:
            text = rng.choice(phrases["contrasts"]).format(main=text, other=clause(_OPPOSITE[label]))
        elif shape < 0.4:
            text += rng.choice((" and ", ", ")) + clause(label)
        opening = f"{pick(phrases['openings'])} " if rng.random() < 0.3 else ""
        return opening + text + rng.choice("...!")

    labels = rng.choices(list(_OPPOSITE), k=count)
    return Examples(list(map(sentence, labels)), labels)
