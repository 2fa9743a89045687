"""A model's rules and vocabulary as a Hugging Face `tokenizer.json`, which stock libraries can follow.

Spellings may share an id. That lets the file's tokens tell what its ids cannot: how many words are known.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from string import ascii_uppercase
from typing import Any

import numpy as np

from runtime.errors import SentimentError
from runtime.modelfile.manifest import Manifest
from runtime.text.rules import Action, Rules
from runtime.text.splitter import Splitter, nfkc
from runtime.text.tokenizer import CONTINUES, MAX_PIECED_CHARACTERS, Encoded

Json = dict[str, Any]

UNKNOWN, SYMBOL, START = "[UNK]", "[SYMBOL]", "[START]"  # a symbol that the vocabulary lacks is no word
LEFT_OUT = 2**31 - 1  # the id of words that the model must not see, as the format cannot drop a token

_LINK = "[!-\u07ff]"
# Format 1 decodes any number. No file can, so this one decodes the numbers of the named entities.
_NUMBERED_ENTITY = re.compile("&#[0-9xX]")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Tokens:
    """Those that are not simply a known word."""

    start: str
    unknown: str
    continues: str  # what a word's later pieces start with
    no_words: Sequence[str]


class StockTokenizer:
    """Hugging Face's `tokenizers` on such a file, read as sentiment.js reads their JavaScript library."""

    def __init__(self, content: Json, rules: Rules) -> None:
        import tokenizers

        self._rules, self._names = rules, name_tokens(rules)
        self._library = tokenizers.Tokenizer.from_str(json.dumps(content))
        self._nfkc = tokenizers.normalizers.NFKC().normalize_str

    def covers(self, text: str) -> bool:
        """False for the three kinds of text that docs/platforms/web.md lists as exceptions."""
        if _SURROGATE.search(text) or (self._rules.entities and _NUMBERED_ENTITY.search(text)):
            return False
        return self._nfkc(text) == nfkc(text)  # the library's Unicode is older than Python's

    def encode(self, text: str) -> Encoded:
        encoding, names = self._library.encode(text), self._names
        ids = [id_ for id_ in encoding.ids if id_ != LEFT_OUT]
        if self._rules.distinct:
            ids = list(dict.fromkeys(ids))
        known = unknown = 0
        for token, following in pairwise([*encoding.tokens, ""]):
            if token == names.start or token in names.no_words or token.startswith(names.continues):
                continue
            if token == names.unknown or following.startswith(names.continues):
                unknown += 1
            else:
                known += 1
        return np.array(ids, "<i4").tobytes(), known, unknown


def describe(manifest: Manifest) -> Json:
    """The content of a `tokenizer.json`. Raise `SentimentError` if the format cannot state the rules."""
    rules, ids = manifest.rules, _list_ids(manifest)
    pieced = rules.pieces and any(spelling.startswith(CONTINUES) for spelling in ids)
    if rules.hash_buckets:
        raise _refusal("it hashes the words that its vocabulary lacks")
    if pieced and rules.stop_words:
        raise _refusal("it drops stop words, which WordPiece would take for the first pieces of other words")
    replacements = (*(new for _, new in rules.replacements), *(s.replacement for s in rules.substitutions))
    if any("$" in new for new in replacements):
        raise _refusal("a rule of it writes a $, which JavaScript takes for a group")
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [],
        "normalizer": {"type": "Sequence", "normalizers": [*_clean(rules), *_space_words(rules, ids)]},
        # JavaScript's library ignores a split at plain spaces, so this one keeps what is between them.
        "pre_tokenizer": {
            "type": "Split",
            "pattern": {"Regex": "[^ ]+"},
            "behavior": "Removed",
            "invert": True,
        },
        "post_processor": None if rules.start_id is None else _start_with(rules.start_id),
        "decoder": None,
        "model": {
            "type": "WordPiece",
            "unk_token": UNKNOWN,
            "continuing_subword_prefix": name_tokens(rules).continues,
            "max_input_chars_per_word": MAX_PIECED_CHARACTERS if pieced else max(map(len, ids)),
            "vocab": ids,
        },
    }


