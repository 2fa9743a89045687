"""A TFLite file for MediaPipe's TextClassifier, which does its own tokenizing.

MediaPipe's tokenizer for BERT lowers ASCII, makes each punctuation mark a token, and reads words in pieces.
The graph begins by mending that: it joins runs of tokens such as `don ' t` or `: )` into phrases, puts the
model's own ids in the place of each token or phrase, and closes the gaps.

The file's manifest describes MediaPipe's tokenizer, so our runtime gives MediaPipe's scores.
"""

import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain, product

import numpy as np

from export import graph
from export.checkpoint import Checkpoint
from export.formats.bundle import bundle
from export.graph import Subgraph, Tensor, op
from export.graph.lowering import lower
from export.options import MEDIAPIPE_LENGTH
from export.probes import list_common_words
from runtime.errors import SentimentError
from runtime.modelfile.manifest import Manifest
from runtime.text.padding import Padding
from runtime.text.rules import Action, Rules
from runtime.text.splitter import utf8
from runtime.text.tokenizer import CONTINUES, Tokenizer

_SPECIAL = _PAD, _UNKNOWN, _START, _END = "[PAD]", "[UNK]", "[CLS]", "[SEP]"
_LONGEST_PHRASE = 24  # tokens. Each costs a dozen ops
_MAX_BATCH = 2**14  # for our runtime. MediaPipe gives one text at a time
_SPACES = "\t\n\f\r "
_HAN = (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x2A6DF), (0x2A700, 0x2CEAF)
# Emoji and signs. MediaPipe leaves them inside a word, which is unknown as a whole unless they are pieces.
_SIGNS = (0xA0, 0xB7), (0x2000, 0x20BF), (0x2600, 0x27BF), (0xFE0F, 0xFE0F), (0x1F1E6, 0x1FAFF)

_SUBJECTS = "i", "you", "he", "she", "it", "we", "they", "that", "who"
_PHRASES = (
    *map("".join, product(":;=", ("", "-", "'"), ")(/|dps")),
    *["<3", "</3", "^^", "^_^", "-_-", "<br>", "<br/>", "<p>", "</p>", "&amp;", "&quot;", "&lt;", "&gt;"],
    *map("/".join, product(map(str, range(11)), ("5", "10"))),
    *["f*ck", "f**k", "f***", "f*cking", "f**king", "f***ing", "sh*t", "s**t", "'ll", "o'clock", "y'all"],
    *map("'".join, product(_SUBJECTS, ("m", "re", "ve", "d", "ll"))),
    *map("{}'ve".format, ["would", "could", "should", "must", "might"]),
    *map("{}n't".format, ["do", "does", "did", "is", "are", "was", "were", "has", "have", "had", "ai"]),
    *map("{}n't".format, ["ca", "could", "wo", "would", "should", "must", "need"]),
)
# Where a word of the vocabulary may have lost an apostrophe: it's, l'amour, qu'il.
_HALVES = re.compile("(.+)(s)"), re.compile("([cdjlmnst]|qu)([aeiouhéêy].*)")


def adapt(checkpoint: Checkpoint, length: int | None = None) -> Checkpoint:
    """The same model, reading the first `length` words."""
    manifest = checkpoint.manifest
    rules, padding = manifest.rules, manifest.padding
    if rules.hash_buckets:
        raise _refuse("it hashes words")
    if rules.distinct:
        raise _refuse("it leaves out repeated words")
    if padding.pad == "pre" or padding.id:
        raise _refuse("it pads on the left, or not with 0")
    if padding.length and length not in (None, padding.length):
        raise SentimentError(f"this model always reads {padding.length} words: leave out --length")
    padding = replace(padding, length=padding.width(length or MEDIAPIPE_LENGTH), cut="post")
    return replace(checkpoint, manifest=replace(manifest, padding=padding))


def convert(checkpoint: Checkpoint, quantize: str) -> bytes:
    """`checkpoint` comes from `adapt`."""
    own, width = checkpoint.manifest, checkpoint.manifest.padding.width(1)
    phrases = _Phrases(own)
    padding = Padding(length=2 * width + 2)  # with room for punctuation, [CLS] and [SEP]
    example = padding.stack([b""])
    tokens, mask, segments = (Tensor((example, example)) for _ in range(3))
    # MediaPipe ends even the longest text with [SEP], so the last place never counts.
    states = _join(_transpose(tokens)[:-1], phrases)
    ids = _transpose(_spell_out(states, phrases.ids, width))
    model = lower(checkpoint.model, own.padding, ids=ids)
    if any(node.subgraphs for node in model.nodes()):
        raise _refuse("its recurrent layer needs a loop")
    probes = [replace(probe, ids=phrases.bert.ids(probe.text).tolist()) for probe in own.probes]
    manifest = Manifest(
        labels=own.labels, rules=phrases.bert.rules, vocabulary=phrases.tokens, padding=padding, probes=probes
    )
    return bundle(Subgraph([tokens, mask, segments], model.outputs), manifest, quantize, bert=True)


