import gzip

import numpy as np
import pandas as pd
import pytest

from runtime import SentimentError
from runtime.labelled import Examples, as_examples, read_labelled


@pytest.fixture
def read(tmp_path, parse_options):
    def read(content, *argv, name="data.csv", **keywords):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_labelled([tmp_path / name], parse_options(*argv), **keywords)

    return read


def test_the_summary_accounts_for_every_row(read, tmp_path):
    examples = read(
        "text,label\ngood,5\ngood,4.0\n ,1\nodd,\nodder,#N/A\nso-so,3\ntext,label\nbad,1\n",
        "--labels=1=negative,4=positive,5=positive",
    )
    assert examples.texts == ["good", "good", "bad"]
    assert examples.labels == ["positive", "positive", "negative"]
    assert examples.summary.splitlines() == [
        f"{tmp_path / 'data.csv'}: CSV, text from column 'text', label from column 'label'",
        "8 rows read: 1 empty, 2 unlabelled, 1 headers or totals, 1 dropped by --labels (3), 3 kept, "
        "of which 1 repeated",
        "classes: negative 1, positive 2",
    ]


def test_labels_have_one_spelling_and_texts_stay_text(read):
    examples = read("text,label\nNA, Positive\nnull,POSITIVE.\n007,ｐositive\nNone,none\nx,Positive\n")
    assert examples.texts == ["NA", "null", "007", "None", "x"]
    assert examples.labels == ["Positive", "Positive", "Positive", "none", "Positive"]
    assert read("text;label\na;1.0\nb;+1\nc;1,0\nd;−1\ne;1e1\nf;0.5\n").labels == [
        "1",
        "1",
        "1",
        "-1",
        "10",
        "0.5",
    ]


def test_a_label_of_endless_marks_is_cut(read):
    assert read("text,label\na," + "\u0301" * 50_000 + "\u0316" * 50_000).labels == ["\u0301" * 1_000]


def test_known_labels_come_back_in_their_own_spelling(read):
    assert read("text,label\na, good\nb,BAD\n", known_labels=["Bad", "Good"]).labels == ["Good", "Bad"]
    with pytest.raises(SentimentError, match=r"Bad, Good, but the data has meh \(see row 3\).*--labels"):
        read("text,label\na,good\nb,meh\n", known_labels=["Bad", "Good"])


def test_several_files_may_use_old_and_new_names(tmp_path, parse_options):
    (tmp_path / "a.csv").write_text("text,label\na,0\nb,2\nc,4\n")
    (tmp_path / "b.jsonl").write_text('{"review": "d", "sentiment": "Good"}\n')
    paths = [tmp_path / "a.csv", tmp_path / "b.jsonl"]
    assert read_labelled(paths, parse_options("--labels=0=bad,4=good")).labels == ["bad", "good", "good"]
    assert read_labelled(paths, parse_options("--labels=0=1,4=2")).texts == ["a", "c"]
    with pytest.raises(
        SentimentError, match=r"mix numbers, .*a.csv, row 2.* and words, .*b.jsonl, row 1.*--labels"
    ):
        read_labelled(paths)


@pytest.mark.parametrize("column", [list, lambda values: np.array(values, object), pd.Series])
def test_columns_in_memory_get_the_same_account(column):
    examples = as_examples(column([" a", None, "c", "d", "e"]), column([1.0, 0, float("nan"), 0, 1]))
    assert (examples.texts, examples.labels) == (["a", "d", "e"], ["1", "0", "1"])
    assert examples.summary.startswith("5 rows read: 1 empty, 1 unlabelled, 3 kept")
    assert list(examples.places) == ["position 0", "position 3", "position 4"]


