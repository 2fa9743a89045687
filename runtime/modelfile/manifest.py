"""All that a checkpoint or an exported file holds beside its graph. docs/reference/format.md defines it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, Self, TypedDict, get_args

import numpy as np

from runtime.errors import SentimentError
from runtime.text.padding import Padding, Side
from runtime.text.rules import Action, Rules, Substitution
from runtime.text.splitter import MAX_CHARACTERS
from runtime.text.tokenizer import Tokenizer

FORMAT_VERSION = 2
MEMBERS = MANIFEST, VOCABULARY = "manifest.json", "vocabulary.json"
PLAINLY_READABLE = 4  # known words for each unknown one, from which on no language is tested


@dataclass(frozen=True)
class Probe:
    """A text with the unpadded ids and the scores that every device must reproduce."""

    text: str
    ids: Sequence[int]
    scores: Sequence[float]


@dataclass(frozen=True)
class Language:
    """A linear test that tells the model's language, typos and all, from other languages."""

    weights: Sequence[int] = field(repr=False)  # for each id, from -128 to 127
    unknown: int  # the weight of each unknown word, on top of its pieces'
    bias: int

    def accepts(self, packed: bytes, unknown: int) -> bool:
        evidence = int(self._table.take(np.frombuffer(packed, "<i4")).sum())
        return self.bias + self.unknown * unknown + evidence > 0

    @cached_property
    def _table(self) -> np.ndarray:
        return np.array(self.weights, np.int8)


@dataclass(frozen=True)
class Origin:
    """What fine-tuning needs to know of the run that made a model."""

    model: str  # the kind, as `--model` names it
    max_words: int


class Moments(TypedDict):
    mean: float
    deviation: float


class Profile(TypedDict):
    """What a set of texts looks like to a model. It holds no word of any text."""

    texts: int
    unknown: Moments  # of each text's share of unknown words
    confidence: Moments
    labels: dict[str, float]  # each one's share of the texts


@dataclass(frozen=True, kw_only=True)
class Manifest:
    labels: Sequence[str]
    rules: Rules
    vocabulary: Sequence[str] = field(repr=False)
    padding: Padding
    min_coverage: float = 0.0
    language: Language | None = None
    probes: Sequence[Probe] = ()
    origin: Origin | None = None  # None for an imported model
    profile: Profile | None = None  # of texts that training did not fit, which drift compares with
    details: Mapping[str, Any] = field(default_factory=dict)  # notes for people; no code reads them

    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.rules, self.vocabulary)

    def readable(self, packed: bytes, known: int, unknown: int) -> bool:
        """Whether an encoded text deserves a label."""
        if self.language and known < PLAINLY_READABLE * unknown:
            return self.language.accepts(packed, unknown)
        # One unknown word is forgiven, as short texts often have a name.
        return known > 0 and known >= self.min_coverage * (known + unknown - 1)

    def members(self) -> dict[str, str]:
        fields = {"format": FORMAT_VERSION, **asdict(self)}
        vocabulary = fields.pop("vocabulary")
        return {
            MANIFEST: json.dumps(fields, separators=(",", ":")),
            VOCABULARY: json.dumps(vocabulary, separators=(",", ":")),
        }

    @classmethod
    def from_members(cls, members: Mapping[str, str], source: object) -> Self:
        """The inverse of `members`, for every format so far. `source` names the file in messages."""
        try:
            fields = json.loads(members[MANIFEST])
            if (version := fields.pop("format")) <= FORMAT_VERSION:
                if version == 1:
                    fields = _migrate_format_1(fields)
                manifest = cls(vocabulary=json.loads(members[VOCABULARY]), **_parse(fields))
                _check(manifest)
                return manifest
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
            raise SentimentError(f"{source} has no valid manifest ({error!r}): make it again") from error
        raise SentimentError(
            f"{source} has format version {version} and this release reads up to {FORMAT_VERSION}: "
            "upgrade edge-sentiment"
        )


def _migrate_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept the origin and the profile among the details."""
    details = dict(fields.get("details", {}))
    profile, recipe = details.pop("drift", None), details.get("recipe")
    origin = recipe and {"model": recipe["name"], "max_words": recipe["words"]}
    return fields | {"origin": origin, "profile": profile, "details": details}


def _parse(fields: dict[str, Any]) -> dict[str, Any]:
    rules, language, origin = fields["rules"], fields.get("language"), fields.get("origin")
    for name in ("substitutions", "respellings"):
        rules[name] = [Substitution(**each) for each in rules.get(name, ())]
    return fields | {
        "rules": Rules(**rules),
        "padding": Padding(**fields["padding"]),
        "language": language and Language(**language),
        "origin": origin and Origin(**origin),
        "probes": [Probe(**probe) for probe in fields["probes"]],
    }


def _check(manifest: Manifest) -> None:
    """The seal rules out damage, but not a file that another program wrote wrongly."""
    labels, rules, padding, language = manifest.labels, manifest.rules, manifest.padding, manifest.language
    replaced = [text for old, new in rules.replacements for text in (old[0], new)]
    markers = [marker[0] for marker in rules.link_markers]
    patterns = [text for each in (*rules.substitutions, *rules.respellings) for text in vars(each).values()]
    # Only strings can be joined, and no loop over a vocabulary is as fast.
    "".join(chain(labels, manifest.vocabulary, rules.entities.values(), rules.stop_words))
    "".join(chain(replaced, markers, patterns))

    def whole(least: int, most: int, *numbers: object) -> bool:
        return all(isinstance(number, int) and least <= number <= most for number in numbers)

    def weighs_each_id(language: Language) -> bool:
        weights = language.weights
        return (
            len(weights) == len(manifest.vocabulary) + rules.hash_buckets
            and whole(-128, 127, min(weights), max(weights))
            and whole(-(2**30), 2**30, sum(weights), language.unknown, language.bias)
        )

    valid = {
        "labels": len(set(labels)) == len(labels) > 1
        and all(len(probe.scores) == len(labels) for probe in manifest.probes),
        "padding": whole(1, MAX_CHARACTERS, padding.length or 1, padding.multiple)
        and {padding.pad, padding.cut} <= {*get_args(Side)},
        "ids": whole(0, 2**30, padding.id, rules.unknown_id or 0, rules.start_id or 0, rules.hash_buckets),
        "characters": {action for _, _, action in rules.characters} <= {*get_args(Action)},
        "min_coverage": 0 <= manifest.min_coverage <= 1,
        "language": language is None or weighs_each_id(language),
    }
    if wrong := [name for name, holds in valid.items() if not holds]:
        raise ValueError(f"wrong {' and '.join(wrong)}")
