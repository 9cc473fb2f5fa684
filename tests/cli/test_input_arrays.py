"""Binary formats, as h5py and NumPy write them."""

import gzip
import resource
import struct

import h5py
import numpy as np
import pytest
from conftest import file_size_limit
from stored import NAMES, X, Y, assert_reads, assert_refuses, converted

STORAGE = [
    {},
    {"chunks": (5, 1, 2)},
    {"chunks": (7, 2, 3), "compression": "gzip", "shuffle": True},
    {"chunks": (24, 1, 3), "compression": "lzf"},
    {"compression": "lzf", "shuffle": True, "fletcher32": True},
]


@pytest.mark.parametrize("storage", STORAGE)
@pytest.mark.parametrize("dtype", ["i1", ">i2", "<i8", "<f2", ">f2", "<f4", ">f8", "g"])
def test_hdf5_types_and_storage(otdist, dtype, storage):
    images = (8 * X).reshape(24, 2, 3)
    with h5py.File(otdist.folder / "d.h5", "w", userblock_size=512) as file:
        file.create_dataset("Images", data=images.astype(dtype), **storage)
        file["y"] = Y
    assert_reads(otdist, "d.h5", features=images)


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (Y[:, None].astype("f4"), Y),
        (Y[None, :], Y),
        (np.eye(3)[Y], Y),
        (Y > 0, Y > 0),
        (Y + 2**62, Y + 2**62),
        (Y.astype("u8") + np.uint64(2**63), [str(2**63 + int(y)) for y in Y]),
        (NAMES.astype(h5py.string_dtype()), NAMES),
        (np.char.encode(NAMES), NAMES),
        (Y.astype(h5py.enum_dtype({"oak": 0, "chêne": 1, "red maple": 2}, "i8")), NAMES),
    ],
)
def test_forms_of_labels(otdist, stored, expected):
    otdist.write("d.h5", features=X, labels=stored)
    assert_reads(otdist, "d.h5", labels=expected)


def test_groups_links_and_compound_fields(otdist):
    records = np.zeros(24, [("id", "S4"), ("vector", "f4", (6,)), ("kind", "i2")])
    records["vector"], records["kind"] = X, Y
    otdist.write(
        "d.h5", **{"train/x": X, "train/y": Y, "test/x": -X, "test/y": Y + 1, "r": records}
    )
    assert_reads(otdist, "d.h5:/test", features=-X, labels=Y + 1)
    assert_reads(otdist, "d.h5", "--features", "train/x")
    assert_reads(otdist, "d.h5:/r", "--labels", "kind")
    assert_reads(otdist, "d.h5:/train/x", "--labels", "d.h5:/test/y", labels=Y + 1)
    assert_refuses(otdist, "d.h5", mentions=["train/x", "test/x", "--features"])
    otdist.write("link.h5", features=h5py.ExternalLink("d.h5", "train/x"), labels=Y)
    assert_reads(otdist, "link.h5")


def write_virtual(otdist, sources, rows):
    layout = h5py.VirtualLayout((rows, 6), "f8")
    for row in range(sources):
        otdist.write(f"parts/{row}.h5", features=X[[row % 24]])
        layout[row : row + 1] = h5py.VirtualSource(f"parts/{row}.h5", "features", (1, 6))
    with h5py.File(otdist.folder / "v.h5", "w") as file:
        file.create_virtual_dataset("features", layout)


def test_more_shards_and_virtual_sources_than_file_handles(otdist):
    write_virtual(otdist, 240, 240)
    for source in ("v.h5", "parts"):
        arrays = converted(
            otdist, source, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (99, 99))
        )
        np.testing.assert_array_equal(arrays["features"], np.tile(X, (10, 1)))


def test_what_hdf5_would_read_as_zeros_is_refused(otdist):
    write_virtual(otdist, 3, 4)
    assert_refuses(otdist, "v.h5", mentions=["unfilled"])
    (otdist.folder / "parts/1.h5").unlink()
    assert_refuses(otdist, "v.h5", mentions=["1.h5", "missing"])
    with h5py.File(otdist.folder / "d.h5", "w") as file:
        file.create_dataset("half", (24, 6), "f4", chunks=(6, 6))[:12] = 1
        file.create_dataset("none", (24, 6), "f4")
        file.create_dataset("giant", (10**12, 6), "f4", chunks=(6, 6))
    assert_refuses(otdist, "d.h5:/half", mentions=["never written"])
    assert_refuses(otdist, "d.h5:/none", mentions=["never written"])
    assert_refuses(otdist, "d.h5:/giant", mentions=["limit"])


