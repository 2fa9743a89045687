"""What texts complain about and what they praise, in bounded memory.

A topic is a run of words that words.toml does not list, and that the words around it show to be a noun.
The model judges the clauses that name it.
"""

import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files
from itertools import chain
from typing import NamedTuple

from runtime.classifier import Classifier, Prediction
from runtime.streaming import chunks
from runtime.text.clauses import clause_spans

COMPLAINT, PRAISE = SIDES = 0, 1
MIN_LISTED, MAX_LISTED = 10, 50
LISTED_SHARE = 0.005  # of a side's texts, for a topic after the first ten
QUOTES, QUOTE_CHARACTERS = 3, 160
PHRASE_WORDS = 3
CLAUSE_CHARACTERS = 2_000  # of a longer one, only the start is searched
MAX_TALLIES = 30_000  # past this, the rarer half is forgotten

SURE, SURE_AGAINST_TEXT = 0.6, 0.75  # the confidence that a clause needs, and where its text says otherwise
OPINION_CONFIDENCE = 0.7  # of a word by itself
NOUN_SHARE, OPINION_NOUN_SHARE = 0.25, 0.5  # of a topic's uses that must show it to be a noun
WHOLE_USES, WHOLE_SHARE = 50, 0.05  # the least uses, and share of the texts, of what they are all about
THIS_SHARE = 0.15  # of its uses that follow "this"; parts such as "menu" or "update" have under 0.05
PHRASE_SHARE = 0.6  # of a word's count, from which on a phrase takes the word's place
# Some clauses are misjudged, so a topic is left off a side if the other one counts this many times as much.
# A missed complaint costs more than missed praise.
OUTWEIGHED = {COMPLAINT: 20, PRAISE: 3}
MOST_UNLISTED = 0.75  # of the words; English has about a quarter
TELLING_WORDS = 20  # fewer say nothing of their language
_SHORTLIST = 1_000
_BEST_LENGTH = 50  # characters
_RUN_WORDS = 4  # the noun of a longer run is at its end
_CACHED = 16_384

# Each word becomes a letter for its kind, so that a pattern can match the words around a noun.
_KINDS = {
    **{"things": "n", "determiners": "d", "linking": "l", "pronouns": "i", "people": "p"},
    **{"adjectives": "a", "vague": "v", "filler": "f", "verbs": "f"},
}
_RUN = re.compile("[nv]+")
_AS_NOUN = re.compile("(?<=[da])|[nv]+l|^[nv]+f*a")  # "the cake", "dry cake", "cake was", "Cake too dry"
_REMARK = re.compile("[fl]*a[af.]*")  # "not very fresh!"
_WORD = re.compile(r"[^\W_][\w-]{0,30}(?<!-)|\S")  # cut short, as words are cached
_NO_WORDS = re.compile(r"(?<!\S)\S*?(?:@|://|www\.)\S*|<[^<>]*>|&\w+;")  # addresses and markup
_ADJECTIVE = re.compile(r".{2,}(?:[^e]ed|ful|less|ous|[ai]ble)")
_ADJECTIVE_ENDINGS = "y", "ive", "ic", "al", "ish", "ant", "est", "ar"  # which nouns have too
_FILLER = re.compile(r"^\d|...ly$|(.)\1\1|^.{31}")  # "5th", "really", "sooo" and what was cut


@dataclass(frozen=True)
class Topic:
    topic: str
    count: int  # of texts
    examples: list[str]


@dataclass(slots=True)
class _Tally:
    spelling: str
    lead: int = 0  # of `spelling` over the other spellings, in a running majority vote
    uses: int = 0
    noun_uses: int = 0
    this_uses: int = 0
    counts: list[int] = field(default_factory=lambda: [0, 0])  # of texts, for each side
    quotes: tuple[list[tuple[float, str]], ...] = field(default_factory=lambda: ([], []))  # the best first

    def count(self, side: int, clause: str, merit: float) -> None:
        self.counts[side] += 1
        quotes = self.quotes[side]
        if len(quotes) < QUOTES or merit > quotes[-1][0]:
            quote = _excerpt(clause, self.spelling)
            if quote.lower() not in [other.lower() for _, other in quotes]:
                quotes[:] = sorted([*quotes, (merit, quote)], reverse=True)[:QUOTES]


class _Phrase(NamedTuple):
    key: str  # the same for singular and plural
    spelling: str
    ends_run: bool


