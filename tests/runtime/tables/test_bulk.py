import csv
import gzip
import json
import random
import tracemalloc

import openpyxl
import pytest
from openpyxl.utils.escape import unescape

from runtime import Classifier
from runtime.__main__ import main
from runtime.tables.atomic import replacing

ADDED = ["predicted_label", "predicted_confidence"]
GOOD, BAD = "a wonderful, excellent film", "the worst, most boring film"


@pytest.fixture
def label(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def label(content, source="in.csv", output="out.csv", *argv, separator=","):
        (tmp_path / source).write_bytes(content.encode())
        main(["--input", source, "--output", output, *argv])
        with (gzip.open if output.endswith(".gz") else open)(
            output, "rt", encoding="utf-8", newline=""
        ) as file:
            return list(file if "jsonl" in output else csv.reader(file, delimiter=separator, strict=True))

    return label


def test_rows_keep_their_order_and_columns(label, monkeypatch, capsys):
    monkeypatch.setattr("runtime.streaming.CHUNK_CHARACTERS", 40)
    rows = label(f'id;text;note\n007;{GOOD};" a;\n""b"""\n2;;x\n3;{BAD}\n', separator=";")
    assert [row[:4] for row in rows] == [
        ["id", "text", "note", "predicted_label"],
        ["007", GOOD, ' a;\n"b"', "positive"],
        ["2", "", "x", ""],
        ["3", BAD, "", "negative"],
    ]
    assert float(rows[1][4]) == pytest.approx(Classifier().predict(GOOD).confidence, abs=0.02)
    assert "3 rows: 1 negative, 1 positive, 1 without a label" in capsys.readouterr().err.replace(
        "0 neutral, ", ""
    )


def test_a_row_that_cannot_be_scored_is_marked_and_the_rest_go_on(label, capsys):
    rows = label(f'text,id\n{"a " * 100_001},1\ngood, really,2\n{"ﷺ" * 70_000},3\n"{BAD}",4\n')
    assert [row[2:] for row in rows[1:4]] == [["", ""], ["", "", "2"], ["", ""]]
    assert rows[4][:3] == [BAD, "4", "negative"]
    report = capsys.readouterr().err
    assert "2 not scored, such as row 2, which has a text of over 200,000" in report
    assert "1 not scored, such as row 3, which has more than 2 cell" in report


def test_formulas_become_text_and_numbers_stay(label, capsys):
    formulas, safe = (
        ["=1+1", "+cmd", "-2+3", "@SUM(A1)", " =A1", "\t=A1"],
        ["-5", "+3.5", "-1e-3", "-7%", " a", "a=b"],
    )
    safe.append("a good film")
    rows = label("text,=x\n" + "".join(f"{cell},{cell}\n" for cell in formulas + safe))
    assert "13 cell(s) got a leading '" in capsys.readouterr().err
    assert rows[0] == ["text", "'=x", *ADDED]
    assert [row[:2] for row in rows[1:]] == [[cell] * 2 for cell in ["'" + cell for cell in formulas] + safe]


@pytest.mark.parametrize(("output", "separator"), [("out.csv", ","), ("out.tsv.gz", "\t")])
def test_any_cell_survives_the_output(label, output, separator):
    chance = random.Random(0)
    texts = [
        "good " + "".join(chance.choices(' ,;|\t\r\n"\\é好\x85', k=chance.randrange(6))) for _ in range(500)
    ]
    content = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    assert [row[0] for row in label(content, "in.jsonl", output, separator=separator)] == ["text", *texts]


def test_json_lines_are_kept_as_they_were(label):
    first = f'{{"n":1.10, "text":"{GOOD}", "more":{{"a":[1e400]}}'
    lines = label(first + '}\n{}\n{"text": oops\n', "in.jsonl", "out.jsonl")
    assert lines[0].startswith(first + ', "predicted_label": "positive", "predicted_confidence": ')
    assert json.loads(lines[1]) == {"predicted_label": None, "predicted_confidence": 0}
    assert json.loads(lines[2]).items() >= {"text": '{"text": oops', "predicted_confidence": None}.items()


def test_a_text_file_gives_one_row_a_line(label):
    lines = map(json.loads, label(f"{GOOD}\n\n{BAD}", "in.txt", "out.jsonl"))
    assert [(line["text"], line["predicted_label"]) for line in lines] == [
        (GOOD, "positive"),
        ("", None),
        (BAD, "negative"),
    ]


def test_no_column_is_overwritten(label):
    (line,) = label("text,predicted_label,x,x\ngood,mine,1,2\n", "in.csv", "out.jsonl")
    assert list(json.loads(line).items())[1:4] == [("predicted_label", "mine"), ("x", "1"), ("x_4", "2")]
    assert list(json.loads(line))[4:] == ["predicted_label_2", "predicted_confidence_2"]


@pytest.mark.parametrize(("key", "output"), [("predicted_label", "out.jsonl"), ("late", "out.csv")])
def test_a_late_key_is_never_lost_and_a_failure_keeps_the_earlier_output(label, tmp_path, key, output):
    (tmp_path / output).write_text("earlier")
    with pytest.raises(SystemExit, match="row 1,002 has a"):
        label('{"text": "good"}\n' * 1_001 + json.dumps({"text": "a", key: 1}), "in.jsonl", output)
    assert (tmp_path / output).read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2


def test_the_input_is_never_overwritten(label, tmp_path):
    (tmp_path / "link.csv").symlink_to("in.csv")
    for output in ("in.csv", "link.csv"):
        with pytest.raises(SystemExit, match="would write over"):
            label("text\ngood\n", "in.csv", output)
    assert (tmp_path / "in.csv").read_text() == "text\ngood\n"


def test_memory_does_not_grow_with_the_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("runtime.streaming.CHUNK_CHARACTERS", 10_000)
    monkeypatch.setattr("runtime.tables.lines._BLOCK_BYTES", 2**14)
    peaks = []
    for count in (1, 2_000, 8_000):  # the first run imports
        (tmp_path / "in.csv").write_text(
            "text\n" + "".join(f"a fine film {i} {'.' * 30}\n" for i in range(count))
        )
        tracemalloc.start()
        main(["--input", str(tmp_path / "in.csv"), "--output", str(tmp_path / "out.csv")])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 400_000  # the added rows would take 2 MB


def test_a_private_output_is_never_open_to_others(tmp_path):
    (tmp_path / "out.csv").touch(0o600)
    with replacing(tmp_path / "out.csv") as temporary:
        temporary.write_text("secret")
        assert temporary.parent.stat().st_mode & 0o077 == 0
    assert (tmp_path / "out.csv").stat().st_mode & 0o777 == 0o600


def test_a_read_only_output_is_not_replaced(label, tmp_path):
    (tmp_path / "out.csv").touch(0o444)
    with pytest.raises(SystemExit, match="read-only"):
        label("text\ngood\n")
    assert not (tmp_path / "out.csv").read_bytes()


@pytest.mark.parametrize(
    "content", ["text\n", "id,text\n1,\n2, \n", "text,id\nso, good,1\n", "text\n这部电影很好看\n"]
)
def test_a_file_with_nothing_to_score_is_an_error(label, tmp_path, content):
    with pytest.raises(SystemExit, match="rows could be scored"):
        label(content)
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    ("encoding", "start"), [("utf-8", ""), ("utf-8-sig", "\ufeff"), ("utf-16", "\ufeff")]
)
def test_a_byte_order_mark_is_kept(tmp_path, encoding, start):
    (tmp_path / "in.csv").write_text("text\na good café\n", encoding)
    for name, first in (("out.csv", start + "text,"), ("out.jsonl", '{"text": "a good café"')):
        main(["--input", str(tmp_path / "in.csv"), "--output", str(tmp_path / name)])
        assert (tmp_path / name).read_text("utf-8").startswith(first)