def test_no_output_replaces_a_file_that_an_input_leads_to(otdist):
    write_virtual(otdist, 3, 3)
    otdist.write("link.h5", features=h5py.ExternalLink("v.h5", "features"))
    assert "is the input" in otdist.error("convert", "link.h5", "v.h5")
    assert "is the input" in otdist.error("mmd", "v.h5", "v.h5", "--out", "parts/1.h5", ranks=2)


def test_a_replaced_output_stays_private(otdist):
    for out, mode in (("out.h5", 0o600), ("shards", 0o700)):
        otdist.result("convert", "a.h5", out)
        (otdist.folder / out).chmod(mode)
        otdist.result("convert", "b.h5", out)
        assert (otdist.folder / out).stat().st_mode & 0o777 == mode


def test_shards_as_folder_pattern_and_list(otdist):
    for name, rows, dtype in (
        ("2", slice(9), "f2"),
        ("9", slice(0), "f4"),
        ("10", slice(9, 24), "f8"),
    ):
        otdist.write(f"s/p-{name}.h5", features=X[rows].astype(dtype), labels=Y[rows])
    (otdist.folder / "s/notes.csv").write_text("a,b\n1,2\n")
    (otdist.folder / "list.txt").write_text("s/p-2.h5\r\ns/p-10.h5\r\n")
    for source in ("s", "s/p-*.h5", "list.txt"):
        assert_reads(otdist, source)
    otdist.write("s/p-11.h5", features=X, labels=Y, weights=Y)
    assert_refuses(otdist, "s", mentions=["p-11.h5", "weights"], ranks=3)


def test_one_hot_shards_must_have_the_same_classes(otdist):
    otdist.write("s/0.h5", features=X, labels=np.eye(3)[Y])
    otdist.write("s/1.h5", features=X, labels=np.eye(2)[Y % 2])
    assert_refuses(otdist, "s", mentions=["1.h5", "one-hot"], ranks=2)


def test_arrays_that_would_pass_for_a_dataset_are_refused(otdist):
    np.savez(otdist.folder / "fid.npz", mu=X.mean(0), sigma=np.cov(X.T))
    assert_refuses(otdist, "fid.npz", mentions=["covariance"])
    with (otdist.folder / "batches.npy").open("wb") as file:
        np.save(file, X)
        np.save(file, X)
    assert_refuses(otdist, "batches.npy", mentions=["several arrays"])
    otdist.write("complex.h5", features=X[:, 0] + 1j)
    assert_refuses(otdist, "complex.h5", mentions=["is complex"])
    np.savez(otdist.folder / "gap.npz", x=X, y=np.array([*NAMES[1:], np.nan], object).astype(str))
    assert_refuses(otdist, "gap.npz", mentions=["row 23", "missing"])


@pytest.mark.parametrize("key", ["X", "raw/X"])
def test_anndata_columns_are_matched_though_names_repeat(otdist, key):
    for name, order in (("a.h5ad", [0, 1, 2, 3, 4, 5]), ("b.h5ad", [5, 4, 3, 2, 0, 1])):
        genes = np.array(list("aabcde"), "S")[order]
        otdist.write(name, **{key: X[:, order], key[:-1] + "var/index": genes})
        with h5py.File(otdist.folder / name, "a") as file:
            file.attrs["encoding-type"] = "anndata"
    assert otdist.result("gaussian", "a.h5ad", "b.h5ad", "--features", key)["cost"] == 0


@pytest.mark.parametrize("room", [0, 200, 3000])
def test_a_disk_that_is_full_from_the_start_gives_one_short_line(otdist, room):
    line = otdist.error("convert", "a.h5", "out.h5", status=1, preexec_fn=file_size_limit(room))
    assert "out.h5: cannot be written" in line
    assert len(line) < 120
    assert not list(otdist.folder.glob("*out.h5*"))


def test_the_model_is_kept_and_must_agree(otdist):
    for name in ("s/0.h5", "s/1.h5"):
        otdist.write(name, features=X)
        with h5py.File(otdist.folder / name, "a") as file:
            file.attrs["model"] = "small"
    otdist.result("convert", "s", "copy")
    assert otdist.result("info", "copy")["model"] == "small"
    otdist.write("s/2.h5", features=X)
    assert_refuses(otdist, "s", mentions=["2.h5", "small"])


@pytest.mark.parametrize("order", ["C", "F"])
def test_numpy(otdist, order):
    images = np.array(X.reshape(24, 2, 3), ">f4", order=order)
    np.save(otdist.folder / "x.npy", images)
    np.save(otdist.folder / "y.npy", NAMES)
    np.savez(otdist.folder / "plain.npz", x=images, y=NAMES)
    np.savez_compressed(otdist.folder / "packed.npz", images, NAMES)
    for words in (["x.npy", "--labels", "y.npy"], ["plain.npz"], ["packed.npz"]):
        assert_reads(otdist, *words, features=images, labels=NAMES)
    np.save(otdist.folder / "y.npy", NAMES.astype(object))
    assert_refuses(otdist, "x.npy", "--labels", "y.npy", mentions=["y.npy", "pickle"])


