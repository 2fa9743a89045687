"""Keras's tokenizers and their vocabularies, as rules for ours that give the same ids."""

import codecs
import json
import re
import string
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import webencodings

from export import sources
from export.options import IMDB, TOKENIZER, TOKENIZERS, VECTORIZATION, ImportOptions
from runtime.errors import SentimentError
from runtime.tables.options import not_decodable
from runtime.text.rules import Action, Rules
from runtime.text.splitter import utf8
from runtime.text.tokenizer import Tokenizer

MAX_BYTES = 256 * 2**20  # a Tokenizer's JSON has about 100 bytes a word

_FILTERS = string.punctuation.replace("'", "") + "\t\n"
_MARKER = re.compile(r"[<\[](pad|start|unk|unknown|oov|unused)[>\]]", re.IGNORECASE)
_FIRST_WORD_ID = {TOKENIZER: 1, VECTORIZATION: 2, IMDB: 4}
_ORIGINS = {
    TOKENIZER: "a default Tokenizer",
    VECTORIZATION: "a default TextVectorization",
    IMDB: "Keras's IMDB",
}
_JSON = re.compile(r"""\s*(?:\{\s*["'}]|\[\s*["'\]]|"\{)""")  # unlike a list that begins with [UNK]
_LOAD_IT = "and loading one runs code: if you trust it, load it yourself and"
_NO_VOCABULARIES = sources.NO_DOWNLOADS | {
    sources.PICKLED_DICT: f"a pickled dict, {_LOAD_IT} write json.dumps(word_index) to a file",
    sources.PICKLE: f"a pickle, {_LOAD_IT} write tokenizer.to_json(), or a list's words, to a file",
}
# Keras's tokenizers delete an address's punctuation or split it there, so also look for what that leaves.
_PRIVATE = re.compile(r"\w@\w|://|^(?:https?|www)..|(?:gmail|yahoo|hotmail|outlook)com$|[0-9]{6}")


@dataclass(frozen=True)
class Vocabulary:
    rules: Rules
    index: Mapping[str, int]  # word to id
    origin: str  # for users

    @property
    def last_id(self) -> int:
        return max(self.rules.unknown_id or 0, self.rules.start_id or 0, *self.index.values())

    def entries(self) -> list[str]:
        """As a manifest holds them. No text gives a word with a space, which there would mean two words."""
        spellings = defaultdict(list)
        for word, id_ in self.index.items():
            if " " not in word:
                spellings[id_].append(word)
        return [" ".join(spellings.get(id_, ())) for id_ in range(self.last_id + 1)]

    def count_private(self) -> int:
        return sum(1 for word in self.index if _PRIVATE.search(word))

    def describe(self, rows: int) -> str:
        first, unknown = min(self.index, key=self.index.__getitem__), self.rules.unknown_id
        fate = "are left out" if unknown is None else f"get id {unknown}"
        return (
            f"Tokenizing as {self.origin}: {len(self.index):,} words for {rows:,} embedding rows, "
            f"from {first!r} at id {self.index[first]}; unknown words {fate}"
        )

    def below(self, limit: int) -> "Vocabulary":
        return replace(self, index={word: id_ for word, id_ in self.index.items() if id_ < limit})


def from_layer(settings: Mapping[str, Any], words: Sequence[str], rows: int) -> Vocabulary:
    """A TextVectorization's `words`, with or without its two special ones. The embedding has `rows` rows."""
    words = words[1:] if words[:1] == [""] else words
    words = words[1:] if words[:1] == ["[UNK]"] else words
    size = settings.get("vocabulary_size")
    if size and size != len(words) + 2:
        raise SentimentError(
            f"the TextVectorization has {size:,} entries and its vocabulary {len(words) + 2:,}: "
            "give --vocab the whole of its get_vocabulary()"
        )
    index = {word: id_ for id_, word in enumerate(words, 2)}
    return _require_fit(Vocabulary(make_layer_rules(settings), index, "the model's TextVectorization"), rows)