def test_scores_add_a_column_for_each_label(label):
    header, good, empty = label(f'id,text\n1,"{GOOD}"\n2,\n', "in.csv", "out.csv", "--scores")
    scores = Classifier().predict(GOOD).scores
    assert header[4:] == [f"predicted_score_{name}" for name in scores]
    assert list(map(float, good[4:])) == pytest.approx(list(scores.values()), abs=0.02)
    assert set(empty[4:]) == {""}


def test_an_array_comes_back_as_an_array(label, tmp_path):
    objects = [{"id": 1.5, "data": {"text": GOOD}}, {"id": [2], "data": {"text": BAD}}]
    label(json.dumps(objects, indent=1), "in.json", "out.jsonl")
    main(["--input", "in.json", "--output", "out.json"])
    written = json.loads((tmp_path / "out.json").read_text())
    assert [each["predicted_label"] for each in written] == ["positive", "negative"]
    assert [{key: each[key] for key in ("id", "data")} for each in written] == objects


def test_a_workbook_keeps_texts_exactly(tmp_path):
    texts = [GOOD, "=1+1", "@shop thanks", "#N/A", "007", "12", " a\r\nb\x01 ", "_x0041_"]
    source, output = tmp_path / "in.jsonl", tmp_path / "out.xlsx"
    source.write_text("".join(json.dumps({"n": 12, "zip": "012", "text": text}) + "\n" for text in texts))
    main(["--input", str(source), "--output", str(output)])
    _, *rows = openpyxl.load_workbook(output).active.iter_rows()
    assert [(row[2].data_type, unescape(row[2].value)) for row in rows] == [("s", text) for text in texts]
    assert [cell.value for cell in rows[0]] == [12, "012", GOOD, "positive", pytest.approx(0.75, abs=0.25)]
    source.write_text(json.dumps({"text": "good " * 7_000}))
    with pytest.raises(SystemExit, match=r"row 1 .* Excel would cut"):
        main(["--input", str(source), "--output", str(output)])