def test_idx(otdist):
    pixels = (8 * X + 40).astype("u1").reshape(24, 2, 3)
    images = gzip.compress(struct.pack(">4I", 0x803, 24, 2, 3) + pixels.tobytes())
    (otdist.folder / "x").write_bytes(images)
    (otdist.folder / "y").write_bytes(struct.pack(">2I", 0xC01, 24) + Y.astype(">i4").tobytes())
    assert_reads(otdist, "x", "--labels", "y", features=pixels)
    (otdist.folder / "x").write_bytes(images[:-20])
    assert_refuses(otdist, "x", mentions=["truncated"])


def test_matlab(otdist):
    images = X.reshape(24, 2, 3)
    with h5py.File(otdist.folder / "d.mat", "w", userblock_size=512) as file:
        file.create_dataset("fea", data=images.T, chunks=(2, 2, 5), compression="gzip")
        file["gnd"] = Y[None, :].astype("f8")
    with (otdist.folder / "d.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    assert_reads(otdist, "d.mat", features=images)


@pytest.mark.parametrize("encoding", ["csr_matrix", "csc_matrix"])
def test_anndata(otdist, encoding):
    kept = np.where(X > 0, X, 0)
    lines = kept if encoding == "csr_matrix" else kept.T
    with h5py.File(otdist.folder / "d.h5ad", "w") as file:
        file.attrs["encoding-type"] = "anndata"
        file["X/data"], file["X/indices"] = lines[lines > 0], lines.nonzero()[1]
        file["X/indptr"] = np.r_[0, (lines > 0).sum(1).cumsum()]
        file["X"].attrs.update({"encoding-type": encoding, "shape": kept.shape})
        file["obs/kind/codes"], file["obs/kind/categories"] = Y, np.char.encode(NAMES[:3])
        file["obs/kind"].attrs["encoding-type"] = "categorical"
        file["var/index"] = np.array(list("abcdef"), "S")
        file["obsm/X_pca"] = X
    assert_reads(otdist, "d.h5ad", features=kept, labels=NAMES)
    assert_reads(otdist, "d.h5ad", "--ignore-columns", "a", features=kept[:, 1:], labels=NAMES)
    assert_reads(otdist, "d.h5ad", "--features", "obsm/X_pca", labels=NAMES)
    otdist.result("convert", "d.h5ad", "s", "--shards", "5", ranks=3)
    assert_reads(otdist, "s", features=kept, labels=NAMES)
    with h5py.File(otdist.folder / "d.h5ad", "a") as file:
        file["obs/x"], file["obs/y"] = Y, Y
    assert_refuses(otdist, "d.h5ad", mentions=["obs/kind", "--labels"])


def test_convert_leaves_nothing_half_done_and_destroys_nothing(otdist):
    otdist.write("bad.h5", features=np.r_[X, X * np.nan])
    otdist.result("convert", "a.h5", "s", "--shards", "3")
    before = sorted(otdist.folder.rglob("*"))
    assert "row 24" in otdist.error("convert", "bad.h5", "s", "--shards", "2")
    assert "input" in otdist.error("convert", "a.h5", "./a.h5")
    assert "input" in otdist.error("convert", "s/*.h5", "s")
    assert "already holds" in otdist.error("generate", ".")
    assert "cannot be written" in otdist.error("generate", "no/such.h5")
    assert sorted(otdist.folder.rglob("*")) == before
    otdist.result("convert", "b.h5", "s", "--shards", "2")
    assert otdist.result("info", "s")["class_counts"] == [10, 10, 10]


@pytest.mark.parametrize("order", [[], ["--sorted"]])
def test_generate_makes_dominant_classes_and_copies(otdist, order):
    shape = ["--rows", "200", "--classes", "5", "--dominant-share", "0.5", "--copies", "4"]
    otdist.result("generate", "g.h5", *shape, "--separation", "1000", *order)
    with h5py.File(otdist.folder / "g.h5") as file:
        features, labels = file["features"][()], file["labels"][()]
    assert np.bincount(labels).tolist() == [120, 20, 20, 20, 20]
    assert np.unique(features, axis=0, return_counts=True)[1].tolist() == [4] * 50
    assert (np.diff(labels) >= 0).all() == bool(order)
    assert features.std() > 100 * features[labels == 0].std(axis=0).max()
    assert "--dominant-share" in otdist.error("generate", "g.h5", "--dominant-share", "90")