def _refuse(reason: str) -> SentimentError:
    return SentimentError(
        f"MediaPipe cannot run this model, because {reason}: "
        "export it without --target, for the Android library or a plain LiteRT interpreter"
    )


class _Phrases:
    """A machine whose states are the tokens, and after them the phrases that begin with those."""

    def __init__(self, manifest: Manifest) -> None:
        self._own = Tokenizer(replace(manifest.rules, start_id=None), manifest.vocabulary)
        marks = [*string.punctuation, *filter(_is_punctuation, map(chr, range(128, 0x20000)))]
        rules = _make_bert_rules(marks)
        texts = [*_PHRASES, *self._find_apostrophes(manifest)]
        meanings = self._spell_tokens(manifest, marks)
        draft = Tokenizer(rules, list(meanings))
        for part in (word.decode() for text in (*texts, "http https") for word in draft.words(text)):
            if rules.unknown_id in draft.ids(part):  # as `didn` may be
                meanings[part] = self._list_ids(part)

        self.tokens = list(meanings)
        self.bert = Tokenizer(rules, self.tokens)
        self.ids = list(meanings.values())  # the model's, for each state
        self.joins: dict[tuple[int, int], int] = {}  # a state and the next token to the next state
        self._numbers = {token: number for number, token in enumerate(self.tokens)}
        for text in texts:
            self._add(text)
        self.ids[self._add("'s")] = meanings.get(f"{CONTINUES}s", [])
        self._remove_addresses()
        straight, curly = self._numbers["'"], self._numbers["’"]
        for (state, token), joined in list(self.joins.items()):
            self.joins[curly if state == straight else state, curly if token == straight else token] = joined

    def _list_ids(self, text: str) -> list[int]:
        return self._own.ids(f"{text} ").tolist()

    def _spell_tokens(self, manifest: Manifest, marks: Sequence[str]) -> dict[str, list[int]]:
        """Each token that MediaPipe should find, with the model's ids for it."""
        meanings = {}
        for id_, word in _list_words(manifest):
            meanings[word] = [id_]
            if len(word) == 1 and len(self._own.words(word * 2)) == 2:  # as for emoji, kana and Thai
                meanings[CONTINUES + word] = [id_]
        for _, word in _list_words(manifest):
            if not (word.isascii() and word == word.lower()):
                for spelling in (word, word.capitalize(), word.upper(), word.upper().lower()):
                    meanings.setdefault(utf8(spelling).lower().decode(errors="replace"), meanings[word])
        short = [
            word for word in list_common_words(manifest) if len(word) <= 4 and manifest.rules.respellings
        ]
        for stretched in (word + word[-1] * more for word in short for more in range(2, 7)):  # as in sooo
            meanings[stretched] = self._list_ids(stretched)
        for first, last in _SIGNS:
            for sign in map(chr, range(first, last + 1)):
                meanings[sign] = meanings[CONTINUES + sign] = self._list_ids(sign)
        meanings |= {mark: self._list_ids(mark) for mark in marks}
        meanings |= {word: [] for word in manifest.rules.stop_words}
        unknown, start = (
            [id_] if id_ else [] for id_ in (manifest.rules.unknown_id, manifest.rules.start_id)
        )
        special = {_PAD: [], _UNKNOWN: unknown, _START: start, _END: []}
        return special | {token: ids for token, ids in meanings.items() if _is_listable(token)}

    def _find_apostrophes(self, manifest: Manifest) -> Iterator[str]:
        for _, word in _list_words(manifest):
            if re.fullmatch(r"\w+'\w+", word):
                yield word
            for halves in filter(None, (pattern.fullmatch(word) for pattern in _HALVES)):
                if word.isalpha() and self._own.knows(utf8(max(halves.groups(), key=len))):
                    yield "'".join(halves.groups())

    def _add(self, phrase: str) -> int:
        """The state after the phrase. Each state on the way means what the model makes of its text."""
        _, state, *rest = self.bert.ids(phrase).tolist()
        text = self.tokens[state]
        for token in rest:
            text += self.tokens[token].removeprefix(CONTINUES)
            if (state, token) not in self.joins:
                self.joins[state, token] = self._add_state(self._list_ids(text))
            state = self.joins[state, token]
        return state

    def _add_state(self, ids: list[int]) -> int:
        self.ids.append(ids)
        return len(self.ids) - 1

    def _remove_addresses(self) -> None:
        if not self._own.words("@someone"):
            self._remove_after([self._add("@")], "_")
        if not self._own.words("http://example.com/a"):
            host = self._remove_after([self._add("http://"), self._add("https://")], ".-")
            path = self.joins[host, self._numbers["/"]] = self._add_state([])
            self._remove_after([path], "/-_?=&#%")

    def _remove_after(self, starts: Sequence[int], marks: str) -> int:
        """Spaces are lost, so an address is a word and those that `marks` tie to it. Gives its last state."""
        after_mark, after_word = self._add_state([]), self._add_state([])
        for number, token in enumerate(self.tokens):
            if token in marks:
                self.joins |= {(state, number): after_mark for state in (*starts, after_mark, after_word)}
            elif token.isalnum() or token == _UNKNOWN:
                self.joins |= {(state, number): after_word for state in (*starts, after_mark)}
            elif token.removeprefix(CONTINUES).isalnum():
                self.joins[after_word, number] = after_word
        return after_word