def make_layer_rules(settings: Mapping[str, Any]) -> Rules:
    standardize = settings.get("standardize", "lower_and_strip_punctuation")
    if standardize not in (None, "lower", "strip_punctuation", "lower_and_strip_punctuation"):
        raise SentimentError(
            "the TextVectorization standardizes with a function of your own, which is not in the file and "
            "would not be run: only its built-in choices can be exported"
        )
    for key, value in {"split": "whitespace", "ngrams": None, "output_mode": "int", "ragged": False}.items():
        if settings.get(key, value) != value and (key, settings[key]) != ("ngrams", 1):
            raise SentimentError(
                f"a TextVectorization with {key}={settings[key]!r} cannot be exported, only {value!r}"
            )
    deleted = string.punctuation if "punctuation" in (standardize or "") else ""
    actions: dict[str, Action] = {
        **dict.fromkeys(deleted, "delete"),
        **dict.fromkeys(string.whitespace, "separate"),
    }
    return Rules(
        lower="ascii" if "lower" in (standardize or "") else "none",
        characters=_make_ranges(actions),
    )


def _make_tokenizer_rules(filters: str = _FILTERS, lower: bool = True) -> Rules:
    characters = _make_ranges(dict.fromkeys([*filters, " "], "separate"))
    return Rules(lower="unicode" if lower else "none", characters=characters, unknown_id=None)


def _make_ranges(actions: Mapping[str, Action]) -> list[tuple[int, int, Action]]:
    return [(ord(character), ord(character), action) for character, action in sorted(actions.items())]


def read(options: ImportOptions, rows: int, layer: Mapping[str, Any] | None = None) -> Vocabulary:
    """The vocabulary in `options.vocab`, for an embedding of so many rows, after `layer` if there is one."""
    assert options.vocab
    try:
        content = _parse(options.vocab, options.encoding)
        if isinstance(content, list) and not all(isinstance(word, str) for word in content):
            raise SentimentError("its list holds something other than words")
        if layer is not None:
            if not isinstance(content, list):
                raise SentimentError("a TextVectorization needs a list of words: save its get_vocabulary()")
            return _require_same_splitting(from_layer(layer, content, rows))
        if isinstance(content, dict) and isinstance(content.get("config"), dict):
            content = content["config"]
        if isinstance(content, dict) and isinstance(content.get("word_index"), str):
            if options.tokenizer not in (None, TOKENIZER):
                raise SentimentError("it is a Tokenizer's JSON: leave out --tokenizer")
            return _from_tokenizer(content, options.num_words, rows)
        return _from_words(_number_words(content), options, rows)
    except SentimentError as error:
        raise SentimentError(f"--vocab {options.vocab}: {error}") from None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise SentimentError(f"--vocab {options.vocab} is damaged ({error!r}): save it again") from error


def decode(content: bytes, encoding: str | None) -> str:
    """A byte-order mark overrides `encoding`."""
    codec = codecs.lookup(encoding or "utf-8")
    try:
        text, _ = webencodings.decode(content, webencodings.Encoding(codec.name, codec), "strict")
    except UnicodeError as error:
        raise SentimentError(f"the vocabulary cannot be read: {not_decodable(codec.name, error)}") from None
    return text


def _parse(path: Path, encoding: str | None) -> Any:
    """The JSON in a file, or else its lines."""
    if path.stat().st_size > MAX_BYTES:
        raise SentimentError(f"it is over {MAX_BYTES >> 20} MB")
    content = path.read_bytes()
    if kind := sources.recognize(content, _NO_VOCABULARIES):
        raise SentimentError(f"it is {kind}")
    text = decode(content, encoding)
    if text.count("\0") > len(text) / 4:
        raise SentimentError("it is full of NUL characters: name its encoding, as in --encoding utf-16-le")
    if _JSON.match(text):
        parsed = json.loads(text)
        return json.loads(parsed) if isinstance(parsed, str) else parsed  # as after json.dump(to_json())
    return [line.strip(" \t") for line in re.split("\r\n|\r|\n", text.rstrip("\r\n \t"))]


def _from_tokenizer(config: Mapping[str, Any], num_words: int | None, rows: int) -> Vocabulary:
    for key, value in {"char_level": False, "split": " "}.items():
        if config[key] != value:
            raise SentimentError(f"a Tokenizer with {key}={config[key]!r} cannot be exported")
    if not isinstance(config["num_words"], int | None):
        raise SentimentError(f"its num_words is {config['num_words']!r}, and must be a whole number")
    index, oov = _number_words(json.loads(config["word_index"])), config.get("oov_token")
    if not index:
        raise SentimentError("the Tokenizer has no words: save it after fit_on_texts")
    if min(index.values()) == 0:
        index = {word: id_ for word, id_ in index.items() if id_ or not _MARKER.fullmatch(word)}
    # JSON has turned a token such as True into a string.
    unknown = None if oov is None else index.pop(oov if isinstance(oov, str) else json.dumps(oov))
    rules = replace(_make_tokenizer_rules(config["filters"], config["lower"]), unknown_id=unknown)
    limit = num_words or config["num_words"] or max(index.values(), default=0) + 1
    return _require_fit(Vocabulary(rules, index, "a Tokenizer").below(limit), rows)


