"""Our interfaces and backends against the stock converter, text in and label out."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks.peers.contenders import DEFAULT, PEERS, WORK, Entry, our_entry
from benchmarks.speed.targets import LONGEST
from benchmarks.timing import OLD_PYTHON, Job, print_table, read_reviews, read_sentences, run_once, take_turns

ROUND_TEXTS = 500
LONG_WORDS, SHORT_WORDS = 30_000, 3_000


def _compare(title: str, jobs: Mapping[str, Job], data: Path) -> None:
    """The mean time a text, and the speed as a multiple of the first job's."""
    columns = []
    for texts in (read_reviews(data), read_sentences(data)):
        times = list(map(median, take_turns(list(jobs.values()), texts, ROUND_TEXTS)))
        columns += [[f"{time:,.0f}" for time in times], [f"{times[0] / time:.1f}" for time in times]]
    print_table([title, "Review, µs", "Speed", "Sentence, µs", "Speed"], zip(jobs, *columns, strict=True))


def _list_both_ways(entries: Mapping[str, Entry]) -> dict[str, Job]:
    methods = {"`predict`": "predict_each", "`predict_batch`": "predict_all"}
    return {
        f"{name}: {way}": Job(entry, method)
        for name, entry in entries.items()
        for way, method in methods.items()
    }


def interfaces(data: Path) -> None:
    tutorial = WORK / "tutorial-bilstm/model.int8.tflite"
    entries = {
        "`litert`": our_entry(DEFAULT),
        "`onnxruntime`": our_entry(DEFAULT.with_suffix(".onnx")),
        "`numpy`": our_entry(DEFAULT, backend="numpy"),
        "tutorial weights, `litert`": our_entry(tutorial),
        "tutorial weights, `onnxruntime`": our_entry(tutorial.with_suffix(".onnx")),
    }
    jobs = {"stock int8": Job(PEERS["stock TFLite int8"]), **_list_both_ways(entries)}
    jobs["`litert`: `explain`"] = Job(our_entry(DEFAULT), "explain_each")
    _compare("int8 files", jobs, data)


def old_interpreter(data: Path) -> None:
    files = {"float": WORK / "bilstm/model.tflite", "int8": DEFAULT}
    entries = {name: our_entry(path, backend="tflite-runtime") for name, path in files.items()}
    jobs = {"stock float": Job(PEERS["stock TFLite float"]), **_list_both_ways(entries)}
    old = {name: replace(job, executable=OLD_PYTHON) for name, job in jobs.items()}
    _compare("tflite-runtime 2.14", old, data)


def long_texts(data: Path) -> None:
    words = " ".join(read_reviews(data)[:3_000]).split()
    short, long = (
        [" ".join(words[start : start + size]) for start in range(0, len(words), size)]
        for size in (SHORT_WORDS, LONG_WORDS)
    )
    files = {"litert": DEFAULT, "onnxruntime": DEFAULT.with_suffix(".onnx"), "numpy": DEFAULT}
    rows = []
    for backend, path in files.items():
        job = Job(our_entry(path, backend=backend))
        # A round has the same words either way.
        (short_times,) = take_turns([job], short, LONG_WORDS // SHORT_WORDS)
        (long_times,) = take_turns([job], long, 1)
        short_ms, long_ms = median(short_times) / 1000, median(long_times) / 1000
        explaining = run_once(replace(job, method="explain_each"), long[0]).seconds
        figures = [f"{figure:.1f}" for figure in (short_ms, long_ms, long_ms / short_ms, explaining)]
        rows.append([backend, *figures, *(f"{run_once(job, text).peak:.0f}" for text in ("good", LONGEST))])
    header = ["Backend", "3,000 words, ms", "30,000 words, ms", "Ratio", "`explain` on 30,000, s"]
    print_table([*header, "Peak MB, one word", "Peak MB, 200,000 tokens"], rows)
