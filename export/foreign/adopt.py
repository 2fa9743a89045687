"""From someone's own Keras file, and what they say about it, to a checkpoint."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from export.checkpoint import Checkpoint, safety
from export.foreign import network, saved, vocabulary
from export.foreign.saved import Layer
from export.foreign.vocabulary import Vocabulary
from export.graph.lowering import plain
from export.options import MAX_LENGTH, ImportOptions, name_flag
from runtime.errors import SentimentError
from runtime.modelfile.manifest import Manifest
from runtime.text.padding import Padding

_QUESTIONS = {
    "vocab": "--vocab FILE: a Tokenizer's to_json(), or with --tokenizer KIND a word index or a word list. "
    "Ids from Keras's one_hot change with each process, so such a model must be trained again",
    "padding": "--padding pre|post: as given to pad_sequences, whose default is pre",
    "truncating": "--truncating pre|post: as given to pad_sequences, whose default is pre",
    "max_length": "--max-length N: the number of ids that texts are padded and cut to",
    "outputs": "--labels NAME,NAME: the classes in the order of the outputs; for one sigmoid, 0 and then 1",
}


def adopt(path: Path, options: ImportOptions) -> tuple[Checkpoint, str]:
    """The checkpoint, and for users a summary of how the files were understood."""
    with safety.loading(path):
        source = saved.read(path)
        network.refuse_unsupported(source)
        layers = list(source.model.leaves())
        sizes = [layer.settings["input_dim"] for layer in layers if layer.kind == "Embedding"]
        vectorizers = [layer for layer in layers if layer.kind == "TextVectorization"]
        if not sizes or len(vectorizers) > 1:
            raise SentimentError("the model must have an Embedding, and at most one TextVectorization")
        rows, vectorizer = min(sizes), next(iter(vectorizers), None)
        options = _complete(path, options, _read_settings(layers, vectorizer))
        words = _read_vocabulary_or_ask(path, options, vectorizer, rows)
        assert options.max_length and options.padding and options.truncating
        padding = Padding(length=options.max_length, pad=options.padding, cut=options.truncating)
        model, added = network.rebuild(source, options.max_length)

    labels, classes = options.outputs, max(model.output_shape[-1], 2)
    if len(labels) != classes:
        raise SentimentError(
            f"the model has {classes} classes and --labels names {len(labels)}: name each one"
        )
    keras = f"Keras {'.'.join(map(str, source.release))}"
    manifest = Manifest(
        labels=labels,
        rules=words.rules,
        vocabulary=words.entries(),
        padding=padding,
        details={"saved_by": keras},
    )
    lines = [
        f"Saved by {keras}. Outputs: {', '.join(labels)}" + (f", after adding a {added}" if added else ""),
        words.describe(rows),
        f"Texts become {padding.length:,} ids: padding {padding.pad}, truncating {padding.cut}",
    ]
    if count := words.count_private():
        lines.append(
            f"Warning: {count:,} of its words look like e-mail addresses, URLs or long numbers. "
            "Anyone who gets the exported file can read them"
        )
    return Checkpoint(model, manifest), "\n".join(lines)


def _read_settings(layers: list[Layer], vectorizer: Layer | None) -> dict[str, Any]:
    """What the model's file settles, under the names of the options."""
    if vectorizer:
        vocabulary.make_layer_rules(vectorizer.settings)  # refuses before anything is asked
        length = vectorizer.settings["output_sequence_length"]
        return {"padding": "post", "truncating": "post"} | ({"max_length": length} if length else {})
    for layer in layers:
        shape = plain(layer.settings.get("batch_input_shape") or layer.settings.get("batch_shape"))
        if length := (shape and shape[1]) or layer.settings.get("input_length"):
            return {"max_length": length}
    return {}


def _complete(path: Path, options: ImportOptions, settings: dict[str, Any]) -> ImportOptions:
    for name, value in settings.items():
        if getattr(options, name) not in (None, value):
            raise SentimentError(f"{path} holds its own {name} ({value}): leave out {name_flag(name)}")
    if not 1 <= (length := settings.get("max_length", 1)) <= MAX_LENGTH:
        raise SentimentError(f"the model takes {length:,} ids, and the limit is {MAX_LENGTH:,}")
    return replace(options, **settings)


def _read_vocabulary_or_ask(
    path: Path, options: ImportOptions, vectorizer: Layer | None, rows: int
) -> Vocabulary:
    """Ask for all that is missing at once, since each try costs TensorFlow's start."""
    if vectorizer and (options.tokenizer or options.num_words):
        raise SentimentError("the model has a TextVectorization: leave out --tokenizer and --num-words")
    missing = {name: question for name, question in _QUESTIONS.items() if not getattr(options, name)}
    if vectorizer and (own := _list_own_words(vectorizer, options.encoding)):
        if options.vocab:
            raise SentimentError(f"{path} holds its own vocabulary: leave out --vocab")
        del missing["vocab"]
        words = vocabulary.from_layer(vectorizer.settings, own, rows)
    elif options.vocab:
        try:
            words = vocabulary.read(options, rows, vectorizer.settings if vectorizer else None)
        except SentimentError as error:
            if not missing:
                raise
            missing["vocab"] = str(error)
    if missing:
        opening = f"{path} does not say all that a device needs, so give"
        raise SentimentError("\n  ".join([opening, *missing.values()]))
    return words


def _list_own_words(vectorizer: Layer, encoding: str | None) -> list[str]:
    if vectorizer.words:  # Keras writes this file in the locale's encoding, and with its line ends
        return vocabulary.decode(vectorizer.words, encoding).replace("\r\n", "\n").split("\n")
    words = plain(vectorizer.settings.get("vocabulary"))
    return words if isinstance(words, list) else []  # or else the path of a file, which is never opened
