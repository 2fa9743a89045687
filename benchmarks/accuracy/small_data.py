"""The default settings on a few hundred or thousand texts, from the int8 file, beside simple rivals."""

import argparse
import json
import random
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

import export
import train
from benchmarks.peers.contenders import WORK
from benchmarks.timing import print_table, python, seconds
from runtime import Classifier
from runtime.labelled import Examples, read_labelled
from runtime.quality.metrics import measure
from train.data.outputs import SUSPECTS, write_examples

OUT = WORK / "small"
SETS, SIZES = ("emotion", "stackoverflow", "finance"), (200, 1_000, 3_000)
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FLIPPED_SHARE = 0.05

Rival = Callable[[Examples, Sequence[str]], Sequence[str]]  # learns the examples, and labels the texts


def _read(data: Path, name: str, part: str) -> Examples:
    return read_labelled([data / f"small/{name}-{part}.csv.gz"])


def label_by_tf_idf(examples: Examples, texts: Sequence[str]) -> Sequence[str]:
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    model = make_pipeline(make_union(words, characters), LogisticRegression(C=10, class_weight="balanced"))
    return list(model.fit(examples.texts, examples.labels).predict(texts))


def _label_by_encoder(examples: Examples, texts: Sequence[str]) -> Sequence[str]:
    model = LogisticRegression(C=10, class_weight="balanced", max_iter=1000)
    return list(model.fit(_encode(examples.texts), examples.labels).predict(_encode(texts)))


@cache
def _load_encoder() -> Any:
    import transformers  # of the `teacher` extra

    from train.distil.hub import HubModel

    return HubModel.load(ENCODER, transformers.AutoModel)


def _encode(texts: Sequence[str]) -> np.ndarray:
    """The mean of the tokens' vectors, scaled to length 1."""
    encoder = _load_encoder()
    vectors = np.empty((len(texts), encoder.network.config.hidden_size))
    for places, batch in encoder.batches(texts):
        tokens = encoder.network(**batch).last_hidden_state.detach()
        vectors[places] = (tokens * batch.attention_mask[..., None]).sum(1).cpu()
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _score(test: Examples, guesses: Sequence[str | None]) -> float:
    return 100 * measure(test.labels, guesses, sorted(set(test.labels)))["f1"]


def _train_and_score(examples: Examples, test: Examples, seed: int) -> tuple[float, float]:
    """Macro F1, and the largest gap between a label's mean confidence and its precision."""
    run = train.fit(examples.texts, examples.labels, out=OUT, seed=seed)
    predictions = Classifier(export.to_tflite(run.path, quantize="int8").path).predict_batch(test.texts)
    gaps = [0.0]
    for label in set(test.labels):
        answers = zip(predictions, test.labels, strict=True)
        errors = [each.confidence - (true == label) for each, true in answers if each.label == label]
        if len(errors) >= 30:  # of fewer, the precision is chance
            gaps.append(abs(mean(errors)))
    return _score(test, [each.label for each in predictions]), max(gaps)


def small_data(data: Path, seeds: int = 3, *, encoder: bool = True) -> None:
    rivals: dict[str, Rival] = {"TF-IDF": label_by_tf_idf} | (
        {"MiniLM": _label_by_encoder} if encoder else {}
    )
    rows = []

    def measure_run(name: str, size: int) -> list[str]:
        examples, test = _read(data, name, "train").subset(range(size)), _read(data, name, "test")
        ours, gap = np.mean([_train_and_score(examples, test, seed) for seed in range(seeds)], axis=0)
        theirs = [_score(test, rival(examples, test.texts)) for rival in rivals.values()]
        rows.append([ours, *theirs, ours - theirs[0]])
        return [name, f"{size:,}", *(f"{value:.1f}" for value in rows[-1]), f"{gap:.2f}"]

    header = [
        "Macro F1",
        "Rows",
        "edge-sentiment",
        *rivals,
        "Lead over TF-IDF",
        "Worst label's confidence gap",
    ]
    print_table(header, (measure_run(name, size) for size in SIZES for name in SETS))
    means = (f"{value:.1f}" for value in np.mean(rows, axis=0)[:-1])
    print_table(
        ["Small-data score", *rivals, "Worst lead"], [[*means, f"{min(row[-1] for row in rows):.1f}"]]
    )


def wrong_labels(data: Path) -> None:
    """Some labels of each set are changed at random. How many of as many suspects are those?"""

    def find(name: str) -> list[str]:
        examples, rng = _read(data, name, "train"), random.Random(0)
        labels = list(examples.labels)
        flipped = rng.sample(range(len(labels)), round(FLIPPED_SHARE * len(labels)))
        for place in flipped:
            labels[place] = rng.choice(sorted(set(examples.labels) - {labels[place]}))
        train.fit(examples.texts, labels, out=OUT)
        lines = (OUT / SUSPECTS).read_text().splitlines()[: len(flipped)]
        found = {json.loads(line)["place"] for line in lines} & {f"position {place:,}" for place in flipped}
        return [name, str(len(flipped)), f"{len(found) / len(flipped):.0%}"]

    print_table(["Wrong labels", "Flipped", "Among as many suspects"], map(find, SETS))


def small_data_time(data: Path) -> None:
    """The whole command."""
    jobs = {}
    for name in SETS:
        examples, path = _read(data, name, "train").subset(range(1_000)), OUT / f"{name}.jsonl"
        write_examples(path, zip(examples.texts, examples.labels, strict=True))
        jobs[name] = partial(python, "-m", "train", "--data", path, "--out", OUT)
    print_table(["1,000 rows", "Seconds"], ([name, f"{time:.0f}"] for name, time in seconds(jobs, 1).items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that docs/figures.md describes")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--no-encoder", action="store_true", help="leave MiniLM out, which needs PyTorch")
    arguments = parser.parse_args()
    small_data(arguments.data, arguments.seeds, encoder=not arguments.no_encoder)
    wrong_labels(arguments.data)
    small_data_time(arguments.data)


if __name__ == "__main__":
    main()