def test_what_is_not_two_columns_is_refused():
    for table in (pd.DataFrame({"text": ["a"]}), {"text": ["a"]}):
        with pytest.raises(TypeError, match="one column"):
            as_examples(table, ["x"])
    with pytest.raises(TypeError, match="a label must be"):
        as_examples(["a"], [["x", "y"]])
    with pytest.raises(SentimentError, match="2 texts and 1 labels"):
        as_examples(["a", "b"], ["x"])


def test_places_follow_their_texts(read):
    examples = read("text,label\n,x\nb,y\nc,x\n")
    assert list((examples.subset([1]) + examples).places) == ["row 4", "row 3", "row 4"]
    assert not (examples + Examples(["d"], ["x"])).subset([2]).places


def test_label_names_are_distinct_and_in_order(parse_options):
    assert parse_options("--labels", "Neg, pos").label_names == ["Neg", "pos"]
    assert parse_options("--labels", "5=good,1=bad,4=Good").label_names == ["good", "bad"]


@pytest.mark.parametrize(
    "argument",
    [
        "--labels=",
        "--labels=1=",
        "--labels=1=a=b",
        "--labels=1=a,1.0=b",
        "--encoding=hex",
        "--separator=ab",
        "--skip-rows=-1",
    ],
)
def test_a_bad_option_is_named(parse_options, argument):
    with pytest.raises(SentimentError, match=argument.split("=")[0]):
        parse_options(argument)