def _list_words(manifest: Manifest) -> Iterator[tuple[int, str]]:
    return ((id_, word) for id_, entry in enumerate(manifest.vocabulary) for word in entry.split(" ") if word)


def _is_listable(token: str) -> bool:
    """Whether it can be a line of MediaPipe's vocabulary, and leaves the special tokens theirs."""
    return token not in _SPECIAL and not re.search("[\0- \ud800-\udfff]", token)


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character).startswith("P")


def _make_bert_rules(marks: Iterable[str]) -> Rules:
    characters: list[tuple[int, int, Action]] = [(first, last, "isolate") for first, last in _HAN]
    characters += [(code, code, "isolate") for code in map(ord, marks)]
    characters += [(code, code, "separate") for code in map(ord, _SPACES)]
    unknown, start = _SPECIAL.index(_UNKNOWN), _SPECIAL.index(_START)
    return Rules(
        lower="ascii", characters=sorted(characters), pieces=True, unknown_id=unknown, start_id=start
    )


def _join(tokens: Tensor, phrases: _Phrases) -> Tensor:
    """The state at the last token of each phrase, and 0 at its other tokens."""
    columns, table = _tabulate(phrases.joins, len(phrases.tokens), len(phrases.ids))
    token_columns, states = op("GATHER", columns, tokens), tokens
    for _ in range(_LONGEST_PHRASE - 1):
        joined = table.look_up(_delay(states, 1), token_columns)
        states = op("MAXIMUM", tokens, joined)
    continued = graph.pad_steps(op("MINIMUM", joined, [1])[1:], 0, 1)
    return states * (1 - continued)


def _tabulate(joins: Mapping[tuple[int, int], int], tokens: int, states: int) -> tuple[list[int], "_Table"]:
    """Each token's column, and a row for each state. Tokens that act alike share a column."""
    moves = defaultdict(list)
    for (state, token), joined in sorted(joins.items()):
        moves[token].append((state, joined))
    behaviours = [tuple(moves[token]) for token in range(tokens)]
    distinct = sorted(dict.fromkeys(behaviours), key=len, reverse=True)  # the busiest first, for short rows
    rows: list[list[int]] = [[] for _ in range(states)]
    for column, behaviour in enumerate(distinct):
        for state, joined in behaviour:
            rows[state] += [0] * (column - len(rows[state])) + [joined]
    columns = {behaviour: column for column, behaviour in enumerate(distinct)}
    return [columns[behaviour] for behaviour in behaviours], _Table(rows)


def _spell_out(states: Tensor, ids: Sequence[Sequence[int]], width: int) -> Tensor:
    """The states' ids one after another, cut or padded to `width`."""
    table, length = _Table(ids), states.shape[0]
    starts = _sum_earlier(table.measure(states), length)  # where each state's ids go
    # GATHER knows no batch, so lay the texts end to end, and find where each begins.
    firsts = _sum_earlier(op("RESHAPE", states[:1], [-1]) * 0 + length, _MAX_BATCH)
    states, starts = (op("RESHAPE", _transpose(x), [-1]) for x in (states, starts))
    places, sources, lasts = graph.constant(np.arange(width)[:, None]), firsts, firsts + (length - 1)
    for jump in reversed(_list_jumps(length)):  # search for the last state that starts at or before a place
        further = op("MINIMUM", sources + jump, lasts)
        sources = op("MAXIMUM", sources, further * _is_positive(places + 1 - op("GATHER", starts, further)))
    return table.look_up(op("GATHER", states, sources), places - op("GATHER", starts, sources))


class _Table:
    """Rows of any lengths, as constants of the graph."""

    def __init__(self, rows: Sequence[Sequence[int]]) -> None:
        self._starts = graph.constant(np.cumsum([1, *map(len, rows)]))
        self._values = graph.constant([0, *chain(*rows)])

    def measure(self, rows: Tensor) -> Tensor:
        return op("GATHER", self._starts, rows + 1) - op("GATHER", self._starts, rows)

    def look_up(self, rows: Tensor, columns: Tensor) -> Tensor:
        """0 past the end of a row."""
        places = op("GATHER", self._starts, rows) + columns
        return op(
            "GATHER", self._values, places * _is_positive(op("GATHER", self._starts, rows + 1) - places)
        )


def _is_positive(x: Tensor) -> Tensor:
    return graph.clip(x, 0, 1)


def _transpose(x: Tensor) -> Tensor:
    return op("TRANSPOSE", x, [1, 0])


def _delay(x: Tensor, steps: int) -> Tensor:
    return graph.pad_steps(x, steps, 0)[:-steps]


def _sum_earlier(x: Tensor, length: int) -> Tensor:
    return reduce(lambda sums, jump: sums + _delay(sums, jump), _list_jumps(length), _delay(x, 1))


def _list_jumps(length: int) -> list[int]:
    return [2**bit for bit in range((length - 1).bit_length())]
