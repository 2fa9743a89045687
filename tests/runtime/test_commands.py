import csv
import io
import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from runtime import Classifier
from runtime.cli import console
from runtime.cli.command import command

ROOT = Path(__file__).parents[2]
GOOD, BAD = "a wonderful and excellent film", "the worst and most boring film"
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def start(*argv, python=(), **keywords):
    words = [sys.executable, *python, "-m", "runtime", *argv]
    return subprocess.Popen(words, cwd=ROOT, text=True, **PIPES, **keywords)


@pytest.fixture
def run(capsys, monkeypatch):
    def run(*argv, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        console.main(list(map(str, argv)))
        return capsys.readouterr().out

    return run


def test_one_text_prints_one_line_and_imports_nothing_for_files():
    out, err = start(GOOD, python=["-X", "importtime"]).communicate()
    assert out.split("\t")[0] == "positive"
    assert all(line.startswith("import time:") for line in err.splitlines())
    imported = {line.rpartition("|")[2].strip() for line in err.splitlines()}
    assert not imported & {"tqdm", "runtime.tables.reader", "runtime.tables.bulk", "tensorflow", "openpyxl"}


def test_json_has_the_fields_of_a_prediction(run):
    good, empty = map(json.loads, run("predict", "--json", GOOD, "").splitlines())
    assert list(good) == ["label", "confidence", "scores", "coverage"]
    assert good["scores"] == pytest.approx(Classifier().predict(GOOD).scores, abs=0.02)
    assert (good["label"], empty["label"]) == ("positive", None)


def test_explain_and_min_confidence(run):
    assert run("predict", "--explain", "the worst film").split("\t")[2].startswith("worst +0.")
    assert (
        json.loads(run("predict", "--explain", "--json", "the worst film"))["explanation"][0]["word"]
        == "worst"
    )
    assert run("predict", "--min-confidence=1", "--backend=numpy", "a film").startswith("none\t0.")


def test_a_file_given_as_a_text_gets_a_hint(capsys):
    console.main(["predict", __file__])
    assert "use --input" in capsys.readouterr().err


def test_standard_input_gives_one_line_for_each_line(run):
    stdin = f"\ufeff{GOOD}\r\n\n{'a ' * 4_000_000}\n{BAD}\x85\r{BAD}".encode()
    lines = run("predict", stdin=stdin).splitlines()
    assert [line.split("\t")[0] for line in lines] == ["positive", "none", "none", "negative"]
    assert "200,000 characters" in lines[2]


def test_standard_input_in_another_encoding(run):
    assert run("predict", stdin=GOOD.encode("utf-16")).startswith("positive")
    with pytest.raises(SystemExit, match="--encoding"):
        run("predict", stdin=GOOD.encode("utf-16-le"))
    assert run("predict", "--encoding=utf-16-le", stdin=GOOD.encode("utf-16-le")).startswith("positive")


def test_a_bad_byte_costs_only_its_own_line(run, capsys):
    with pytest.raises(SystemExit, match=r"line 2.*--encoding"):
        run("predict", stdin=f"{GOOD}\na good caf\xe9\n{BAD}\n".encode("cp1252"))
    assert [line.split("\t")[0] for line in capsys.readouterr().out.splitlines()] == [
        "positive",
        "none",
        "negative",
    ]


def test_objects_on_standard_input_keep_their_fields(run):
    lines = [
        f'{{"id": 1.10, "text": "{GOOD}"}}',
        BAD,
        f'{{"label": "mine", "text": "{BAD}"}}',
        '{"id": 4}',
        '{"te',
    ]
    stdin = "\n".join(lines).encode()
    out = run("predict", "--json", stdin=stdin).splitlines()
    assert out[0].startswith(lines[0][:-1] + ', "label": "positive", ')
    _, plain, labelled, textless, broken = map(json.loads, out)
    assert (plain["label"], labelled["label"], labelled["predicted_label"]) == (
        "negative",
        "mine",
        "negative",
    )
    assert (textless["id"], textless["label"], broken["label"]) == (4, None, None)
    assert "--text-column" in textless["error"]
    assert run("predict", stdin=stdin).splitlines()[0] == run("predict", GOOD).strip()
    nested = json.dumps({"text": GOOD, "data": {"said": BAD}}).encode()
    assert run("predict", "--text-column=data.said", stdin=nested).startswith("negative")


def test_an_array_on_standard_input_is_a_table(run):
    stdin = json.dumps([{"text": GOOD}], indent=1).encode()
    with pytest.raises(SystemExit, match="--input -"):
        run("predict", stdin=stdin)
    assert json.loads(start("--input", "-").communicate(stdin.decode())[0])["predicted_label"] == "positive"


def test_a_class_named_none_is_no_abstention(run, monkeypatch):
    classifier = Classifier()
    classifier.manifest = replace(classifier.manifest, labels=["none", *classifier.labels[1:]])
    monkeypatch.setattr("runtime.__main__.load_classifier", lambda _: classifier.restrict(None))
    assert [line.split("\t")[0] for line in run("predict", BAD, "").splitlines()] == ["none", "(no label)"]


def test_closed_streams_lose_nothing(tmp_path):
    (tmp_path / "in.txt").write_text(GOOD)
    files = "--input", tmp_path / "in.txt", "--output", tmp_path / "out.jsonl"
    with start(*files, preexec_fn=lambda: os.closerange(0, 3)) as process:
        assert process.wait() == 0
    assert json.loads((tmp_path / "out.jsonl").read_text())["predicted_label"] == "positive"
    with start(GOOD, preexec_fn=lambda: os.close(1)) as process:
        assert process.wait() == 1
        assert process.stderr.read().startswith("error: standard output is closed")


def test_a_lack_of_memory_gets_one_message():
    with pytest.raises(SystemExit, match="out of memory"):
        command(lambda _: bytearray(2**62))()


def test_lines_are_answered_as_they_arrive_and_ctrl_c_is_quiet():
    with start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        for text, label in ((GOOD, "positive"), (BAD, "negative")):
            print(text, file=process.stdin, flush=True)
            assert process.stdout.readline().startswith(label)
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, "")


