"""A TFLite file for MediaPipe's TextClassifier, which does its own tokenizing.

MediaPipe only splits at delimiters and looks the pieces up as they are. So the checkpoint first gets rules
that do just that, and a vocabulary with the usual spellings of each word. The file's manifest then describes
MediaPipe's tokenizer exactly, and the ordinary check measures what MediaPipe's users will get.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from runtime.errors import SentimentError
from runtime.modelfile.manifest import Manifest
from runtime.text.padding import Padding
from runtime.text.rules import Action, Rules
from runtime.text.splitter import utf8
from runtime.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from export.checkpoint import Checkpoint

LENGTH, MAX_LENGTH = 512, 16_384  # in words. Every text takes as long as one of the full length
VOCABULARY = "vocab.txt"
_SPECIAL = _PAD, _UNKNOWN, _START = "<PAD>", "<UNKNOWN>", "<START>"
_REGEX_TOKENIZER = 6  # in the union ProcessUnitOptions

_APOSTROPHES = "'’"
# Where a word may have lost one: don't, it's, we'll, I've, you're, he'd, I'm, l'amour, qu'il.
_APOSTROPHE_PLACES = re.compile(
    r"(?<=n)(?=t$)|(?<=.)(?=(?:s|ll|ve|re)$)|(?<=[eiouty])(?=[dm]$)|(?:(?<=^[cdjlmnst])|(?<=^qu))(?=[aeiouhéêy])"
)
# Each spelling is stored twice, uncompressed, so rarer words get only two: as is, and capitalized.
_FULLY_SPELLED = 3000
# Whatever the model's rules: white space would break a line of the vocabulary, and surrogates have no UTF-8.
_ALWAYS_DELIMITERS = (*range(0x21), *range(0xD800, 0xE000))


def adapt(checkpoint: Checkpoint, length: int | None = None) -> Checkpoint:
    """The same model behind MediaPipe's tokenizer, which reads the first `length` words."""
    manifest = checkpoint.manifest
    _require_followable(manifest)
    padding = manifest.padding
    if padding.length and length not in (None, padding.length):
        raise SentimentError(f"this model always reads {padding.length} words: leave out --length")
    rules = _splitting_only(manifest.rules)
    padding = replace(padding, length=padding.width(length or LENGTH), cut="post")
    vocabulary = _spelled_out(manifest, rules, padding)
    return replace(
        checkpoint, manifest=replace(manifest, rules=rules, vocabulary=vocabulary, padding=padding)
    )


def convert(checkpoint: Checkpoint, quantize: str) -> bytes:
    """`checkpoint` comes from `adapt`."""
    from export.formats import metadata
    from export.formats.bundle import bundle
    from export.graph import Tensor, lowering

    manifest = checkpoint.manifest
    ids = np.ones((1, manifest.padding.width(1)), np.int32)
    graph = lowering.lower(checkpoint.model, manifest.padding, ids=Tensor((ids, ids)))
    if any(node.subgraphs for node in graph.nodes()):
        raise _refusal("its recurrent layer needs a loop")
    listing = metadata.associated_file(VOCABULARY, metadata.VOCABULARY)
    tokenizer = {0: _REGEX_TOKENIZER, 1: {0: _delimiter_pattern(manifest.rules), 1: [listing]}}
    lines = (f"{word} {id_}\n" for id_, entry in enumerate(manifest.vocabulary) for word in _words(entry))
    return bundle(graph, manifest, quantize, [tokenizer], {VOCABULARY: "".join(lines)}, compress=False)


