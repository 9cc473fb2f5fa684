from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import printed
from PIL import Image

import otdist


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def corner(images):
    return [image.getpixel((0, 0)) for image in images]


def lengths(texts):
    return [[len(text), text.count(" ")] for text in texts]


def draw(path, mode, colour, size=(4, 6)):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.new(mode, size, colour).save(path)


def read(path):
    with h5py.File(path) as file:
        return file["features"][:].tolist(), file["labels"][:].tolist(), file.attrs["model"]


def test_images_come_as_a_viewer_shows_them():
    draw("in/cat/1.PNG", "RGB", (1, 2, 3), size=(9, 2))
    draw("in/cat/2.png", "RGBA", (0, 0, 0, 0))
    draw("in/dog/big/1.png", "I;16", 0x8000)
    draw("in/dog/big/2.bmp", "L", 7)
    for junk in ("in/README.txt", "in/cat/._1.png"):
        Path(junk).write_text("no image")
    features, labels, model = read(otdist.embed("in", "out.h5", corner, name="c", batch_size=2))
    assert features == [[1, 2, 3], [255] * 3, [128] * 3, [7] * 3]
    assert labels == [b"cat", b"cat", b"dog/big", b"dog/big"]
    assert model == "c"


def test_a_photograph_is_turned_upright():
    Path("in/a").mkdir(parents=True)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (4, 6)).save("in/a/1.jpg", exif=exif)
    otdist.embed("in", "out.h5", lambda images: [image.size for image in images], name="size")
    assert read("out.h5")[0] == [[6, 4]]


def test_a_broken_image_is_named_and_nothing_is_left():
    draw("in/a/1.png", "L", 0)
    Path("in/a/2.png").write_bytes(b"cut short")
    with pytest.raises(ValueError, match=r"in/a/2\.png"):
        otdist.embed("in", "out", corner, name="c")
    assert [path.name for path in Path().iterdir()] == ["in"]


def test_an_image_outside_the_classes_is_refused():
    draw("in/a/1.png", "L", 0)
    draw("in/2.png", "L", 0)
    with pytest.raises(ValueError, match="no class"):
        otdist.embed("in", "out", corner, name="c")


@pytest.mark.parametrize(
    "table",
    [
        'text,category\n"a long, long\none",x\nb,y\n"c ""c""",x\n',
        '\ufeffLabel;Question\r\nx;"a long, long\none"\r\ny;b\r\nx;"c ""c"""\r\n',
    ],
)
def test_texts_keep_their_order_and_labels(table):
    Path("in.csv").write_bytes(table.encode())
    features, labels, _ = read(otdist.embed("in.csv", "out.h5", lengths, name="n"))
    assert features == [[16, 2], [1, 0], [5, 1]]
    assert labels == [b"x", b"y", b"x"]


def test_shards_and_progress():
    lines = [f"{k},{'a' * (50 - k)},{k % 2}\n" for k in range(50)]
    Path("in.csv").write_text("id,q,y\n" + "".join(lines))
    with pytest.raises(ValueError, match="--text"):
        otdist.embed("in.csv", "out", lengths, name="n")
    seen = []
    options = {"name": "n", "text": "q", "shards": 3, "batch_size": 8}
    otdist.embed("in.csv", "out", lengths, progress=lambda _, done: seen.append(done), **options)
    assert seen == sorted(seen)
    assert seen[-1] == 1
    assert printed("info", "out")["class_counts"] == [25, 25]
    rows = [row for shard in sorted(Path("out").iterdir()) for row in read(shard)[0]]
    assert rows == [[50 - k, 0] for k in range(50)]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("text,label\na,x\n,y\n", {}, "line 3.*empty"),
        ("text,label\na,x\n", {"name": None}, "name="),
        ("text,label\na,x\nb,x\nc,x\n", {"model": lambda texts: [[1]]}, "numbers for each"),
        ("text,label\na,x\n", {"model": lambda texts: [[np.nan]]}, "NaN"),
        ("text,label\na,x\n", {"labels": "kind"}, "no column 'kind'"),
        ("text,label\na,x\n", {"out": "in.csv"}, r"in\.csv"),
    ],
)
def test_bad_tables_and_models_are_refused(table, options, message):
    Path("in.csv").write_text(table)
    with pytest.raises(ValueError, match=message):
        otdist.embed("in.csv", **{"out": "out", "model": lengths, "name": "n"} | options)
    assert Path("in.csv").read_text() == table