def test_a_closed_pipe_is_quiet(tmp_path):
    (tmp_path / "in.csv").write_text("text\n" + f"{GOOD}\n" * 20_000)
    with start("--input", tmp_path / "in.csv") as process:
        assert process.stdout.readline() == "text,predicted_label,predicted_confidence\n"
        process.stdout.close()
        assert (process.wait(), len(process.stderr.readlines())) == (141, 1)


def test_a_broken_backend_is_named_though_log_lines_are_not(tmp_path):
    (tmp_path / "ai_edge_litert.py").write_text("raise ImportError('wrong NumPy')")
    path = os.pathsep.join([str(tmp_path), *sys.path])
    out, err = start(GOOD, env={**os.environ, "PYTHONPATH": path}).communicate()
    assert out.startswith("positive")
    assert "litert is installed but broken (wrong NumPy)" in err


def test_evaluate(run, tmp_path):
    data = tmp_path / "a.tsv"
    data.write_text(f"{GOOD}\t1\n{BAD}\t0\n{BAD}\t1\n...\t0\n")
    with pytest.raises(SystemExit, match="--labels"):
        run("evaluate", "--data", data)
    argv = ["evaluate", "--data", data, "--labels", "0=negative,1=positive"]
    scores = json.loads(run(*argv, "--json"))
    assert (scores["accuracy"], scores["confusion"], scores["abstained"]) == (0.5, [[1, 0], [1, 1]], 1)
    assert run(*argv).splitlines()[:13] == [
        "accuracy 50.00% (95% interval 15.0% to 85.0%) and macro F1 58.33% on 4 texts; "
        "1 got no label and count as wrong",
        "",
        "               precision  recall      F1  texts",
        "negative          50.00%  50.00%  50.00%      2",
        "positive         100.00%  50.00%  66.67%      2",
        "macro average     75.00%  50.00%  58.33%      4",
        "",
        "true \\ predicted  negative  positive  no label",
        "negative                 1         0         1",
        "positive                 1         1         0",
        "",
        "--min-confidence   answered  right of those    95% interval",
        "0                 75.0% (3)       66.7% (2)  20.8% to 93.9%",
    ]
    assert run(*argv, "--min-confidence=0.6").startswith(
        "answers 75.0% (3 of 4), and 66.7% of those are right"
    )


def test_evaluate_scores_among_the_classes_of_the_data(tmp_path, capsys):
    (tmp_path / "a.csv").write_text(f"text,label\n{GOOD},positive\n{BAD},negative\n")
    argv = ["evaluate", "--json", f"--data={tmp_path / 'a.csv'}"]
    console.main(argv)
    out, err = capsys.readouterr()
    assert list(json.loads(out)["classes"]) == ["negative", "positive"]
    assert "has no neutral" in err
    console.main([*argv, "--only=neutral,negative,positive"])
    assert len(json.loads(capsys.readouterr().out)["classes"]) == 3


def test_evaluate_writes_the_wrong_rows(run, tmp_path):
    data, errors = tmp_path / "a.csv", tmp_path / "errors.csv"
    data.write_text(f"note,text,label\nx,...,0\ny,{GOOD},1\n=z,{BAD},1\n")
    argv = ["evaluate", "--data", data, "--labels=0=negative,1=positive", "--errors"]
    run(*argv, errors)
    assert [row[:-1] for row in csv.reader(errors.read_text().splitlines())] == [
        ["row", "note", "text", "label", "true_label", "predicted_label"],
        ["4", "'=z", BAD, "1", "positive", "negative"],
        ["2", "x", "...", "0", "negative", ""],
    ]
    with pytest.raises(SystemExit, match="would write over"):
        run(*argv, data)


def test_bench_reports_each_backend(run):
    header, *rows = run("bench", "--seconds=0.02").splitlines()
    assert header.split()[:3] == ["backend", "start-up", "ms"]
    assert {row.split()[0] for row in rows} >= {"numpy", Classifier().backend}
    assert [row.split()[3] for row in rows[:2]] == ["sentences", "reviews"]


def test_bench_on_the_users_texts(run, tmp_path):
    (tmp_path / "a.txt").write_text(f"{GOOD}\n{BAD}\n")
    results = json.loads(
        run("bench", "--seconds=0.02", "--backend=numpy", "--json", "--data", tmp_path / "a.txt")
    )
    assert list(results["numpy"]) == ["startup_ms", "peak_mb", "texts"]
    assert list(results["numpy"]["texts"]["a.txt"]) == ["median_ms", "p99_ms", "calls", "texts_per_second"]


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["predict", "--model", "nowhere.tflite", "a"], "no model file nowhere.tflite"),
        (["predict", "--threads=0", "a"], "threads must be"),
        (["predict", "a " * 100_001], "200,000 characters"),
        (["predict", "--input", "nowhere.csv"], "no file or folder nowhere.csv"),
        (["predict", "--input", "a.csv", "--output", "a.xls"], ".csv, .tsv, .xlsx"),
        (["bench", "--backend=onnxruntime"], "cannot run"),
        (["predict", "--output", "a.csv"], "^2$"),
        (["export"], "^2$"),
    ],
)
def test_a_mistake_ends_with_one_message(run, argv, message):
    with pytest.raises(SystemExit, match=message):
        run(*argv)


def test_the_script_lists_its_commands(run):
    assert "export tflite" in run("--help")
