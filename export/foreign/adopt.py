"""From someone's own Keras file, and what they say about it, to a checkpoint."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from export.checkpoint import Checkpoint, safety
from export.foreign import network, saved, vocabulary
from export.foreign.saved import Layer
from export.foreign.vocabulary import Vocabulary
from export.graph.lowering import plain
from export.options import MAX_LENGTH, ImportOptions
from runtime.errors import SentimentError
from runtime.modelfile.manifest import Manifest
from runtime.text.padding import Padding

_QUESTIONS = {
    "vocab": "--vocab FILE: a Tokenizer's to_json(), a word index or a word list. Ids from Keras's one_hot "
    "cannot be recovered, as its hash changes with each process: such a model must be trained again",
    "padding": "--padding pre|post: as given to pad_sequences, whose default is pre",
    "truncating": "--truncating pre|post: as given to pad_sequences, whose default is pre",
    "max_length": "--max-length N: the number of ids that texts are padded and cut to",
    "labels": "--labels NAME,NAME: the classes in the order of the outputs; for one sigmoid, 0 and then 1",
}


def adopt(path: Path, options: ImportOptions) -> tuple[Checkpoint, str]:
    """The checkpoint, and for users a summary of how the files were understood."""
    with safety.loading(path):
        source = saved.read(path)
        network.refuse_unsupported(source)
        layers = list(source.model.leaves())
        rows = [layer.settings["input_dim"] for layer in layers if layer.kind == "Embedding"]
        vectorizers = [layer for layer in layers if layer.kind == "TextVectorization"]
        if not rows or len(vectorizers) > 1:
            raise SentimentError("the model must have an Embedding, and at most one TextVectorization")
        vectorizer = vectorizers[0] if vectorizers else None

        answers = _answers(path, _stated(layers, vectorizer), options)
        padding = Padding(length=answers["max_length"], pad=answers["padding"], cut=answers["truncating"])
        model, added = network.rebuild(source, answers["max_length"])
        labels = _labels(options.outputs, model.output_shape[-1])
        words = _vocabulary(vectorizer, options, min(rows), options.encoding or "utf-8")

    release = ".".join(map(str, source.release))
    manifest = Manifest(
        labels=labels,
        rules=words.rules,
        vocabulary=words.entries(),
        padding=padding,
        details={"saved_by": f"Keras {release}"},
    )
    first = min(words.index, key=words.index.__getitem__)
    unknown = words.rules.unknown_id
    lines = [
        f"Saved by Keras {release}. Outputs: {', '.join(labels)}"
        + (f", after adding a {added}" if added else ""),
        f"Tokenizing as {words.origin}: {len(words.index):,} words for {min(rows):,} embedding rows, "
        f"from {first!r} at id {words.index[first]}; unknown words "
        + ("are left out" if unknown is None else f"get id {unknown}"),
        f"Texts become {padding.length:,} ids: padding {padding.pad}, truncating {padding.cut}",
    ]
    if count := words.private_words():
        lines.append(
            f"Warning: {count:,} of its words look like e-mail addresses, URLs or long numbers. "
            "Anyone who gets the exported file can read them"
        )
    return Checkpoint(model, manifest), "\n".join(lines)


def _stated(layers: list[Layer], vectorizer: Layer | None) -> dict[str, Any]:
    """What the model's file settles, under the names of the options."""
    if vectorizer:
        vocabulary.vectorization_rules(vectorizer.settings)  # refuses before anything is asked
        length = vectorizer.settings["output_sequence_length"]
        return {
            "padding": "post",
            "truncating": "post",
            "max_length": length,
            "vocab": _has_words(vectorizer),
        }
    for layer in layers:
        shape = plain(layer.settings.get("batch_input_shape") or layer.settings.get("batch_shape"))
        if length := (shape[1] if shape else None) or layer.settings.get("input_length"):
            return {"max_length": length}
    return {}


def _has_words(vectorizer: Layer) -> bool:
    """The setting may be the path of a file instead, which is never opened."""
    return bool(vectorizer.words or isinstance(vectorizer.settings.get("vocabulary"), list | dict))


def _answers(path: Path, stated: dict[str, Any], options: ImportOptions) -> dict[str, Any]:
    """Ask for all that is missing at once, since each try costs TensorFlow's start."""
    given = vars(options) | {"labels": options.outputs}
    for name, value in stated.items():
        if value and given[name] and given[name] != value:
            own = "vocabulary" if name == "vocab" else f"{name} ({value})"
            raise SentimentError(f"{path} holds its own {own}: leave out --{name.replace('_', '-')}")
    answers: dict[str, Any] = {name: stated.get(name) or given[name] for name in _QUESTIONS}
    if missing := [question for name, question in _QUESTIONS.items() if not answers[name]]:
        raise SentimentError("\n  ".join([f"{path} does not say all that a device needs, so give", *missing]))
    if answers["max_length"] > MAX_LENGTH:
        raise SentimentError(
            f"the model takes {answers['max_length']:,} ids, and the limit is {MAX_LENGTH:,}"
        )
    return answers


def _labels(labels: Sequence[str], outputs: int) -> Sequence[str]:
    classes = max(outputs, 2)
    if len(labels) != classes:
        raise SentimentError(
            f"the model has {classes} classes and --labels names {len(labels)}: name each one"
        )
    return labels


def _vocabulary(vectorizer: Layer | None, options: ImportOptions, rows: int, codec: str) -> Vocabulary:
    if vectorizer is None:
        return vocabulary.read(options, rows, codec)
    if options.tokenizer or options.num_words:
        raise SentimentError("the model has a TextVectorization: leave out --tokenizer and --num-words")
    if options.vocab:
        return vocabulary.read(options, rows, codec, vectorizer.settings)
    if vectorizer.words:
        return vocabulary.of_layer(vectorizer.settings, vocabulary.lines_of(vectorizer.words, codec), rows)
    return vocabulary.of_layer(vectorizer.settings, plain(vectorizer.settings["vocabulary"]), rows)