def _require_followable(manifest: Manifest) -> None:
    rules, tokenizer = manifest.rules, manifest.tokenizer()
    common = [word for entry in manifest.vocabulary[:1000] for word in _words(entry)]
    stand_alone = sum(len(tokenizer.words(word * 2)) > 1 for word in common)
    obstacles = {
        "it hashes words": rules.hash_buckets,
        "it leaves out repeated, unknown or stop words": (
            rules.distinct or rules.unknown_id is None or rules.stop_words
        ),
        "it pads on the left": manifest.padding.pad == "pre",
        "it reads single characters, as in Chinese, and not whole words": stand_alone > len(common) / 2,
    }
    for reason, holds in obstacles.items():
        if holds:
            raise _refusal(reason)


def _refusal(reason: str) -> SentimentError:
    return SentimentError(
        f"MediaPipe cannot run this model, because {reason}: "
        "export it without --target, for the Android library or a plain LiteRT interpreter"
    )


def _splitting_only(rules: Rules) -> Rules:
    """What `rules` remove becomes a delimiter, as do marks like `!`, which MediaPipe cannot keep."""
    delimiters = set(_ALWAYS_DELIMITERS)
    for first, last, action in rules.characters:
        delimiters.update(range(first, min(last + 1, 128) if action == "isolate" else last + 1))
    tokenizer = Tokenizer(rules)
    delimiters -= {ord(mark) for mark in _APOSTROPHES if len(tokenizer.words(f"a{mark}b")) == 1}
    markup = [old for old, new in rules.replacements if new == " "]
    markup += [f"&{name};" for name, text in rules.entities.items() if set(map(ord, text)) <= delimiters]
    return Rules(
        replacements=[(literal, " ") for literal in markup],
        characters=list(_ranges(delimiters)),
        unknown_id=rules.unknown_id,
        start_id=rules.start_id,
    )


def _ranges(codes: set[int]) -> Iterator[tuple[int, int, Action]]:
    firsts = sorted(code for code in codes if code - 1 not in codes)
    lasts = sorted(code for code in codes if code + 1 not in codes)
    return ((first, last, "separate") for first, last in zip(firsts, lasts, strict=True))


def _delimiter_pattern(rules: Rules) -> str:
    """In RE2's syntax. Markup comes first, as it begins with a delimiter of its own."""

    def escaped(codes: Iterable[int], joint: str = "") -> str:
        return joint.join(rf"\x{{{code:x}}}" for code in codes)

    markup = [escaped(map(ord, old)) for old, _ in rules.replacements]
    characters = "".join(escaped((first, last), "-") for first, last, _ in rules.characters)
    return "|".join([*markup, f"[{characters}]"])


def _spelled_out(manifest: Manifest, rules: Rules, padding: Padding) -> list[str]:
    """Each id's spellings: those that the model reads as that id, and that `rules` leave whole."""
    own, splitter = manifest.tokenizer(), Tokenizer(rules)
    entries: list[list[str]] = [[] for _ in manifest.vocabulary]
    for id_, entry in enumerate(manifest.vocabulary):
        for word in _words(entry):
            entries[id_] += [
                spelling
                for spelling in _spellings(word, id_ < _FULLY_SPELLED)
                if own.words(spelling) == [utf8(word)]
                and splitter.words(spelling) == [utf8(spelling)]
                and spelling not in _SPECIAL
            ]
    for name, special_id in ((_PAD, padding.id), (_UNKNOWN, rules.unknown_id), (_START, rules.start_id)):
        if special_id is not None:
            entries[special_id].append(name)
    return [" ".join(entry) for entry in entries]


def _spellings(word: str, fully: bool) -> Iterable[str]:
    forms = [word, word.upper().lower()]  # the second has the Greek final sigma
    cases: list[Callable[[str], str]] = [str, str.capitalize]
    if fully:
        places = [match.start() for match in _APOSTROPHE_PLACES.finditer(word)]
        forms += [word[:place] + mark + word[place:] for place in places for mark in _APOSTROPHES]
        forms.append(word.replace("ss", "ß"))
        cases.append(str.upper)
    return dict.fromkeys(case(form) for form in forms for case in cases)


def _words(entry: str) -> list[str]:
    return list(filter(None, entry.split(" ")))
