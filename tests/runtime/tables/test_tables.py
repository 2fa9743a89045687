import csv
import gzip
import io
import json
import random

import pytest

from runtime import SentimentError
from runtime.labelled import read_labelled
from runtime.tables.reader import read_texts

PIECES = [
    "good",
    "bad film",
    " ",
    ",",
    ";",
    "|",
    '"',
    '""',
    "'",
    "é",
    "好",
    "😀",
    "\x85",
    "\u2028",
    "\\",
    "\0",
]


def random_rows(chance, pieces):
    return [
        (f"it {''.join(chance.choices(pieces, k=chance.randrange(8)))} is {i}", ("up", "down")[i % 2])
        for i in range(chance.randint(6, 30))
    ]


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("header", [[("text", "label")], []], ids=["header", "none"])
def test_what_a_csv_writer_wrote_comes_back(tmp_path, separator, header):
    chance = random.Random(0)
    for _ in range(60):
        rows = random_rows(chance, [*PIECES, "\n", "\r\n", *([] if separator == "\t" else ["\t"])])
        step = chance.choice([1, -1])
        quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        content = as_csv([row[::step] for row in header + rows], delimiter=separator, quoting=quoting)
        (tmp_path / "a.csv").write_bytes(content.encode())
        examples = read_labelled([tmp_path / "a.csv"])
        assert list(zip(examples.texts, examples.labels, strict=True)) == rows


def test_json_lines_come_back(tmp_path):
    chance = random.Random(1)
    for _ in range(40):
        rows = random_rows(chance, [*PIECES, "\n", "\r", "\t"])
        lines = [json.dumps({"a": a, "b": b}, ensure_ascii=chance.random() < 0.5) for a, b in rows]
        (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
        examples = read_labelled([tmp_path / "a.jsonl.gz"])
        assert list(zip(examples.texts, examples.labels, strict=True)) == rows


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.txt", "a.jsonl"])
def test_noise_gives_rows_or_a_message(tmp_path, name):
    chance = random.Random(2)
    pieces = [
        *PIECES,
        *"\n\n\n\r\t\t,,{}01",
        "text",
        "label",
        "sep=;\n",
        "\ufeff",
        '\n{"text":1,"b":[]}\n',
        "\n{}\n",
    ]
    outcomes = set()
    for _ in range(400):
        (tmp_path / name).write_bytes("".join(chance.choices(pieces, k=chance.randrange(30))).encode())
        for read in (lambda path: read_labelled([path]).texts, read_texts):
            try:
                outcomes.update(type(text) for text in read(tmp_path / name))
            except SentimentError:
                outcomes.add(SentimentError)
    assert outcomes == {str, SentimentError}


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl"])
def test_a_flipped_bit_changes_one_row_at_most_and_none_in_gzip(tmp_path, name):
    chance, path = random.Random(4), tmp_path / name
    rows = [("text", "label"), *random_rows(chance, PIECES)]
    lines = "".join(json.dumps({"text": text, "label": label}) + "\n" for text, label in rows[1:])
    plain = {"a.csv": as_csv(rows), "a.tsv": as_csv(rows, delimiter="\t"), "a.jsonl": lines}[name].encode()
    for whole, may_change, least_read in ((plain, 1, 50), (gzip.compress(plain, mtime=0), 0, 1)):
        lost = []
        for _ in range(150):
            flipped = bytearray(whole)
            flipped[chance.randrange(len(whole))] ^= 1 << chance.randrange(8)
            path.write_bytes(flipped)
            try:
                examples = read_labelled([path])
            except SentimentError:
                continue
            lost.append(len(set(rows[1:]) - set(zip(examples.texts, examples.labels, strict=True))))
        assert len(lost) >= least_read
        assert max(lost) <= may_change


def test_a_gzip_file_cut_anywhere_is_refused(tmp_path):
    content = gzip.compress(as_csv([("text", "label"), *random_rows(random.Random(3), PIECES)]).encode())
    for size in range(2, len(content)):
        (tmp_path / "a.csv.gz").write_bytes(content[:size])
        with pytest.raises(SentimentError, match="cut short or damaged"):
            read_labelled([tmp_path / "a.csv.gz"])


@pytest.mark.parametrize(
    ("filler", "message"),
    [(b" " * 4095 + b"\n", "unpacks to over"), (b"a" * 4096, "row 3 has over")],
    ids=["lines", "line"],
)
def test_a_gzip_bomb_is_refused(tmp_path, filler, message):
    gigabytes = gzip.compress(filler * 1024) * 1024
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"text,label\nok,1\n") + gigabytes)
    with pytest.raises(SentimentError, match=message):
        read_labelled([tmp_path / "a.csv.gz"])


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.txt", 'Well, fine\n"No, sir\n\nOh, "yes"\n', ["Well, fine", '"No, sir', 'Oh, "yes"']),
        ("a.txt", "one\ntwo\tparts\nthree\n", ["one", "two\tparts", "three"]),
        ("a.txt", "Oh, yes\nText, review\nOh, no\n", ["Oh, yes", "Text, review", "Oh, no"]),
        ("a.txt", "id,text\n1,Fine\n", ["Fine"]),
        ("a.txt", "So good\t1\nSo bad\t0\n", ["So good", "So bad"]),
        ("a.csv", 'text\n"Well, fine"\nNo, sir\n"two\nlines"\n', ["Well, fine", "No, sir", "two\nlines"]),
        ("a.csv", "So good\nBad, really\nFine\n", ["So good", "Bad, really", "Fine"]),
        ("a.csv", "Great, loved it\nBad, hated it\n", ["Great, loved it", "Bad, hated it"]),
        ("a.csv", "name,opinion\nAnna,So good\nBob,So bad\n", ["So good", "So bad"]),
        ("a.csv", "nr,Kommentar\n1,sehr gut\n2,zu teuer\n", ["sehr gut", "zu teuer"]),
        ("a.jsonl", '{"text": 7}\n{"text": null}\n{}\n{"text": "NA"}\n', ["7", "NA"]),
    ],
)
def test_texts_without_labels(tmp_path, name, content, texts):
    (tmp_path / name).write_bytes(content.encode())
    assert list(read_texts(tmp_path / name)) == texts


def test_texts_are_read_only_as_they_are_needed(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"text\n" + b"a fine film\n" * 50_000 + b"\xff")
    texts = read_texts(tmp_path / "a.csv")
    assert next(texts) == "a fine film"
    with pytest.raises(SentimentError, match="--encoding"):
        list(texts)
