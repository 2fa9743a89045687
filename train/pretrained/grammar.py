"""Texts put together from the phrases of phrases.toml, so that their labels are known."""

import random
import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from runtime.labelled import Examples

LABELS = NEGATIVE, NEUTRAL, POSITIVE = "negative", "neutral", "positive"

_OPPOSITE = {POSITIVE: NEGATIVE, NEGATIVE: POSITIVE}
_SLOT = re.compile(r"\{([~=#]?)(\w+)(?:\.(\d))?\}")
_SHARES = {NEGATIVE: 0.38, NEUTRAL: 0.24, POSITIVE: 0.38}


@cache
def read_lists(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


def split_items(listed: str) -> list[str]:
    items: list[str] = []
    for item in map(str.strip, listed.split(",")):
        repeated = re.fullmatch(r"(\d+)\*(.+)", item)
        items += [repeated[2]] * int(repeated[1]) if repeated else [item]
    return items


class Grammar:
    """`real` has short real texts of each label."""

    def __init__(self, seed: int, real: Mapping[str, Sequence[str]] = {}) -> None:
        self.rng = random.Random(seed)
        phrases, people = read_lists("phrases"), read_lists("people")
        shared = {name: split_items(listed) for name, listed in phrases.items() if name not in LABELS}
        shared["group"] = people["groups"].split() + 5 * split_items(people["other_groups"])
        self._names = people["names"].title().split() + 2 * split_items(people["other_names"])
        self._lists: dict[str, dict[str, Sequence[str]]] = {}
        for label in LABELS:
            own = {name: split_items(listed) for name, listed in phrases[label].items()}
            self._lists[label] = {**shared, **own, "real": real.get(label, ())}

    def compose(self, count: int) -> Examples:
        labels = self.rng.choices(list(_SHARES), list(_SHARES.values()), k=count)
        texts = [self.pick("text", label) + self.rng.choice(("", "", "", ".", ".", "!")) for label in labels]
        return Examples(texts, labels)

    def pick(self, name: str, label: str = NEUTRAL) -> str:
        if name == "name":
            return self.make_name()
        item = self.rng.choice(self._lists[label][name])
        return item if name == "real" else _SLOT.sub(lambda slot: self._fill(slot, label), item)

    def make_name(self) -> str:
        """Half are made up from parts of others, so that the model learns to pass over names it lacks."""
        name = self.rng.choice(self._names)
        if self.rng.random() < 0.5:
            return name
        middle, last = (self.rng.choice(self._names).lower() for _ in range(2))
        return (
            name[: self.rng.randint(2, 4)]
            + middle[1 : self.rng.randint(1, 4)]
            + last[-self.rng.randint(2, 4) :]
        )

    def _fill(self, slot: re.Match[str], label: str) -> str:
        sign, name, form = slot.groups()
        if sign == "~":
            label = _OPPOSITE[label]
        text = self.pick(name, NEUTRAL if sign == "=" else label)
        if form:
            return text.split("/")[int(form)]
        return "#" + text.replace(" ", "") if sign == "#" else text
