"""`python -m train.text.wordnet DICT`: make synonyms.txt again from the `dict` folder of WordNet 3.0.

Words are synonyms here only if their commonest meaning is the same. Rare meanings are where a thesaurus
turns `terrible` into `tremendous`.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from runtime.cli.command import Arguments, command
from train.data.outputs import write_text
from train.text.english import NEGATIONS, stop_words
from train.text.wordnet import TABLE

_PARTS = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}
_POINTED = {"n": "noun", "v": "verb", "a": "adj", "s": "adj", "r": "adv"}


def groups(folder: Path) -> list[list[str]]:
    def rows(name: str) -> Iterator[list[str]]:
        lines = (folder / name).read_text(encoding="utf-8").splitlines()
        return (line.split() for line in lines if not line.startswith(" "))

    members, opposites = {}, defaultdict(set)
    for part in set(_PARTS.values()):
        for offset, _, _, size, *rest in rows(f"data.{part}"):
            members[part, offset] = {word.partition("(")[0] for word in rest[: 2 * int(size, 16) : 2]}
            pointers = rest[: rest.index("|")]
            for place in (place for place, symbol in enumerate(pointers) if symbol == "!"):
                opposites[part, offset].add((_POINTED[pointers[place + 2]], pointers[place + 1]))
    antonyms = defaultdict[str, set[str]](set)
    for meaning, others in opposites.items():
        for word in members[meaning]:
            antonyms[word].update(*(members[other] for other in others))

    senses = defaultdict(list)
    for key, offset, number, uses in rows("index.sense"):
        word, _, kind = key.partition("%")
        senses[word].append((-int(uses), int(number), _PARTS[kind[0]], offset))
    # `saw` is seldom the tool, but WordNet files its uses under `see`.
    inflected = {row[0] for part in _PARTS.values() for row in rows(f"{part}.exc")}
    inflected |= {f"{word}s" for word in senses}
    excluded = inflected | NEGATIONS | set(stop_words())
    by_meaning = defaultdict(list)
    for word, (*_, part, offset) in ((word, min(options)) for word, options in senses.items()):
        if re.fullmatch("[a-z]{3,}", word) and word in members[part, offset] and word not in excluded:
            by_meaning[part, offset].append(word)
    return sorted(
        sorted(group)
        for group in by_meaning.values()
        if len(group) > 1 and not any(antonyms[word] & (set(group) - {word}) for word in group)
    )


@command
def main(argv: Arguments) -> None:
    parser = argparse.ArgumentParser(prog="python -m train.text.wordnet", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DICT")
    write_text(TABLE, "".join(" ".join(group) + "\n" for group in groups(parser.parse_args(argv).folder)))


if __name__ == "__main__":
    main()