def check(manifest: Manifest, content: Json, texts: Iterable[str]) -> None:
    """Raise `SentimentError` unless `tokenizers` reads the texts and every spelling as the model does."""
    own, stock = manifest.tokenizer(), StockTokenizer(content, manifest.rules)
    spellings = " ".join(manifest.vocabulary).split(" ")
    lines = [" ".join(spellings[start : start + 20]) for start in range(0, len(spellings), 20)]
    for text in filter(stock.covers, (*texts, *lines)):
        if stock.encode(text) != own.encode(text):
            words = [word for word in text.split() if stock.encode(word) != own.encode(word)]
            raise _refusal(f"the two read {(words or [text])[0][:200]!a} differently")


def name_tokens(rules: Rules) -> Tokens:
    action = Splitter(rules).action
    marks = [mark for mark in map(chr, range(128)) if action(mark) in ("isolate", "symbol")]
    # No spelling starts with a space, so without pieces none is taken for one.
    return Tokens(START, UNKNOWN, CONTINUES if rules.pieces else " ", [SYMBOL, *marks])


def _list_ids(manifest: Manifest) -> dict[str, int]:
    rules = manifest.rules
    ids = dict.fromkeys((UNKNOWN, SYMBOL), LEFT_OUT if rules.unknown_id is None else rules.unknown_id)
    if rules.start_id is not None:
        ids[START] = rules.start_id
    for id_, spellings in enumerate(manifest.vocabulary):
        ids |= {word: id_ for word in spellings.split(" ") if word and not _SURROGATE.search(word)}
    return ids | dict.fromkeys(rules.stop_words, LEFT_OUT)


def _clean(rules: Rules) -> Iterator[Json]:
    """The steps that rewrite the whole text."""
    # `&amp;` comes last, or `&amp;lt;` would be decoded twice.
    for name, text in sorted(rules.entities.items(), key=lambda entity: entity[1] == "&"):
        code = ord(text)
        yield _replace(f"&(?:{name}|#0*{code}|#[xX]0*(?:{code:x}|{code:X}));", text)
    if rules.normalize:
        yield {"type": "NFKC"}
    if rules.lower == "unicode":
        yield {"type": "Lowercase"}
    for old, new in rules.replacements:
        yield _replace(old, new, kind="String")
    for each in rules.substitutions:
        yield _replace(each.pattern, each.replacement)
    for marker in rules.link_markers:
        yield _replace(f"(?<!{_LINK}){_LINK}*{re.escape(marker)}{_LINK}*", " ")


def _space_words(rules: Rules, ids: dict[str, int]) -> Iterator[Json]:
    """The steps that leave words with spaces between them."""
    if deleted := _ranges(rules, "delete"):
        yield _replace(f"[{deleted}]", "")
    if separating := _ranges(rules, "separate"):
        yield _replace(f"[{separating}]", " ")
    if alone := _ranges(rules, "isolate", "symbol"):
        yield _replace(f"(?<=[^ ])(?=[{alone}])|(?<=[{alone}])(?=[^ ])", " ")
    if rules.lower == "ascii":
        yield from (_replace(letter, letter.lower(), kind="String") for letter in ascii_uppercase)
    for each in rules.respellings:
        yield _replace(each.pattern, each.replacement)
    if symbols := _ranges(rules, "symbol"):
        action = Splitter(rules).action
        listed = "".join(_escape(ord(word)) for word in ids if len(word) == 1 and action(word) == "symbol")
        yield _replace(f"[{symbols}](?<![ {listed}])", SYMBOL)


def _ranges(rules: Rules, *actions: Action) -> str:
    """The inside of a class of the characters that get one of these actions."""
    chosen = [(first, last) for first, last, action in rules.characters if action in actions]
    return "".join(_escape(first) + (f"-{_escape(last)}" if last > first else "") for first, last in chosen)


def _escape(code: int) -> str:
    return f"\\x{{{code:x}}}"


def _replace(old: str, new: str, kind: str = "Regex") -> Json:
    return {"type": "Replace", "pattern": {kind: old}, "content": new}


def _start_with(id_: int) -> Json:
    template = [{"SpecialToken": {"id": START, "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}]
    return {
        "type": "TemplateProcessing",
        "single": template,
        "pair": [*template, {"Sequence": {"id": "B", "type_id": 0}}],
        "special_tokens": {START: {"id": START, "ids": [id_], "tokens": [START]}},
    }


def _refusal(reason: str) -> SentimentError:
    return SentimentError(
        f"a tokenizer.json cannot state this model's rules, so nothing was written: {reason}. "
        "Train it with the default settings, or export it with export.tflite or export.onnx"
    )
