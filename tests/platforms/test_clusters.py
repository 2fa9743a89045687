"""The examples of docs/platforms/clusters.md, run as they stand, and workers that lack the model's file."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from runtime import Classifier
from runtime.classifier import PRETRAINED

pytestmark = pytest.mark.full

WORKERS = Path(__file__).with_name("workers.py")


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize(
    ("name", "backend"),
    [("newest", "litert"), ("newest", "numpy"), ("newest", "onnxruntime"), ("oldest", "tflite-runtime")],
)
def test_workers_give_the_parents_answers(method, name, backend, environment, pretrained_onnx, texts):
    there = environment(name)
    shutil.copy(pretrained_onnx if backend == "onnxruntime" else PRETRAINED, there.folder / "model")
    assert there.python(WORKERS, method, backend, "model", stdin=json.dumps(texts)).stdout == "27 True\n"


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_the_process_pool_example(method, environment, example):
    there = environment("newest")
    start = f"import multiprocessing\nmultiprocessing.set_start_method({method!r}, force=True)\n"
    (there.folder / "job.py").write_text(start + example("platforms/clusters.md", "One machine"))
    (there.folder / "reviews.txt").write_text("A wonderful film\nAn awful, boring film\n\n" * 4000)
    assert there.python("job.py").stdout.split() == ["positive", "negative", "None"] * 4000


def test_the_dask_example(environment, example, reviews):
    there = environment("newest")
    awkward = ['Awful.\n\n"Dull", too.', "", "N/A", "good " * 50_000]
    texts = [text for text, _ in reviews[:296]] + awkward
    rows = [{"id": f"{i:04}", "text": text} for i, text in enumerate(texts)]
    (there.folder / "reviews").mkdir()
    # One file has only a row that gets no label, and one has no rows: neither may change a column's type.
    for part, some in enumerate([rows[:100], rows[100:200], rows[200:-1], rows[-1:], []]):
        with (there.folder / f"reviews/{part}.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, ["id", "text"])
            writer.writeheader()
            writer.writerows(some)
    (there.folder / "job.py").write_text(example("platforms/clusters.md", "Dask"))
    there.python("job.py")

    read = "import pandas; print(pandas.read_parquet('labelled').to_json(orient='records'))"
    labelled = json.loads(there.python("-c", read).stdout)
    expected = Classifier().predict_batch(texts[:-1])
    assert [row.pop("predicted_label") for row in labelled] == [*(each.label for each in expected), None]
    confidences = [row.pop("predicted_confidence") for row in labelled]
    assert confidences == pytest.approx([*(each.confidence for each in expected), None], abs=1e-4)
    assert labelled == rows
