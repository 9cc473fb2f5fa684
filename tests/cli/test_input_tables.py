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
# Numbers that are not whole, under which a header of whole ones stands out.
ODD = X + 1 / 16
R_ROWS = "".join(
    f'"{k + 1}",' + ",".join(map(str, x)) + f',"{name}"\n'
    for k, (x, name) in enumerate(zip(X, NAMES, strict=True))
)
R_HEADER = '"a","b","c","d","e","f","tree"\n'


def lines_of(values, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in values)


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
    "two-level index": ",," + HEADER + "".join(f"7,{k},{row}" for k, row in enumerate(ROWS)),
    "write.csv": '"",' + R_HEADER + R_ROWS,
    "write.table": R_HEADER + R_ROWS,
    "write.table with spaces": (R_HEADER + R_ROWS).replace(",", " "),
    "years for names": "2015,2016,2017,2018,2019,2020,tree\n" + BODY,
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
        (CLEAN.encode("utf-16"), ["UTF-8"]),
        (R_HEADER + R_ROWS + '"25",1,2,3,4,5,6,NA\n', ["line 26", "missing"]),
        (CLEAN + "1,2,3,4,5,6,#N/A\n", ["line 26", "#N/A"]),
        ("400,450,500\n" + lines_of(ODD[:, :3]), ["line 1", "header"]),
        ("0\n" + lines_of(ODD[:, :1]), ["line 1", "header"]),
        ("0,5\n1,05\n2,25\n", ["line 2", "decimal comma"]),
        ("length\n0,5\n1,25\n", ["line 2", "decimal comma"]),
        ("1 250\n2 500\n", ["no column of numbers"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_refusals_name_the_cause(otdist, content, mentions):
    (otdist.folder / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    assert_refuses(otdist, "t.csv", mentions=["t.csv", *mentions])


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("1,2,3\n", ODD[:, :3]),
        ("900,800,700,600,500,400,300,200\n", np.c_[X, X[:, :2]]),
        ("0,1,2,3,4,5,6,7\n", np.sort(np.c_[ODD, ODD[:, :2]]) + np.arange(8)),
        ("", np.arange(8.0) + 2 * np.eye(8)[np.arange(24) % 8 - 1] * (np.arange(24) % 2)[:, None]),
        ("", np.arange(120).reshape(20, 6) ** 2),
        ("", np.r_[np.zeros((1, 6), int), np.arange(60).reshape(10, 6) ** 2]),
    ],
)
def test_a_header_of_numbers_is_told_from_data(otdist, header, values):
    (otdist.folder / "t.csv").write_text(header + lines_of(values))
    np.testing.assert_array_equal(converted(otdist, "t.csv")["features"], values)


@pytest.mark.parametrize("header", ["", "a b c d e f"])
def test_savetxt_with_its_spaces(otdist, header):
    np.savetxt(otdist.folder / "x.txt", X, header=header)
    (otdist.folder / "y.txt").write_text("".join(f"class {y}\n" for y in Y))
    assert_reads(otdist, "x.txt", "--labels", "y.txt", labels=[f"class {y}" for y in Y])


def test_write_table_with_numbers_last(otdist):
    rows = [(f'"{k}"', *x, y) for k, (x, y) in enumerate(zip(X, Y, strict=True))]
    header = R_HEADER.replace(",", " ").replace("tree", "label")
    (otdist.folder / "t.txt").write_text(header + lines_of(rows, " "))
    assert_reads(otdist, "t.txt")


def test_a_list_of_labels_may_have_any_header(otdist):
    np.save(otdist.folder / "x.npy", X)
    (otdist.folder / "y.csv").write_text("\n".join(["tree", *NAMES]))
    assert_reads(otdist, "x.npy", "--labels", "y.csv", labels=NAMES)


@pytest.mark.parametrize("quote", ["", '"'])
def test_na_names_a_class_unless_it_alone_lacks_quotes(otdist, quote):
    labels = np.array(["EU", "NA", "None"])[Y]
    rows = [(*x, quote + label + quote) for x, label in zip(X, labels, strict=True)]
    (otdist.folder / "t.csv").write_text(HEADER + lines_of(rows))
    assert_reads(otdist, "t.csv", labels=labels)


def test_true_and_false_are_features_unless_they_are_the_labels(otdist):
    flags = X[:, :2] > 0
    rows = [(x, *pair, name) for x, pair, name in zip(X[:, 0], flags, NAMES, strict=True)]
    (otdist.folder / "t.csv").write_text("a,wet,old,tree\n" + lines_of(rows))
    assert_reads(otdist, "t.csv", features=np.c_[X[:, 0], flags], labels=NAMES)
    words = ["t.csv", "--ignore-columns", "old,tree"]
    assert_reads(otdist, *words, features=X[:, :1], labels=map(str, flags[:, 0]))


def test_shards_may_spell_their_columns_in_another_case(otdist):
    (otdist.folder / "s").mkdir()
    (otdist.folder / "s/0.csv").write_text(HEADER + "".join(ROWS[:9]))
    (otdist.folder / "s/1.csv").write_text(HEADER.upper() + "".join(ROWS[9:]))
    assert_reads(otdist, "s", labels=NAMES)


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


def test_a_column_to_ignore_must_be_in_one_of_the_datasets(otdist):
    (otdist.folder / "t.csv").write_text("ID," + HEADER + INDEXED)
    (otdist.folder / "u.csv").write_text(CLEAN)
    assert otdist.result("fid", "t.csv", "u.csv", "--ignore-columns", "id")["cost"] == 0
    assert "'ib'" in otdist.error("fid", "t.csv", "u.csv", "--ignore-columns", "id,ib")
    for command in (["matrix", "t.csv", "u.csv"], ["info", "t.csv"], ["convert", "t.csv", "o.h5"]):
        otdist.result(*command, "--ignore-columns", "id")
        assert "'ib'" in otdist.error(*command, "--ignore-columns", "id,ib")