class Topics:
    """Counts topics over any number of calls to `add`. `labels` are the model's negative and positive."""

    def __init__(self, classifier: Classifier, labels: Sequence[str]) -> None:
        self._classifier = classifier
        self._sides: dict[str | None, int] = dict(zip(labels, SIDES, strict=True))
        self._tallies: dict[str, _Tally] = {}
        self._texts = [0, 0]  # that have a topic, for each side
        self._words = self._unlisted_words = 0

    def add(self, scored: Sequence[tuple[str, Prediction]]) -> None:
        """Takes texts, each with its prediction as a whole."""
        spans = [clause_spans(text) if whole.confidence else [] for text, whole in scored]
        clauses = (
            text[start:end]
            for (text, _), found in zip(scored, spans, strict=True)
            if len(found) > 1
            for start, end in found
        )
        answers = chain.from_iterable(map(self._classifier.predict_batch, chunks(clauses)))
        for (text, whole), found in zip(scored, spans, strict=True):
            self._add_text(text, whole, zip(found, answers if len(found) > 1 else [whole], strict=False))
            if len(self._tallies) > MAX_TALLIES:
                kept = sorted(self._tallies.items(), key=lambda item: -item[1].uses)[: MAX_TALLIES // 2]
                self._tallies = dict(kept)

    def is_english(self) -> bool:
        return self._words < TELLING_WORDS or self._unlisted_words <= MOST_UNLISTED * self._words

    def listed(self, side: int) -> list[Topic]:
        """The commonest first. None for another language, whose filler would pass for things."""
        if not self.is_english():
            return []
        counts = {
            key: tally.counts[side]
            for key, tally in self._tallies.items()
            if tally.counts[side] * OUTWEIGHED[side] > tally.counts[1 - side]
            and self._is_noun(key, NOUN_SHARE)
            and not self._is_whole(tally)
        }
        keys = self._without_opinions(sorted(counts, key=lambda key: (-counts[key], key))[:_SHORTLIST])
        covered = {
            part
            for phrase in keys
            for part, _, _ in _phrases(self._tallies[phrase].spelling)
            if part != phrase and counts[phrase] >= PHRASE_SHARE * counts.get(part, 0)
        }
        topics: list[Topic] = []
        for key in keys:
            common = counts[key] >= max(2, LISTED_SHARE * self._texts[side])
            if key not in covered and len(topics) < (MAX_LISTED if common else MIN_LISTED):
                tally = self._tallies[key]
                topics.append(Topic(tally.spelling, counts[key], [quote for _, quote in tally.quotes[side]]))
        return topics

    def _add_text(
        self, text: str, whole: Prediction, clauses: Iterable[tuple[tuple[int, int], Prediction]]
    ) -> None:
        counted: tuple[set[str], ...] = set(), set()
        earlier: list[str] = []  # the keys of the clause before
        earlier_start = earlier_end = 0
        for (start, end), prediction in clauses:
            end = min(end, start + CLAUSE_CHARACTERS)
            clause = text[start:end]
            words = _words(clause)
            kinds = "".join(map(_kind, words))
            keys = own_keys = self._note_uses(words, kinds)
            if not keys and earlier and _refers_back(kinds, text[earlier_end - 1]):
                keys, clause = earlier, text[earlier_start:end]
            earlier, earlier_start, earlier_end = own_keys, start, end
            side = self._sides.get(prediction.label)
            sure = SURE if prediction.label == whole.label else SURE_AGAINST_TEXT
            if keys and side is not None and prediction.confidence >= sure:
                # The best quote is plainly judged, names few things, and says more than "Bad app".
                merit = prediction.confidence - len(keys) / 100 - abs(len(clause) - _BEST_LENGTH) / 1_000
                for key in keys:
                    if key not in counted[side]:
                        counted[side].add(key)
                        self._tallies[key].count(side, clause, merit)
        for side in SIDES:
            self._texts[side] += bool(counted[side])

    def _note_uses(self, words: list[str], kinds: str) -> list[str]:
        """The keys of what a clause may be about."""
        self._words += len(kinds) - kinds.count(".")
        self._unlisted_words += kinds.count("n")
        keys = []
        for run in _RUN.finditer(kinds):
            start, end = run.span()
            as_noun = bool(_AS_NOUN.match(kinds, start))
            after_this = start > 0 and words[start - 1] == "this"
            for key, spelling, ends_run in _phrases(" ".join(words[start:end][-_RUN_WORDS:])):
                if (tally := self._tallies.get(key)) is None:
                    tally = self._tallies[key] = _Tally(spelling)
                if not tally.lead:
                    tally.spelling = spelling
                tally.lead += 1 if spelling == tally.spelling else -1
                tally.uses += 1
                tally.noun_uses += as_noun and ends_run
                tally.this_uses += after_this
                keys.append(key)
        return keys

    def _is_noun(self, key: str, share: float) -> bool:
        tally = self._tallies.get(key)
        return tally is not None and tally.noun_uses >= share * tally.uses

    def _is_whole(self, tally: _Tally) -> bool:
        """Whether it is what all the texts are about, as "this app" is, and so tells nothing."""
        common = tally.uses >= max(WHOLE_USES, WHOLE_SHARE * sum(self._texts))
        return common and tally.this_uses >= THIS_SHARE * tally.uses

    def _without_opinions(self, keys: list[str]) -> list[str]:
        """Drops "skimpy" and "skimpy portions". "Crash" sounds as bad by itself, but is plainly a noun."""
        doubtful = {key: self._doubtful_words(key) for key in keys}
        words = sorted({word for each in doubtful.values() for word in each})
        opinions = {
            word
            for word, alone in zip(words, self._classifier.predict_batch(words), strict=True)
            if alone.label in self._sides and alone.confidence >= OPINION_CONFIDENCE
        }
        return [key for key in keys if opinions.isdisjoint(doubtful[key])]

    def _doubtful_words(self, key: str) -> list[str]:
        """The words of a topic that may be adjectives. Before its last word, only an ending can tell."""
        *before, last = self._tallies[key].spelling.split()
        words = [word for word in before if word.endswith(_ADJECTIVE_ENDINGS)]
        if not self._is_noun(key, OPINION_NOUN_SHARE):
            words.append(last)
        return [word for word in words if not self._is_noun(_stem(word), OPINION_NOUN_SHARE)]


def _words(clause: str) -> list[str]:
    clause = clause.lower().replace("’", "'")
    if "'" in clause:
        clause = clause.replace("'s ", " is ").replace("'", "")
    if "@" in clause or "/" in clause or "&" in clause or "www." in clause:
        clause = _NO_WORDS.sub(".", clause)
    return _WORD.findall(clause)


def _refers_back(kinds: str, character_before: str) -> bool:
    """Whether a clause that names no thing is "It was cold", or the end of "Good tea but cold"."""
    return kinds.startswith("i") or (character_before not in ".!" and bool(_REMARK.fullmatch(kinds)))


@cache
def _listed_kinds() -> dict[str, str]:
    lists = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))
    kinds: dict[str, str] = {}
    for name, kind in _KINDS.items():
        for word in lists[name].split():
            for form in _verb_forms(word) if name == "verbs" else [word]:
                kinds.setdefault(form, kind)
    return kinds


