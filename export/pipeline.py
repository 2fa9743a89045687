"""What every export format shares: its arguments, and the way from a checkpoint to a checked file."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from export import sources
from export.foreign.options import ImportOptions
from export.startup import start_tensorflow
from runtime.cli.command import quiet
from runtime.errors import SentimentError
from runtime.labelled import Examples, ReadOptions, read_labelled
from runtime.tables.atomic import replacing

if TYPE_CHECKING:
    from export.check import Check
    from export.checkpoint import Checkpoint

Convert = Callable[["Checkpoint", str], bytes]  # a checkpoint and a quantization to a whole sealed file


def export(
    checkpoint: Checkpoint, convert: Convert, quantize: str, out: Path, sample: Examples | None = None
) -> Check:
    """Write `out` only if the converted file proves faithful."""
    from export.check import check
    from export.probes import with_probes

    content = convert(with_probes(checkpoint), quantize)
    with replacing(out) as temporary:
        temporary.write_bytes(content)
        return check(checkpoint, temporary, quantize, *((sample.texts, sample.labels) if sample else ()))


def parser(format_: str, quantizations: Sequence[str]) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(
        prog=f"python -m export.{format_}", description=f"Export a model as one checked .{format_} file."
    )
    add = result.add_argument
    add(
        "model",
        nargs="?",
        type=Path,
        help="a checkpoint, or a .keras or .h5 file of your own "
        "(default: artifacts/model.keras if it exists, else the pretrained model)",
    )
    add("--quantize", choices=quantizations, default="none", help="how weights are stored (default: none)")
    add("--out", type=Path, metavar="FILE", help="default: named after the model and the quantization")
    add("--check", type=Path, metavar="PATH", help="labelled texts to check on (default: training's sample)")
    ImportOptions.add_arguments(result)
    ReadOptions.add_arguments(result)
    return result


def run(
    arguments: argparse.Namespace,
    suffix: str,
    convert: Convert,
    adapt: Callable[[Checkpoint], Checkpoint] = lambda checkpoint: checkpoint,
) -> None:
    """The body of an export command. `adapt` fits the checkpoint to a target before it is converted."""
    source = sources.checkpoint_named(arguments.model) if arguments.model else sources.default_checkpoint()
    out = arguments.out or _named_after(source, arguments.quantize, suffix)
    if out.suffix.lower() != (ending := suffix[suffix.rindex(".") :]):
        raise SentimentError(f"--out {out} must end in {ending}")
    if arguments.check and not arguments.check.exists():
        raise SentimentError(f"--check {arguments.check} does not exist")
    reading, importing = ReadOptions.from_arguments(arguments), ImportOptions.from_arguments(arguments)
    print(f"Exporting {'the pretrained model' if source == sources.PRETRAINED else source}", flush=True)

    start_tensorflow()
    from export.checkpoint import Checkpoint
    from export.foreign.adopt import adopt
    from export.foreign.saved import is_foreign

    if is_foreign(source):
        checkpoint, summary = adopt(source, importing, reading)
        print(summary, flush=True)
    else:
        checkpoint = Checkpoint.load(source)
        if importing.given:
            raise SentimentError(f"{source} holds its own tokenizer: leave out {', '.join(importing.given)}")
    sample, labels = None, checkpoint.manifest.labels
    if arguments.check:
        sample = read_labelled([arguments.check], reading, known_labels=labels)
        print(sample.summary)
    elif sources.sample_beside(source).exists():
        sample = read_labelled([sources.sample_beside(source)], known_labels=labels)
    with quiet():
        result = export(adapt(checkpoint), convert, arguments.quantize, out, sample)

    print(f"Wrote {out} ({result.size / 1000:,.0f} kB)")
    print(
        f"Agreement with Keras on {result.texts:,} {'' if sample else 'made-up '}texts: "
        f"{result.agreement:.2%} of labels, scores within {result.largest_difference:.1g}"
    )
    if sample:
        print(f"Accuracy: Keras {result.keras_accuracy:.2%}, this file {result.file_accuracy:.2%}")


def _named_after(source: Path, quantize: str, suffix: str) -> Path:
    folder = sources.ARTIFACTS if source == sources.PRETRAINED else source.parent
    return folder / f"{source.stem}{'' if quantize == 'none' else f'.{quantize}'}{suffix}"
