"""CSV as people and spreadsheets save it."""

import gzip

import numpy as np
import pytest
from stored import NAMES, X, Y, assert_reads, assert_refuses, converted

HEADER = "a,b,km/h,d,e,f,label\n"
ROWS = [",".join(map(str, x)) + f",{name}\n" for x, name in zip(X, NAMES, strict=True)]
BODY = "".join(ROWS)
CLEAN = HEADER + BODY
INDEXED = "".join(f"{k},{row}" for k, row in enumerate(ROWS))

SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "spreadsheet": "\ufeff" + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "decimal commas without a header": BODY.replace(",", ";").replace(".", ","),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN[:-1],
    "spaces": CLEAN.replace(",", " , "),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "title": "Survey, 2020\n\n" + HEADER + ",,,,,,\n" + BODY + "\n\n",
    "closing separators": CLEAN.replace("\n", ",\n"),
    "index": "," + HEADER + INDEXED,
    "numbered columns": "0,1,2,3,4,5,tree\n" + BODY,
    "no header": BODY,
    "y beside x": "x,y,c,d,e,f,tree\n" + BODY,
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_reads_as_the_clean_file(otdist, text):
    (otdist.folder / "t.csv").write_bytes(text.encode())
    assert_reads(otdist, "t.csv", labels=NAMES)


@pytest.mark.parametrize(
    ("content", "mentions"),
    [
        (CLEAN + "1,,3,4,5,6,oak\n", ["line 26", "'b'", "empty"]),
        (CLEAN + "1,2,3,4,5,6,\n", ["line 26", "label", "missing"]),
        (CLEAN + "1,2,5,3,4,5,6,oak\n", ["line 26", "cell 8"]),
        (CLEAN + '1,2,3,4,5,6,"oak\n', ["line 26", "quote"]),
        (CLEAN + "Total,2,3,4,5,6,oak\n", ["line 26", "Total"]),
        (CLEAN + "1,2,3,4,5,6,Total\n", ["line 26", "totals"]),
        (HEADER + "cm,cm,cm,cm,cm,cm,\n" + BODY, ["line 2", "'cm'"]),
        ("id," + HEADER + INDEXED, ["'id'", "--ignore-columns"]),
        ("a,share\n1,5%\n3,5%\n", ["line 2", "5%"]),
        ('a,b\n1,"1,250"\n3,"2,500"\n', ["line 2", "thousands"]),
        ("a,A\n1,2\n", ["two columns"]),
        ("a,weights\n1,2\n\n1,-2\n", ["line 4", "negative"]),
        (CLEAN.encode("latin-1"), ["line 3", "UTF-8"]),
        (CLEAN.encode("utf-16"), ["UTF-16"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_refusals_name_the_cause(otdist, content, mentions):
    (otdist.folder / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    assert_refuses(otdist, "t.csv", mentions=["t.csv", *mentions])


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_many_blocks_with_line_ends_inside_quotes(otdist, pack):
    rows = 40_000
    labels = [f'two\n"lines" {k % 7}' for k in range(rows)]
    text = "a,b,label\n" + "".join(f'{k / 4},{-k},"two\n""lines"" {k % 7}"\n' for k in range(rows))
    (otdist.folder / "t.csv").write_bytes(pack(text.encode()))
    otdist.result("convert", "t.csv", "s", "--shards", "4", ranks=3)
    assert_reads(otdist, "s", features=np.arange(rows)[:, None] * [0.25, -1], labels=labels)


def test_one_late_word_makes_all_labels_text(otdist):
    text = "a,label\n" + "".join(f"0.5,{y}\n" for y in np.tile(Y, 100))
    (otdist.folder / "t.csv").write_text(text)
    assert converted(otdist, "t.csv")["labels"].dtype == np.int64
    (otdist.folder / "t.csv").write_text(text + "1,other\n")
    assert otdist.result("info", "t.csv", ranks=2)["class_names"] == ["0", "1", "2", "other"]