TEXTS, LABELS = ["Nice, and fast", "It broke", "Love it", "Too slow"], ["1", "0", "1", "0"]
CSV = '"Nice, and fast",1\nIt broke,0\nLove it,1\nToo slow,0\n'
TSV = "Nice, and fast\t1\nIt broke\t0\nLove it\t1\nToo slow\t0\n"
SAME_TABLE = {
    "no header": CSV,
    "byte-order mark": "\ufefftext,label\n" + CSV,
    "UTF-16": ("text\tlabel\r\n" + TSV).encode("utf-16"),
    "big-endian UTF-16": ("\ufeff" + CSV).encode("utf-16-be"),
    "joined files": "\ufefftext,label\n" + CSV.replace("Love", "\ufefftext,label\nLove"),
    "old Mac line ends": ("text,label\n" + CSV).replace("\n", "\r"),
    "tabs": TSV,
    "bars": TSV.replace("\t", "|"),
    "other names": "Kommentar;Urteil\n" + TSV.replace("\t", ";"),
    "a survey's questions": "What did you think of it?,Would you buy it again?\n" + CSV,
    "compound names": "reviewText,Star Rating\n" + CSV,
    "title": "Customer reviews,\n,\nText ,LABEL\n" + CSV,
    "title that is a usual name": "Reviews\n\nKommentar,Urteil\n" + CSV,
    "details": "Exported:,2024-01-31\nRows:,4\n\ntext,label\n" + CSV,
    "Excel's hint": "sep=;\ntext;label\n" + TSV.replace("\t", ";"),
    "spaces": "text, label\n" + CSV.replace(",1", ", 1").replace(",0", ", 0"),
    "trailing separators": "text,label\n" + CSV.replace("\n", ",\n") + ",,\n \n",
    "a flag": "text,rating,verified\n" + CSV.replace("\n", ",TRUE\n"),
    "total": CSV + "Total,2\n",
    "pandas index": ",text,label\n" + "".join(f"{i},{row}\n" for i, row in enumerate(CSV.splitlines())),
    "ids and dates": "".join(f"{i},3 May 2024,{row}\n" for i, row in enumerate(CSV.splitlines())),
    "gzip without its suffix": gzip.compress(CSV.encode()),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_table_as_users_save_it(read, form):
    examples = read(SAME_TABLE[form])
    assert (examples.texts, examples.labels) == (TEXTS, LABELS)


def test_unquoted_tsv_keeps_its_quotes_and_rows_even_past_the_sample(read):
    texts = [f"text {i}" for i in range(1_200)] + ['"Open', "next\x85line", 'a 5"', '"It" is', '"Last']
    assert read("".join(f"{text}\t{len(text) % 2}\n" for text in texts), name="a.txt").texts == texts


def test_quoted_words_in_hand_typed_csv(read):
    assert read('text,label\n"Great" it is not,0\nok,1\n').texts == ['"Great" it is not', "ok"]


def test_columns_by_name_or_position(read):
    content = "subject,story,mood,shop\nA b,C d,x,p\nE f,G h,y,q\nI j,K l,x,p\n"
    with pytest.raises(SentimentError, match=r"1 'subject', 2 'story'.*--text-column"):
        read(content)
    with pytest.raises(SentimentError, match="more than one column may be the label"):
        read(content, "--text-column=story")
    for argv in (["--text-column=STORY", "--label-column=mood"], ["--text-column=2", "--label-column=3"]):
        examples = read(content, *argv)
        assert (examples.texts, examples.labels) == (["C d", "G h", "K l"], ["x", "y", "x"])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_other_encodings_need_their_name(read, encoding):
    content = "text,label\ncafé,1\n".encode(encoding)
    with pytest.raises(SentimentError, match="--encoding"):
        read(content)
    assert read(content, "--encoding", encoding).texts == ["café"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "text,label\n", "0 rows read"),
        ("a.csv", "id,text\n1,a b\n2,c d\n3,e f\n", "no column looks like the label"),
        ("a.csv", "text,label,text\na,1,b\n", "more than one column may be the text"),
        ("a.csv", "text,label\nok,1\ngood, really,1\n", "row 3 .* more than 2 cell"),
        ("a.csv", 'text,label\nok,1\n"open,1\nbad,0\n"a, b",1\n', "row 3 has a stray or unclosed quote"),
        ("a.csv", 'label,text\n1,ok\n0,"cut sho', "row 3 has a stray or unclosed quote"),
        ("a.csv", "text,label\nok,1\n" + "a" * 200_001 + ",0\n", "row 3 .* 200,001 characters"),
        ("a.csv", "text,label\n" + "a" * 6_000_000, "row 2 has over 5,000,000"),
        ("a.csv", 'text,label\nok,1\n"' + ("a" * 999 + "\n") * 6_000, "row 3 has over 5,000,000"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"text": \n', "row 2 .* no JSON object"),
        ("a.jsonl", '{"text": "a", "label": [1, 2]}\n', "row 1 .* several values"),
        ("a.json", "[" * 100_000, "damaged in row 1"),
        ("a.csv", "text," * 500_000, "500,001 columns"),
        ("a.csv", "text,label\nok,1\n" + "," * 9_999 + "x", "row 3 has 10,000 columns"),
        ("a.xls", "", "save it as CSV"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_file_is_named_with_its_cause(read, name, content, message):
    with pytest.raises(SentimentError, match=f"{name}: .*{message}"):
        read(content, name=name)


def test_class_folders(tmp_path):
    for name in ["neg/1.txt", "Pos/1.txt", "Pos/2", "unsup/1.txt", "neg/.DS_Store", ".git/HEAD", "urls.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"in\n{name}")
    (tmp_path / "neg/Thumbs.db").write_bytes(b"\xd0\xcf")
    examples = read_labelled([tmp_path])
    assert examples.texts == ["in\nPos/1.txt", "in\nPos/2", "in\nneg/1.txt"]
    assert examples.labels == ["Pos", "Pos", "neg"]
    assert "left out the folder 'unsup', which is no class; left out 2 other file(s)" in examples.summary
    (tmp_path / "neg/2.txt").write_bytes(b"caf\xe9")
    with pytest.raises(SentimentError, match=r"2\.txt: .*--encoding"):
        read_labelled([tmp_path])


def test_the_folder_above_the_classes_is_refused(tmp_path):
    (tmp_path / "train/pos").mkdir(parents=True)
    with pytest.raises(SentimentError, match=r"holds the classes, such as .*train$"):
        read_labelled([tmp_path])
