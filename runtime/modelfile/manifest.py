"""All that a checkpoint or an exported file holds beside its graph. docs/reference/format.md defines it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain
from typing import Any, Self, get_args

from runtime.errors import SentimentError
from runtime.text.padding import Padding, Side
from runtime.text.rules import Action, Rules
from runtime.text.tokenizer import MAX_CHARACTERS, Tokenizer

FORMAT_VERSION = 1
MEMBERS = MANIFEST, VOCABULARY = "manifest.json", "vocabulary.json"


@dataclass(frozen=True)
class Probe:
    """A text with the unpadded ids and the scores that every device must reproduce."""

    text: str
    ids: Sequence[int]
    scores: Sequence[float]


@dataclass(frozen=True, kw_only=True)
class Manifest:
    labels: Sequence[str]
    rules: Rules
    vocabulary: Sequence[str] = field(repr=False)
    padding: Padding
    min_coverage: float = 0.0
    probes: Sequence[Probe] = ()
    details: Mapping[str, Any] = field(default_factory=dict)  # how it was made; no answer depends on it

    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.rules, self.vocabulary)

    def readable(self, known: int, unknown: int) -> bool:
        """Whether a text deserves a label. One unknown word is forgiven, as short texts often have a name."""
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
        """The inverse of `members`. `source` names the file in messages."""
        try:
            fields = json.loads(members[MANIFEST])
            if (version := fields.pop("format")) <= FORMAT_VERSION:
                fields["rules"] = Rules(**fields["rules"])
                fields["padding"] = Padding(**fields["padding"])
                fields["probes"] = [Probe(**probe) for probe in fields["probes"]]
                manifest = cls(vocabulary=json.loads(members[VOCABULARY]), **fields)
                _check(manifest)
                return manifest
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
            raise SentimentError(f"{source} has no valid manifest ({error!r}): make it again") from error
        raise SentimentError(
            f"{source} has format version {version} and this release reads up to {FORMAT_VERSION}: "
            "upgrade edge-sentiment"
        )


def _check(manifest: Manifest) -> None:
    """The seal rules out damage, but not a file that another program wrote wrongly."""
    labels, rules, padding = manifest.labels, manifest.rules, manifest.padding
    replaced = [text for old, new in rules.replacements for text in (old[0], new)]
    markers = [marker[0] for marker in rules.link_markers]
    # Only strings can be joined, and no loop over a vocabulary is as fast.
    "".join(chain(labels, manifest.vocabulary, rules.entities.values(), rules.stop_words, replaced, markers))

    def whole(least: int, most: int, *numbers: object) -> bool:
        return all(isinstance(number, int) and least <= number <= most for number in numbers)

    valid = {
        "labels": len(set(labels)) == len(labels) > 1
        and all(len(probe.scores) == len(labels) for probe in manifest.probes),
        "padding": whole(1, MAX_CHARACTERS, padding.length or 1, padding.multiple)
        and {padding.pad, padding.cut} <= {*get_args(Side)},
        "ids": whole(0, 2**30, padding.id, rules.unknown_id or 0, rules.start_id or 0, rules.hash_buckets),
        "characters": {action for _, _, action in rules.characters} <= {*get_args(Action)},
        "min_coverage": 0 <= manifest.min_coverage <= 1,
    }
    if wrong := [name for name, holds in valid.items() if not holds]:
        raise ValueError(f"wrong {' and '.join(wrong)}")
