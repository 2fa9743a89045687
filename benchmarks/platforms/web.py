"""The pretrained model's web folder: its download, its speed and its answers. Needs .ci/install-web."""

import argparse
import gzip
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.timing import print_table, shuffled
from export.formats.web import MODEL
from export.web import to_web
from harness.web import Visit, ask_node, install, start_chromium, visit
from runtime import Classifier

TIMED = {"Sentence": "apps/phone-sentences", "IMDB review": "imdb/test"}
COMPARED = "tweets/test", "goemotions/test", "imdb/test", "spanish/test", "chinese/all"


def web(data: Path, most: int = 5_000) -> None:
    texts = {name: shuffled(data / f"{name}.csv.gz")[0][:most] for name in {*TIMED.values(), *COMPARED}}
    with tempfile.TemporaryDirectory() as temporary, start_chromium() as browser:
        folder = to_web("pretrained", out=Path(temporary, "web")).path
        install(folder)
        with visit(browser, folder) as page:
            _print_download(folder, page)
            _print_times(folder, page, {kind: texts[name][:1000] for kind, name in TIMED.items()})
            _print_agreement(folder, page, {name: texts[name] for name in COMPARED})
        print(f"\nChromium {browser.version}")


def _print_download(folder: Path, page: Visit) -> None:
    names = [url.removeprefix(page.address) or "index.html" for url in page.requests]
    sizes = {name: len(gzip.compress((folder / name).read_bytes(), 6)) for name in names}
    sizes["All that the page loads"] = sum(sizes.values())
    print_table(["File", "Gzipped"], [[name, f"{size / 1000:,.0f} kB"] for name, size in sizes.items()])


def _print_times(folder: Path, page: Visit, groups: dict[str, list[str]]) -> None:
    rows = []
    for kind, texts in groups.items():
        for place, times in ("Chromium", page.ask("time", texts)), ("Node", ask_node(folder, "time", texts)):
            first, *later = times["single"]
            means = first, median(later), median(times["batch"])
            rows.append([f"{kind}, {place}", *(f"{mean:.2f} ms" for mean in means)])
    print_table(["Mean for one text", "predict, first pass", "predict, later passes", "predictBatch"], rows)


def _print_agreement(folder: Path, page: Visit, groups: dict[str, list[str]]) -> None:
    """Against Python on the folder's own model, and on the TFLite file that Python uses by default."""
    same_file, default = Classifier(folder / MODEL), Classifier()
    rows = []
    for name, texts in groups.items():
        answer = page.ask("answer", texts)
        ids = [encoded["ids"] for encoded in answer["encoded"]]
        labels = [prediction["label"] for prediction in answer["batch"]]
        references = (
            (ids, [same_file.tokenizer.ids(text).tolist() for text in texts]),
            (labels, [prediction.label for prediction in same_file.predict_batch(texts)]),
            (labels, [prediction.label for prediction in default.predict_batch(texts)]),
        )
        counts = [sum(a != b for a, b in zip(*pair, strict=True)) for pair in references]
        rows.append([name, f"{len(texts):,}", *counts])
    print_table(["Chromium against Python", "Texts", "Other ids", "Other label", "Other than TFLite's"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that docs/figures.md describes")
    parser.add_argument("--most", type=int, default=5_000, help="texts from each set")
    web(**vars(parser.parse_args()))