def _verb_forms(verb: str) -> list[str]:
    """With some that do not exist, which do no harm."""
    stems = verb, verb.removesuffix("e"), verb + verb[-1]
    return [verb, verb + "s", verb + "es", verb[:-1] + "ies", *(stem + "ing" for stem in stems)]


@lru_cache(maxsize=_CACHED)
def _kind(word: str) -> str:
    if listed := _listed_kinds().get(word):
        return listed
    if len(word) == 1:
        return "."
    if _FILLER.search(word):
        return "f"
    return "a" if _ADJECTIVE.fullmatch(word) else "n"


@lru_cache(maxsize=_CACHED)
def _stem(word: str) -> str:
    """What singular and plural share: "cookie" and "cookies" both give "cooky"."""
    if len(word) > 2 and not word.endswith("ss"):
        word = word.removesuffix("s")
    if word.endswith("ie"):
        word = word[:-2] + "y"
    elif word.endswith(("che", "she", "sse", "xe", "oe")):
        word = word[:-1]
    return word.replace("-", "")


@lru_cache(maxsize=_CACHED)
def _phrases(run: str) -> list[_Phrase]:
    """Every word of a run, and every few words in a row, but for those that are all vague."""
    words = run.split()
    if len(words) == 1:  # as most are
        return [_Phrase(_stem(run), run, True)] if _kind(run) == "n" else []
    stems = list(map(_stem, words))
    return [
        _Phrase(" ".join(stems[start:end]), " ".join(words[start:end]), end == len(words))
        for start in range(len(words))
        for end in range(start + 1, min(start + PHRASE_WORDS, len(words)) + 1)
        if "n" in map(_kind, words[start:end])
    ]


def _excerpt(clause: str, spelling: str) -> str:
    if len(clause) <= QUOTE_CHARACTERS:
        return clause
    middle = clause.lower().find(spelling[: max(len(spelling) - 3, 2)])
    start = min(max(middle - QUOTE_CHARACTERS // 2, 0), len(clause) - QUOTE_CHARACTERS)
    end = start + QUOTE_CHARACTERS
    return "…" * (start > 0) + clause[start:end] + "…" * (end < len(clause))
