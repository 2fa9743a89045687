"""A model before it is fitted: its vocabulary, its starting weights and the size of its file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from export.checkpoint import Checkpoint
from export.probes import with_probes
from export.tflite import convert
from runtime import Classifier
from runtime.errors import SentimentError
from runtime.labelled import Examples
from runtime.modelfile.manifest import Manifest, Origin
from runtime.text.tokenizer import Tokenizer
from train.fitting import finetune
from train.recipe import Corpus, Recipe, average
from train.text import embeddings, vocabulary
from train.text.pieces import choose_pieces
from train.text.pruning import prune

_SAMPLE_TEXTS = 2_000
_MIN_IDS, _MIN_FINE_TUNED_IDS = 100, 1_000
_SPARE_BYTES, _SPARE_BYTES_A_LABEL = 600, 20  # for the figures that training stores


class Draft:
    """`more_texts` have no labels, but their words count."""

    def __init__(self, recipe: Recipe, data: Examples, more_texts: Sequence[str] = (), seed: int = 0) -> None:
        self.recipe, self.data, self.seed = recipe, data, seed
        self._tokenizer = Tokenizer(recipe.rules)
        self._sample = data.texts[:: len(data) // _SAMPLE_TEXTS + 1]
        self._shared = vocabulary.count_shared_words([*data.texts, *more_texts], self._tokenizer)
        self._given: set[str] = set()  # the words that would have an id whatever the texts
        self._vectors: dict[str, np.ndarray] = {}
        self.vector_coverage: dict[str, int] = {}

        labels = sorted(set(data.labels))
        if recipe.earlier:
            earlier = recipe.earlier.manifest
            self._given.update(" ".join(earlier.vocabulary).split())
            manifest = finetune.extend(
                earlier, vocabulary.rank_words(self._shared, recipe.min_count), recipe.words
            )
        else:
            words = self._choose_words()
            rules = replace(recipe.rules, pieces=vocabulary.count_whole_words(words) < len(words))
            manifest = Manifest(labels=labels, rules=rules, vocabulary=words, padding=recipe.padding)
        details = {"recipe": self.recipe.settings, "seed": seed, "texts": len(data)}
        self._unpruned = replace(
            manifest, labels=labels, origin=Origin(recipe.name, recipe.words), details=details
        )
        self._require_words()
        self.manifest = prune(self._unpruned, recipe, data, self._shared)

    def manifest_from(self, training: Examples) -> Manifest:
        """For a fold: without the words that its texts alone would not give. Unless pruned, ids stay."""
        shared = vocabulary.count_shared_words(training.texts, self._tokenizer)
        lost = self._shared.keys() - shared.keys() - self._given
        entries = [
            " ".join(word for word in entry.split() if word not in lost)
            for entry in self._unpruned.vocabulary
        ]
        return prune(replace(self._unpruned, vocabulary=entries), self.recipe, training, shared)

    def build(self, corpus: Corpus) -> Any:
        if self.recipe.earlier:  # a fold's manifest lacks words that the later fits need
            corpus = replace(corpus, manifest=self.manifest)
        model = self.recipe.build(self.recipe, corpus)
        if self._vectors:
            entries = (corpus.manifest if self.recipe.prunes else self.manifest).vocabulary
            embeddings.start_from(model, entries, self._vectors, self.recipe.freeze_embeddings)
        return model

    def _choose_words(self) -> list[str]:
        recipe, shared = self.recipe, self._shared
        whole_words_only = recipe.prunes or recipe.rules.hash_buckets or recipe.freeze_embeddings
        piece_count = 0 if whole_words_only else int(recipe.piece_share * recipe.words)
        size = recipe.words - piece_count
        public = [] if recipe.embeddings or recipe.rules.hash_buckets else self._borrow_words()
        entries = vocabulary.commonest(shared, size, recipe.min_count, recipe.stem, public)
        self._given.update(public)
        if recipe.embeddings:
            own = list(filter(None, entries))
            self._vectors = embeddings.find_vectors(
                own, size - len(entries), recipe, self.data.texts, self.seed
            )
            added = list(self._vectors)[len(self._vectors.keys() & own) :]
            self.vector_coverage = {
                "words": len(own),
                "covered": len(self._vectors) - len(added),
                "added": len(added),
            }
            self.recipe = replace(recipe, embedding=len(next(iter(self._vectors.values()))))
            self._given.update(self._vectors)
            entries += added
        words = " ".join(entries).split()
        taken = {*words, *recipe.rules.stop_words}
        pieces = choose_pieces([word for word in words if word in shared], piece_count) if piece_count else []
        return entries + [piece for piece in pieces if piece not in taken]

    def _borrow_words(self) -> list[str]:
        """The pretrained model's words, for English texts that are too few to give a vocabulary.

        They are taken whether the texts have them or not, so they tell nothing of the texts.
        """
        used = vocabulary.count_words(self._sample, self._tokenizer)

        def coverage(words: Counter[str] | Sequence[str]) -> float:
            return sum(used[word] for word in words) / max(used.total(), 1)

        if coverage(self._shared) >= 0.5 or self.recipe.min_count > vocabulary.MIN_WITNESSES:
            return []
        entries = Classifier(backend="numpy").manifest.vocabulary
        words = [entry.split()[0] for entry in entries[: vocabulary.count_whole_words(entries)] if entry]
        return words if coverage(words) > 0.6 else []

    def _require_words(self) -> None:
        encode = self._unpruned.tokenizer().encode
        if np.mean([known > 0 for _, known, _ in map(encode, self._sample)]) < 0.5:
            raise SentimentError(
                "most texts have no word that the model may keep, as a word needs "
                f"{max(vocabulary.MIN_WITNESSES, self.recipe.min_count)} texts that don't copy each other: "
                "add more texts, or store no words with --hash-buckets 5000"
            )


def int8_bytes(checkpoint: Checkpoint) -> int:
    return len(convert(with_probes(checkpoint), "int8"))


def shrink(
    recipe: Recipe, limit: int, data: Examples, more_texts: Sequence[str] = (), *, narrow: bool
) -> Recipe:
    """The recipe with fewer ids and, if it may `narrow` them, shorter vectors, so that its int8 file fits."""
    room = limit - _SPARE_BYTES - _SPARE_BYTES_A_LABEL * len(set(data.labels))
    draft = Draft(recipe, data, more_texts)
    size, width = _measure(draft), draft.recipe.embedding
    if size > room and narrow and width > 4 and not recipe.earlier:
        # The vocabulary and the vectors give way alike.
        recipe = replace(recipe, embedding=4 * max(round(width * (room / size) ** 0.5 / 4), 1))
        size = _measure(draft := Draft(recipe, data, more_texts))
    words, buckets = len(draft.manifest.vocabulary), recipe.rules.hash_buckets
    ids, id_bytes = words + buckets, size / (words + buckets)  # too many bytes, until two sizes are known
    least = _MIN_FINE_TUNED_IDS if recipe.earlier else _MIN_IDS
    while size > room:
        if ids <= least or (recipe.earlier and buckets):
            others = "train from scratch" if recipe.earlier else "lower --units or --length"
            raise SentimentError(
                f"{recipe.name} takes {size / 1000:.0f} kB with only {ids} ids: raise --max-size, or {others}"
            )
        fewer = max(int(ids - (size - room) / id_bytes) - 10, least)
        share = fewer / (words + buckets)
        rules = replace(recipe.rules, hash_buckets=int(buckets * share))
        recipe = replace(recipe, words=max(int(words * share), min(words, 2)), rules=rules)
        smaller = _measure(Draft(recipe, data, more_texts))
        ids, size, id_bytes = fewer, smaller, max((size - smaller) / (ids - fewer), 1)
    return recipe


def _measure(draft: Draft) -> int:
    """The bytes that the int8 file will have."""
    manifest, noise = draft.manifest, np.random.default_rng(0).normal
    corpus = Corpus.encode(draft.data, manifest, manifest.tokenizer())
    model = average([draft.build(corpus) for _ in range(draft.recipe.ensemble)], draft.recipe)
    # Export stores equal arrays once, and biases start equal.
    model.set_weights([weights + noise(0, 0.01, weights.shape) for weights in model.get_weights()])
    return int8_bytes(Checkpoint(model, manifest))
