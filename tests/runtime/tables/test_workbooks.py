import random
import re
import zipfile

import openpyxl
import pytest

from runtime import SentimentError
from runtime.labelled import ReadOptions, read_labelled

ROWS = [["Review", "Stars"], ["Nice and fast", 5], ["007", 1.0], [], ["two_x000D_\nlines", "5"]]
SHEET = "xl/worksheets/sheet1.xml"


def save(path, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


def edit(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, change(content) if name == SHEET else content)
    return path


def with_rows(rows):
    added = "".join(rows).encode()
    return lambda xml: xml.replace(b"</sheetData>", added + b"</sheetData>")


def test_the_table_is_found_on_a_later_sheet_below_a_title(tmp_path):
    data = [["Our reviews"], [], *([None, *row] for row in ROWS)]
    examples = read_labelled([save(tmp_path / "a.xlsx", Notes=[["Read me"]], Data=data)])
    assert examples.texts == ["Nice and fast", "007", "two\r\nlines"]
    assert examples.labels == ["5", "1", "5"]
    assert "left out 1 title row(s); left out sheet 'Notes'" in examples.summary


def test_rival_sheets_are_named(tmp_path):
    path = save(tmp_path / "a.xlsx", May=ROWS, June=ROWS[:2], Empty=[])
    with pytest.raises(SentimentError, match="'May', 'June' with --sheet"):
        read_labelled([path])
    assert read_labelled([path], ReadOptions(sheet="June")).texts == ["Nice and fast"]


def test_a_sheet_that_understates_its_size_is_read_whole(tmp_path):
    path = save(tmp_path / "a.xlsx", Data=ROWS)
    edit(path, lambda xml: re.sub(rb'dimension ref="[^"]+"', b'dimension ref="A1:B2"', xml))
    assert len(read_labelled([path]).texts) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda xml: xml + b" " * 2**25, "unpacks to 32 MB"),
        (lambda xml: b'<!DOCTYPE x [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>' + xml, "damaged"),
        (lambda xml: xml[:-40], "damaged"),
        (with_rows(['<row r="2000000000"/>']), "over 1,048,576 rows"),
        (with_rows(f'<row r="{n}"><c r="XFD{n}"/></row>' for n in range(9, 2_000)), "over 500 times"),
        (with_rows(['<row r="9"><c r="XFD9"><v>1</v></c></row>']), "row 9 has 16,384 columns"),
    ],
)
def test_bombs_and_broken_sheets_are_refused(tmp_path, change, message):
    with pytest.raises(SentimentError, match=message):
        read_labelled([edit(save(tmp_path / "a.xlsx", Data=ROWS), change)])


def test_a_damaged_workbook_gives_the_same_rows_or_a_message(tmp_path):
    path = save(tmp_path / "a.xlsx", Data=ROWS)
    whole, expected = path.read_bytes(), read_labelled([path])
    chance = random.Random(0)
    for _ in range(100):
        place = chance.randrange(len(whole))
        path.write_bytes(whole[:place] + chance.choice([b"", chance.randbytes(1) + whole[place + 1 :]]))
        try:
            assert read_labelled([path]) == expected
        except SentimentError as error:
            assert "a.xlsx: " in str(error)
