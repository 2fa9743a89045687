"""All that a checkpoint or an exported file holds beside its graph. docs/format.md defines it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from runtime.errors import SentimentError
from runtime.padding import Padding
from runtime.rules import Rules
from runtime.tokenizer import Tokenizer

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
                return cls(vocabulary=json.loads(members[VOCABULARY]), **fields)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise SentimentError(f"{source} has no valid manifest ({error!r}): make it again") from error
        raise SentimentError(
            f"{source} has format version {version} and this release reads up to {FORMAT_VERSION}: "
            "upgrade edge-sentiment"
        )