def _number_words(content: Any) -> dict[str, int]:
    """Word to number. A list counts from 1, or from 0 if it begins with the entry for padding."""
    if isinstance(content, list):
        first = 0 if content and _find_role(content[0]) == "pad" else 1
        numbers: dict[str, int] = {}
        for place, word in enumerate(content):
            if word in numbers or (place and not word):
                fault = f"repeats {word[:40]!r}" if word else "is empty"
                raise SentimentError(
                    f"entry {place + 1:,} {fault}, so the ids after it are in doubt: mend it"
                )
            numbers[word] = first + place
        return numbers
    if not isinstance(content, dict) or not all(type(id_) is int and id_ >= 0 for id_ in content.values()):
        raise SentimentError(
            "it must be a Tokenizer's to_json(), a JSON object from words to ids, or a word list"
        )
    return content


def _find_role(word: str) -> str | None:
    """What a marker such as `<UNK>` stands for."""
    if marker := _MARKER.fullmatch(word or "<pad>"):
        return {"unknown": "unk", "oov": "unk"}.get(marker[1].lower(), marker[1].lower())
    return None


def _from_words(numbers: Mapping[str, int], options: ImportOptions, rows: int) -> Vocabulary:
    markers = {role: number for word, number in numbers.items() if (role := _find_role(word))}
    words = {word: number for word, number in numbers.items() if not _find_role(word)}
    if not words:
        raise SentimentError("it has no words")
    keras_imdb = words.get("fawn", 0) - words.get("the", 0) == 34_700  # its first word, and its commonest
    kind = options.tokenizer or (IMDB if keras_imdb else None)
    if kind is None and numbers.get("[UNK]") == 1:
        kind = VECTORIZATION
    if kind is None:
        raise SentimentError(
            f"it does not say how texts were split into words: give --tokenizer {'|'.join(TOKENIZERS)}"
        )
    first = min(words.values())
    if markers.get("pad", 0) != 0 or first == 0:
        raise SentimentError("id 0 must be the padding's, and no word's")
    if first not in (1, _FIRST_WORD_ID[kind]) and first - 1 not in markers.values():
        raise SentimentError(
            f"its words begin at id {first}: add the ids before that, named <PAD>, <START> and <UNK>"
        )
    ranks_only = first == 1 and markers.keys() <= {"pad"}  # and not yet ids
    offset = _FIRST_WORD_ID[kind] - 1 if ranks_only else 0
    rules = make_layer_rules({}) if kind == VECTORIZATION else _make_tokenizer_rules()
    if kind == IMDB:
        rules = replace(rules, start_id=1, unknown_id=2)
    rules = replace(
        rules, start_id=markers.get("start", rules.start_id), unknown_id=markers.get("unk", rules.unknown_id)
    )
    index = {word: number + offset for word, number in words.items()}
    if {rules.start_id, rules.unknown_id} & set(index.values()):
        raise SentimentError(f"it gives a word an id that --tokenizer {kind} keeps for itself")
    vocabulary = Vocabulary(rules, index, _ORIGINS[kind]).below(options.num_words or rows)
    return _require_fit(vocabulary if keras_imdb else _require_same_splitting(vocabulary), rows)


def _require_same_splitting(vocabulary: Vocabulary) -> Vocabulary:
    """A word that the rules could never give shows that the vocabulary was made by other rules."""
    tokenizer = Tokenizer(vocabulary.rules)
    for word in vocabulary.index:
        if tokenizer.words(word) != [utf8(word)]:
            raise SentimentError(
                f"{vocabulary.origin} never gives the word {word[:40]!r}, so it did not make this "
                "vocabulary: give one word a line, another --tokenizer, or the Tokenizer's to_json()"
            )
    return vocabulary


def _require_fit(vocabulary: Vocabulary, rows: int) -> Vocabulary:
    rules = vocabulary.rules
    if not vocabulary.index or 0 in (rules.unknown_id, *vocabulary.index.values()):
        raise SentimentError("it must have words, and keep id 0 for padding")
    if (last := vocabulary.last_id) >= rows:
        raise SentimentError(
            f"its ids reach {last:,} and the model's embedding ends at {rows - 1:,}: "
            f"give this model's own vocabulary, or --num-words {rows} if training left the rarer words out"
        )
    return vocabulary
