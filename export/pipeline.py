"""What every format shares: the way from a model's name to a checked file."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from export import sources
from export.check import Exported, check_file, require_above_chance
from export.options import split_options
from export.probes import with_probes
from export.sources import Name
from export.startup import silence, start_tensorflow
from runtime.errors import SentimentError
from runtime.labelled import Examples, read_labelled
from runtime.tables.atomic import replacing

if TYPE_CHECKING:
    from export.checkpoint import Checkpoint

Convert = Callable[["Checkpoint", str], bytes]  # a checkpoint and a quantization to a whole sealed file


@dataclass(frozen=True)
class Loaded:
    checkpoint: Checkpoint
    sample: Examples | None  # labelled texts to check on
    summary: str  # for users: how their files were understood

    def export(self, convert: Convert, quantize: str, out: Path) -> Exported:
        return replace(export(self.checkpoint, convert, quantize, out, self.sample), summary=self.summary)


def load(source: Path, check: Name | None = None, **options: Any) -> Loaded:
    """`source` comes from `sources.checkpoint_named`, and `options` are those of `split_options`."""
    importing, reading = split_options(**options)
    if check and not Path(check).exists():
        raise SentimentError(f"--check {check} does not exist")

    start_tensorflow()
    from export.checkpoint import Checkpoint
    from export.foreign import adopt, saved

    foreign, summary = saved.is_foreign(source), ""
    with silence():
        if foreign:
            checkpoint, summary = adopt.adopt(source, importing)
        else:
            checkpoint = Checkpoint.load(source)
            if flags := ", ".join(importing.given):
                raise SentimentError(f"{source} holds its own tokenizer: leave out {flags}")
        labels = checkpoint.manifest.labels
        if check:
            sample = read_labelled([Path(check)], reading, known_labels=labels)
            summary = f"{summary}\n{sample.summary}".strip()
            if foreign:
                require_above_chance(checkpoint, sample, summary)
            return Loaded(checkpoint, sample, summary)
    beside = sources.sample_beside(source)
    if not beside.exists():
        return Loaded(checkpoint, None, summary)
    caveat = "Checking on training's sample, which the model may have learned, so new texts may score lower"
    return Loaded(checkpoint, read_labelled([beside], known_labels=labels), f"{summary}\n{caveat}".strip())


def export(
    checkpoint: Checkpoint,
    convert: Convert,
    quantize: str,
    out: Path,
    sample: Examples | None = None,
    *,
    exact: bool = True,
) -> Exported:
    """Write `out` only if the converted file proves faithful."""
    with replacing(out) as temporary, silence():
        temporary.write_bytes(convert(with_probes(checkpoint), quantize))
        return replace(check_file(checkpoint, temporary, quantize, sample, exact=exact), path=out)


def name_output(source: Path, quantize: str, suffix: str, out: Name | None = None) -> Path:
    """`out`, or else a name after the model and the quantization."""
    if out is None:
        folder = sources.ARTIFACTS if source == sources.PRETRAINED else source.parent
        stored = "" if quantize == "none" else f".{quantize}"
        return folder / f"{source.stem}{stored}{suffix}"
    ending = Path(f"model{suffix}").suffix
    if Path(out).suffix.lower() != ending:
        raise SentimentError(f"--out {out} must end in {ending}")
    return Path(out)
